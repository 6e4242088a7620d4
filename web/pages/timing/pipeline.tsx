// Instructions down, cycles across, for a few real iterations.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ActionButton } from "../../frame/actions";
import { classes } from "../../frame/format";
import { tr } from "../../frame/messages";
import { Pane } from "../../frame/panes";
import { urlNumber } from "../../frame/url";
import type { PipelineRow } from "../../timing.generated";
import { type Loop, placeOf } from "./model";

const MOST_ROWS = 48;
const LONGEST_QUIET = 8;

export const firstIteration = urlNumber("iteration", 0);

interface Column {
  cycle: number;
  skipped: number; // a long stretch in which none of these instructions moves is one column
}

function chooseColumns(rows: PipelineRow[]): Column[] {
  const moments = new Set(
    rows.flatMap((row) => [row.dispatch, row.load_issue, row.loaded, row.issue, row.complete, row.retire]),
  );
  const sorted = [...moments].sort((a, b) => a - b);
  return sorted.flatMap((cycle, index) => {
    const quiet = (sorted[index + 1] ?? cycle + 1) - cycle - 1;
    if (quiet > LONGEST_QUIET)
      return [
        { cycle, skipped: 0 },
        { cycle: cycle + 1, skipped: quiet },
      ];
    return Array.from({ length: quiet + 1 }, (_, step) => ({ cycle: cycle + step, skipped: 0 }));
  });
}

function stageOf(row: PipelineRow, cycle: number): [name: string, letter: string] {
  if (cycle < row.dispatch || cycle > row.retire) return ["", ""];
  if (cycle === row.dispatch) return ["dispatch", "D"];
  if (cycle === row.retire) return ["retire", "R"];
  if (cycle >= row.load_issue && cycle < row.loaded) return row.missed ? ["misses", "M"] : ["loads", "L"];
  return cycle >= row.issue && cycle < row.complete ? ["executes", "E"] : ["waits", ""];
}

// When the reorder buffer is full, instructions enter long before they run. Where they run is what matters.
function scrollToWork(table: HTMLTableElement | null) {
  const body = table?.parentElement;
  const retirement = table?.querySelector<HTMLElement>(".retire");
  if (body && retirement) body.scrollLeft = retirement.offsetLeft - 0.45 * body.clientWidth;
}

export function Pipeline({ loop }: { loop: Loop }) {
  const [pointed, setPointed] = useState<PipelineRow>();
  const last = loop.pipeline.at(-1)?.iteration ?? 0;
  const iteration = Math.min(firstIteration.value, last);
  const first = loop.pipeline.findIndex((row) => row.iteration === iteration);
  const rows = loop.pipeline.slice(first, first + MOST_ROWS);
  const columns = chooseColumns(rows);
  const table = useRef<HTMLTableElement>(null);
  useLayoutEffect(() => scrollToWork(table.current), [loop, iteration]);
  const move = (step: number) => () => (firstIteration.value = iteration + step);
  const tools = (
    <>
      <small>{tr("D dispatch, L load, M miss, E execute, R retire. Point at a row to see what it waits for.")}</small>
      <span class="group">
        <ActionButton
          action={{ key: "ArrowLeft", label: tr("Earlier iterations"), run: move(-1), disabled: iteration === 0 }}
        >
          ←
        </ActionButton>
        <ActionButton
          action={{ key: "ArrowRight", label: tr("Later iterations"), run: move(1), disabled: iteration === last }}
        >
          →
        </ActionButton>
      </span>
    </>
  );
  return (
    <Pane name="pipeline" title={tr("Instructions against cycles")} tools={tools}>
      <table ref={table}>
        <thead>
          <tr>
            <th>{tr("cycle")}</th>
            {columns.map(({ cycle, skipped }) => (
              <td title={skipped ? tr("{} cycles are left out", skipped) : undefined}>
                <span>{skipped ? "⋯" : cycle % 5 === 0 && cycle}</span>
              </td>
            ))}
          </tr>
        </thead>
        <tbody onMouseLeave={() => setPointed(undefined)}>
          {rows.map((row, index) => {
            const code = loop.code[row.code];
            const starts = row.iteration !== rows[index - 1]?.iteration;
            return (
              <tr
                class={classes(
                  starts && "starts",
                  row === pointed && "pointed",
                  pointed?.inputs.includes(first + index) && "input",
                )}
                tabIndex={0}
                onMouseEnter={() => setPointed(row)}
                onFocus={() => setPointed(row)}
              >
                <th title={code && `${placeOf(code)} ${code.text.trim()}`}>
                  {code?.assembly} {row.mispredicted && <b class="bad">{tr("mispredicted")}</b>}
                </th>
                {columns.map(({ cycle, skipped }) => {
                  const [name, letter] = stageOf(row, cycle);
                  return <td class={classes(name, skipped > 0 && "skipped")}>{!skipped && letter}</td>;
                })}
              </tr>
            );
          })}
        </tbody>
      </table>
    </Pane>
  );
}
