import type { Signal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import type { Block, Frame, Memory, Value } from "../../program.generated";
import { ActionButton, useActions } from "../../frame/actions";
import { Diagram } from "../../frame/diagram";
import { classes, count } from "../../frame/format";
import { tr } from "../../frame/messages";
import { Pane, useInSight } from "../../frame/panes";
import { urlText } from "../../frame/url";
import { ChosenValue, countBytes, shortAddress } from "./bytes";
import { DumpView } from "./dump";
import { chosenCall, currentFrame, datum, goTo, memoryStyle, place, run, useBefore, usePane } from "./focus";
import { Drawing, keyOf, listValues, ValueBox } from "./values";

const pointerStyle = urlText("pointers", "arrows");
const placeStyle = urlText("places", "addresses");

function Slot({ value, memory }: { value: Value; memory?: Memory }) {
  const where = (placeStyle.value === "offsets" && value.operand) || (value.in_register ?? shortAddress(value.address));
  const isVariable = value.type !== undefined || value.role === "global";
  return (
    <div class="slot" data-name={value.name}>
      <small class="address" title={classes(value.address, value.operand)}>
        {where}
        {memory && value.address === memory.stack_pointer && <b>{memory.word_size === 4 ? "%esp" : "%rsp"}</b>}
      </small>
      <span class={classes("name", !isVariable && "faint", value.role)} onClick={() => (datum.value = keyOf(value))}>
        {value.role === "padding" ? tr("unused") : value.name}
      </span>
      <ValueBox value={value} />
    </div>
  );
}

function FrameBox({ frame, memory }: { frame: Frame; memory: Memory }) {
  const isCurrent = frame.call === currentFrame.value?.call;
  const box = useInSight<HTMLDivElement>(isCurrent && `${frame.function} ${frame.slots[0]?.address}`);
  return (
    <>
      {frame.calls_left_out > 0 && <small class="left-out">{tr("{} more calls", count(frame.calls_left_out))}</small>}
      <div
        ref={isCurrent ? box : undefined}
        class={classes("frame", isCurrent && "current", frame.library && "library")}
      >
        <button class="link title" onClick={() => (chosenCall.value = frame.call)}>
          {frame.function === "?" ? tr("In no known function") : frame.function} <small>{frame.convention}</small>
        </button>
        {[...frame.slots, ...frame.loose].map((value) => (
          <Slot value={value} memory={memory} />
        ))}
      </div>
    </>
  );
}

function Stack({ memory }: { memory: Memory }) {
  return (
    <div class="stack">
      <h3>{tr("Stack, growing down")}</h3>
      {memory.is_deeper && <small class="left-out">{tr("Thousands of calls lie above these")}</small>}
      {memory.beyond.length > 0 && (
        <div class="frame library beyond">
          <span class="title">{tr("The words above; their frames cannot be found")}</span>
          {memory.beyond.map((value) => (
            <Slot value={value} memory={memory} />
          ))}
        </div>
      )}
      {memory.frames.map((frame) => (
        <FrameBox frame={frame} memory={memory} />
      ))}
    </div>
  );
}

function BlockBox({ block }: { block: Block }) {
  const { value } = block;
  const goToBirth = () => goTo(block.born, place.value?.thread);
  return (
    <div class={classes("heap-block", block.freed && "freed", !block.reached && "lost")}>
      <small>
        <span title={value.address}>{shortAddress(value.address)}</span> {value.type ?? countBytes(value.size)}{" "}
        <button class="link" title={tr("Go to where it was allocated")} onClick={goToBirth}>
          {block.site}
        </button>{" "}
        {block.freed && <b class="bad">{tr("freed")}</b>}
        {!block.reached && <b>{tr("no arrow leads here")}</b>}
      </small>
      <ValueBox value={value} />
    </div>
  );
}

function GlobalsAndHeap({ memory }: { memory: Memory }) {
  return (
    <div class="elsewhere">
      {memory.globals.length > 0 && (
        <div class="globals">
          <h3>{tr("Globals")}</h3>
          {memory.globals.map((value) => (
            <Slot value={value} />
          ))}
          {memory.globals_left_out > 0 && (
            <small class="left-out">{tr("{} more", count(memory.globals_left_out))}</small>
          )}
        </div>
      )}
      {(memory.blocks.length > 0 || !memory.is_heap_known) && (
        <div class="heap">
          <h3>{tr("Heap")}</h3>
          {memory.blocks.map((block) => (
            <BlockBox key={block.value.address} block={block} />
          ))}
          {memory.blocks_left_out > 0 && <small class="left-out">{tr("{} more", count(memory.blocks_left_out))}</small>}
          {!memory.is_heap_known && <small>{tr("By now there have been too many blocks to follow.")}</small>}
        </div>
      )}
    </div>
  );
}

function Picture() {
  const memory = usePane<Memory>("memory");
  const values = useMemo(() => listValues(memory), [memory]);
  const bytesBefore = new Map(useBefore(values)?.map(({ value }) => [keyOf(value), value.bytes]));
  const chosen = values.find(({ value }) => keyOf(value) === datum.value);

  const chooseNeighbour = (step: number) => {
    const keys = [...new Set(values.map(({ value }) => keyOf(value)))];
    datum.value = keys.at((Math.max(keys.indexOf(datum.value), -Math.max(step, 0)) + step) % keys.length) ?? "";
  };
  useActions([
    { key: ",", label: tr("Open the previous value"), run: () => chooseNeighbour(-1) },
    { key: ".", label: tr("Open the next value"), run: () => chooseNeighbour(1) },
  ]);
  return (
    <div class="stacked">
      <div>
        {memory && (
          <Drawing.Provider value={{ values, bytesBefore, showsArrows: pointerStyle.value === "arrows" }}>
            <Diagram class="picture">
              <Stack memory={memory} />
              <GlobalsAndHeap memory={memory} />
            </Diagram>
          </Drawing.Provider>
        )}
      </div>
      {chosen && <ChosenValue {...chosen} />}
    </div>
  );
}

interface SwitchProps {
  setting: Signal<string>;
  on: string;
  off: string;
  action: { key: string; label: string };
  children: string;
}

function Switch({ setting, on, off, action, children }: SwitchProps) {
  const isOn = setting.value === on;
  return (
    <ActionButton pressed={isOn} action={{ ...action, run: () => (setting.value = isOn ? off : on) }}>
      {children}
    </ActionButton>
  );
}

export function MemoryPane() {
  const tools = (
    <>
      {run.value?.is_checked && (
        <small class="legend">
          <i class="undefined" /> {tr("undefined")} <i class="invalid" /> {tr("invalid")}
        </small>
      )}
      <div class="group">
        <Switch
          setting={pointerStyle}
          on="arrows"
          off="labels"
          action={{ key: "a", label: tr("Draw pointers as arrows or labels") }}
        >
          {tr("Arrows")}
        </Switch>
        <Switch
          setting={placeStyle}
          on="offsets"
          off="addresses"
          action={{ key: "v", label: tr("Give places in frames as offsets or addresses") }}
        >
          {tr("Offsets")}
        </Switch>
        <Switch
          setting={memoryStyle}
          on="bytes"
          off="picture"
          action={{ key: "z", label: tr("Show memory as plain bytes or as a picture") }}
        >
          {tr("Bytes")}
        </Switch>
      </div>
    </>
  );
  return (
    <Pane name="memory" title={tr("Memory")} tools={tools}>
      {memoryStyle.value === "bytes" ? <DumpView /> : <Picture />}
    </Pane>
  );
}
