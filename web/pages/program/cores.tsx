// The cores, the bus between them and the DRAM below, with the way that one access takes through them.
import { useState } from "preact/hooks";
import type { Access, AccessPart, BusPath, Caches, Core, Cores, DramCell, LineInCore } from "../../program.generated";
import { useActions } from "../../frame/actions";
import { isExported } from "../../frame/api";
import { classes, count, percent } from "../../frame/format";
import { tr } from "../../frame/messages";
import { Pane } from "../../frame/panes";
import { levelName } from "./caches";
import { usePane } from "./focus";
import { StoreBuffers } from "./store_buffers";
import { MovePair } from "./timeline";
import "./cores.css";

type State = LineInCore["before"];

function nameOf(state: State): string {
  return { invalid: tr("Invalid"), shared: tr("Shared"), exclusive: tr("Exclusive"), modified: tr("Modified") }[state];
}

function requestName({ request }: BusPath): string {
  if (request === "none") return "";
  return { read: tr("read"), read_for_ownership: tr("read for ownership"), upgrade: tr("upgrade") }[request];
}

function tellRequest({ request, core, line, states }: BusPath): string {
  if (request === "read") return tr("Core {0} lacks the line, and puts a read of {1} on the bus.", core, line);
  if (request === "read_for_ownership")
    return tr(
      "Core {0} lacks the line and means to write it, so it asks the bus for the only copy of {1}.",
      core,
      line,
    );
  if (request === "upgrade")
    return tr("Core {0} has the line Shared. Before it writes, it tells the others to drop {1}.", core, line);
  return tr(
    "Core {0} has the line {1}, and needs nothing from the bus.",
    core,
    nameOf(states[core]?.before ?? "invalid"),
  );
}

function tellSnoop({ before, after }: LineInCore, core: number): string {
  if (before === "modified" && after === "invalid")
    return tr("Core {} snoops, and has it Modified. It writes the line back, and drops it.", core);
  if (before === "modified")
    return tr("Core {} snoops, and has it Modified. It writes the line back, and keeps it Shared.", core);
  if (after === "invalid") return tr("Core {} snoops, and drops its clean copy.", core);
  return tr("Core {} snoops, and keeps its clean copy, which is Shared.", core);
}

function tellSnoops({ request, core, states }: BusPath): string[] {
  if (request === "none" || states.length === 1) return [];
  const told = states.flatMap((state, other) =>
    other !== core && state.before !== "invalid" ? [tellSnoop(state, other)] : [],
  );
  return told.length > 0 ? told : [tr("No other core has the line.")];
}

function tellSource({ request, dram }: BusPath, hasL3: boolean): string[] {
  if (request === "none" || request === "upgrade") return [];
  if (!dram) return [tr("The L3 has the line, and sends it.")];
  return [
    hasL3
      ? tr("The L3 misses, so a read transaction goes to the memory controller.")
      : tr("The read goes to the memory controller."),
    tr(
      "It opens row {0} of bank {1} (RAS), and reads the line from column {2} on (CAS).",
      dram.row,
      dram.bank,
      dram.column,
    ),
  ];
}

function tellPath(path: BusPath, hasL3: boolean): string[] {
  const writes = path.write_backs.map(({ level, line, dram }) =>
    dram
      ? tr(
          "To make room, the {0} evicts the dirty line {1}. A write transaction takes it to row {2} of bank {3}.",
          levelName(level),
          line,
          dram.row,
          dram.bank,
        )
      : tr(
          "To make room, the {0} evicts the dirty line {1}. A write transaction takes it to the L3.",
          levelName(level),
          line,
        ),
  );
  const own = path.states[path.core];
  const ending =
    own && own.after !== own.before ? [tr("Core {0} now has the line {1}.", path.core, nameOf(own.after))] : [];
  const stall = path.stall_cycles > 0 ? [tr("The access stalls for {} cycles.", count(path.stall_cycles))] : [];
  const last = [...ending, ...stall].join(" ");
  return [tellRequest(path), ...tellSnoops(path), ...tellSource(path, hasL3), ...writes, ...(last ? [last] : [])];
}

function Badge({ state }: { state: State }) {
  return (
    <abbr class={`mesi ${state}`} title={nameOf(state)}>
      {state.charAt(0).toUpperCase()}
    </abbr>
  );
}

interface CardProps {
  core: Core;
  index: number;
  elapsed: number;
  path?: BusPath;
}

function CoreCard({ core, index, elapsed, path }: CardProps) {
  const state = path?.states[index];
  const isOnBus =
    path !== undefined && path.request !== "none" && (path.core === index || state?.before !== state?.after);
  return (
    <div class={classes("core", core.has_turn && "has-turn", isOnBus && "on-bus")}>
      <h3>
        {tr("Core {}", index)} <small>{core.thread === undefined ? tr("idle") : tr("thread {}", core.thread)}</small>
      </h3>
      <code title={core.place}>{core.place}</code>
      <small>{tr("busy {} so far", percent(core.busy_cycles, elapsed))}</small>
      {state && (
        <div class="line-state">
          <Badge state={state.before} />
          {state.after !== state.before && (
            <>
              {" → "}
              <Badge state={state.after} />
            </>
          )}
        </div>
      )}
    </div>
  );
}

// Each bank is a grid, with a line for the row and a mark for the column. The rows are too many to draw to scale.
function Dram({ cell }: { cell?: DramCell }) {
  const mostBanks = 32;
  return (
    <div class={classes("level dram", cell && "lit")}>
      <b>DRAM</b>
      {cell && <span>{tr("bank {0}, row {1}, column {2}", cell.bank, cell.row, cell.column)}</span>}
      {cell && cell.banks <= mostBanks && (
        <div class="banks">
          {Array.from({ length: cell.banks }, (_, bank) => (
            <div class={classes(bank === cell.bank && "open")}>
              {bank === cell.bank && <i style={{ left: `${(100 * cell.column) / cell.row_size}%` }} />}
            </div>
          ))}
        </div>
      )}
    </div>
  );
}

function Machine({ cores, path, hasL3 }: { cores: Cores; path?: BusPath; hasL3: boolean }) {
  const fetches = path?.request === "read" || path?.request === "read_for_ownership";
  return (
    <div class="machine">
      <div class="cards">
        {cores.cores.map((core, index) => (
          <CoreCard core={core} index={index} elapsed={cores.elapsed_cycles} path={path} />
        ))}
      </div>
      <div class={classes("bus", path && path.request !== "none" && "lit")}>
        {tr("The bus")}
        {path && path.request !== "none" && <b>{` ${requestName(path)} ${path.line}`}</b>}
      </div>
      {hasL3 && (
        <div class={classes("level", fetches && "lit")}>
          <b>L3</b>
          {fetches && <span>{path.dram ? tr("miss") : tr("hit")}</span>}
        </div>
      )}
      <Dram cell={path?.dram} />
    </div>
  );
}

interface Choice {
  access: Access;
  part: AccessPart;
}

function Path({ cores, caches }: { cores: Cores; caches: Caches }) {
  const choices: Choice[] = caches.accesses.flatMap((access) => access.parts.map((part) => ({ access, part })));
  const [picked, pick] = useState<AccessPart>();
  const chosen =
    choices.find(({ part }) => part === picked) ??
    choices.find(({ part }) => part.path.request !== "none") ??
    choices[0];
  const pickNext = () => chosen && pick(choices[(choices.indexOf(chosen) + 1) % choices.length]?.part);
  useActions([{ key: "j", label: tr("Look at the next access"), run: pickNext }]);
  const kinds = { read: tr("read"), write: tr("write"), modify: tr("modify") };
  const hasL3 = caches.levels.some(({ level }) => level === "l3");
  return (
    <>
      <div class="coming">
        <small>{chosen ? tr("The next accesses") : tr("This thread makes no access next.")}</small>
        {choices.map(({ access, part }) => (
          <button aria-pressed={part === chosen?.part} title={access.address} onClick={() => pick(part)}>
            <small>{kinds[access.kind]}</small> <code>{access.name || access.address}</code>
            {part.path.request !== "none" && <b class="bad"> {tr("bus")}</b>}
          </button>
        ))}
      </div>
      <Machine cores={cores} path={chosen?.part.path} hasL3={hasL3} />
      {chosen && (
        <ol class="path">
          {chosen.access.follows_others && <li>{tr("First, other cores have their turns.")}</li>}
          {tellPath(chosen.part.path, hasL3).map((sentence) => (
            <li>{sentence}</li>
          ))}
        </ol>
      )}
    </>
  );
}

export function CoresPane() {
  const cores = usePane<Cores>("cores");
  const caches = usePane<Caches>("caches");
  const tools = !isExported && (
    <MovePair
      kind="coherence-miss"
      name={tr("Coherence miss")}
      keys={["<", ">"]}
      labels={[tr("Go back to the last coherence miss"), tr("Run to the next coherence miss")]}
    />
  );
  return (
    <Pane name="cores" title={tr("Cores")} tools={tools}>
      {cores && <StoreBuffers buffers={cores.buffers} />}
      {cores && caches && <Path cores={cores} caches={caches} />}
      {cores && (
        <small class="so-far">
          {tr(
            "So far: {0} cycles elapsed, and {1} coherence misses.",
            count(cores.elapsed_cycles),
            count(cores.coherence_misses),
          )}
        </small>
      )}
    </Pane>
  );
}
