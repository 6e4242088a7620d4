// One value of the memory picture: a box, a row of boxes for an array, or a little table for a struct.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Memory, Pointer, Value } from "../../program.generated";
import { classes, count } from "../../frame/format";
import { tr } from "../../frame/messages";
import { countBytes, shortAddress, spaced, validityClass } from "./bytes";
import { datum, findingsHere } from "./focus";

export const keyOf = (value: Value) =>
  value.address ? `${value.address}:${value.size}` : `${value.in_register}:${value.name}`;

export interface Listed {
  value: Value;
  path: string; // "points[2].x"
}

/** Every value in the picture, each before its own parts. */
export function listValues(memory?: Memory): Listed[] {
  const all: Listed[] = [];
  const add = (value: Value, path: string) => {
    all.push({ value, path });
    value.members?.forEach((member) => add(member, member.name ? `${path}${value.type ? "." : ""}${member.name}` : ""));
    value.elements?.forEach((element, index) => add(element, `${path}[${index}]`));
  };
  if (memory) {
    const inFrames = memory.frames.flatMap((frame) => [...frame.slots, ...frame.loose]);
    const inBlocks = memory.blocks.map((block) => block.value);
    [...memory.beyond, ...inFrames, ...memory.globals, ...inBlocks].forEach((value) => add(value, value.name ?? ""));
  }
  return all;
}

/** A struct and its first member have one address, so the pointer's type decides between them. */
export function findTarget(values: Listed[], { to, size }: Pointer): Value | undefined {
  const inMemory = values.map(({ value }) => value).filter((value) => value.address);
  const starting = inMemory.filter((value) => value.address === to);
  const holds = (value: Value) => Number(to) > Number(value.address) && Number(to) < Number(value.address) + value.size;
  return starting.find((value) => value.size === size) ?? starting[0] ?? inMemory.findLast(holds);
}

export const Drawing = createContext({
  values: [] as Listed[],
  bytesBefore: new Map<string, string>(),
  showsArrows: true,
});

function PointerBox({ value, pointer }: { value: Value; pointer: Pointer }) {
  const { values, showsArrows } = useContext(Drawing);
  const target = showsArrows ? findTarget(values, pointer) : undefined;
  return (
    <>
      <span class={classes(target && "faint")}>{target ? shortAddress(pointer.to) : value.text}</span>
      {value.callee && <small class="callee">{tr("for {}", value.callee)}</small>}
      {pointer.fault && <small class="bad">{pointer.fault}</small>}
      {target ? (
        <i
          class={classes("dot", pointer.fault && "bad")}
          data-arrow={keyOf(target)}
          data-arrow-class={classes(pointer.fault && "bad")}
        />
      ) : (
        value.note && <small>→ {value.note}</small>
      )}
    </>
  );
}

function Scalar({ value }: { value: Value }) {
  if (value.pointer) return <PointerBox value={value} pointer={value.pointer} />;
  if (value.role === "padding") return <small>{countBytes(value.size)}</small>;
  const isPlainCode = value.role === "return_address" && value.note && !value.damaged;
  return (
    <>
      <span>{isPlainCode ? value.note : value.text || spaced(value.bytes)}</span>
      {value.note && !isPlainCode && <small>{value.note}</small>}
      {value.callee && <small class="callee">{tr("for {}", value.callee)}</small>}
      {value.damaged && <small class="bad">{tr("overwritten")}</small>}
    </>
  );
}

function Members({ value, members }: { value: Value; members: Value[] }) {
  return (
    <>
      {members.map((member) => (
        <>
          <span class="name">{member.name ?? <small>{tr("padding")}</small>}</span>
          <ValueBox value={member} />
        </>
      ))}
      {Boolean(value.more) && <small class="more">{tr("and {}", countBytes(value.more ?? 0))}</small>}
    </>
  );
}

function Elements({ value, elements }: { value: Value; elements: Value[] }) {
  return (
    <>
      {elements.map((element, index) => (
        <div class="element">
          <small class="index">{index}</small>
          <ValueBox value={element} isInRow={isRow(value)} />
        </div>
      ))}
      {Boolean(value.more) && <small class="more">{tr("{} more", count(value.more ?? 0))}</small>}
    </>
  );
}

// Numbers and characters lie side by side. Pointers, structs and rows go one under another.
function isRow({ elements }: Value): boolean {
  const first = elements?.[0];
  return first !== undefined && !first.members && !first.elements && !first.type?.includes("*");
}

function isAtFault({ address, size }: Value): boolean {
  const start = Number(address ?? 0);
  return findingsHere.value.some(
    (finding) =>
      finding.size > 0 && start < Number(finding.start) + finding.size && Number(finding.start) < start + size,
  );
}

export function ValueBox({ value, isInRow }: { value: Value; isInRow?: boolean }) {
  const { bytesBefore } = useContext(Drawing);
  const key = keyOf(value);
  const shape = value.members ? "struct" : value.elements ? (isRow(value) ? "row" : "rows") : "scalar";
  const hasChanged = shape === "scalar" && (bytesBefore.get(key) ?? value.bytes) !== value.bytes;
  const choose = (event: Event) => {
    event.stopPropagation();
    datum.value = datum.value === key ? "" : key;
  };
  return (
    <div
      class={classes(
        "value",
        shape,
        value.role,
        value.unset && "unset",
        (value.damaged || (shape === "scalar" && isAtFault(value))) && "damaged",
        hasChanged && "changed",
        shape === "scalar" && value.role !== "padding" && validityClass(value.validity),
        datum.value === key && "chosen",
      )}
      title={classes(value.type, value.address, value.unset && tr("(not set yet)"))}
      data-anchor={key}
      data-from-above={isInRow || undefined}
      onClick={choose}
    >
      {value.members ? (
        <Members value={value} members={value.members} />
      ) : value.elements ? (
        <Elements value={value} elements={value.elements} />
      ) : (
        <Scalar value={value} />
      )}
    </div>
  );
}
