// Activation records, heap blocks and globals, drawn as on the board: high addresses at the top.
import { Diagram } from "../../frame/diagram";
import { classes } from "../../frame/format";
import { tr } from "../../frame/messages";
import { useInSight } from "../../frame/panes";

interface Box {
  address: string;
  size: number;
  name: string;
  value: string;
  note: string;
  target: string | null;
  is_saved_pc: boolean;
  is_overwritten: boolean;
}

interface Region {
  title: string;
  boxes: Box[];
}

export interface State {
  stopped: string;
  message: string;
  warning: string;
  source_line: number | null;
  assembly_line: number | null;
  registers: Record<string, string>;
  frames: Region[];
  heap: Region[];
  globals: Box[];
  output: string;
  next_statement: number;
  previous_statement: number;
}

const boxesOf = (state: State) => [
  ...[...state.frames, ...state.heap].flatMap((region) => region.boxes),
  ...state.globals,
];

/** `before` is the step before, so that what the last instruction changed can be marked. */
export function MemoryDrawing({ state, before }: { state: State; before?: State }) {
  const drawn = new Set(boxesOf(state).map((box) => box.address));
  const earlier = new Map(before && boxesOf(before).map((box) => [`${box.address} ${box.size}`, box.value]));
  const hasChanged = (box: Box) => (earlier.get(`${box.address} ${box.size}`) ?? box.value) !== box.value;
  const top = useInSight<HTMLDivElement>(state.registers.SP);

  const draw = ({ title, boxes }: Region) => (
    <div class="region">
      <h3>{title}</h3>
      {boxes.map((box) => {
        const hasArrow = box.target !== null && drawn.has(box.target);
        return (
          <div class={classes("box", box.is_saved_pc && "saved-pc", box.is_overwritten && "overwritten")}>
            <b>{box.address === state.registers.SP && "SP ▶"}</b>
            <small>{box.address}</small>
            <span class="name">{box.name}</span>
            <code data-anchor={box.address}>
              <span class={classes(hasChanged(box) && "changed")}>{box.value}</span>
              {hasArrow && <i class="dot" data-arrow={box.target} />}
            </code>
            <small class="note">{!hasArrow && box.note}</small>
          </div>
        );
      })}
    </div>
  );
  return (
    <Diagram>
      <div>
        {state.frames.map(draw)}
        <div ref={top} />
      </div>
      <div>
        {state.globals.length > 0 && draw({ title: tr("globals"), boxes: state.globals })}
        {state.heap.map(draw)}
      </div>
    </Diagram>
  );
}
