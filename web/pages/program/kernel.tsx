import type { Happening, Kernel, KernelLog, Lane, Process } from "../../program.generated";
import { useActions } from "../../frame/actions";
import { isExported } from "../../frame/api";
import { Diagram } from "../../frame/diagram";
import { classes } from "../../frame/format";
import { tr } from "../../frame/messages";
import { Pane, useInSight } from "../../frame/panes";
import { focus, goTo, place, run, usePane } from "./focus";

// In the units of a row's drawing, which is one line high.
const LANE = 22;
const ROW = 20;
const MOST_LANES = 16;

// A thread's line is thick while it has the CPU. A fork or a signal is a line across, to the one that it reaches.
function LaneRow({ lanes, row, runner }: { lanes: Lane[]; row: Happening; runner: number }) {
  const x = (thread: number) => (lanes.findIndex((lane) => lane.thread === thread) + 0.5) * LANE;
  const middle = ROW / 2;
  const isFork = row.kind === "fork";
  const [from, to] = isFork ? [x(row.thread), x(row.other)] : [x(row.other), x(row.thread)];
  return (
    <svg viewBox={`0 0 ${lanes.length * LANE} ${ROW}`} style={{ aspectRatio: (lanes.length * LANE) / ROW }}>
      {lanes.map(({ thread, born, ended }) => {
        const isBornHere = isFork && thread === row.other;
        if ((born > row.at && !isBornHere) || ended < row.at) return null;
        const endsHere = row.kind === "exit" && thread === row.thread;
        return (
          <line
            class={classes("lane", thread === runner && "running")}
            x1={x(thread)}
            x2={x(thread)}
            y1={isBornHere ? middle : 0}
            y2={endsHere ? middle : ROW}
          />
        );
      })}
      {from > 0 && to > 0 && from !== to && (
        <path class={row.kind} d={`M${from},${middle} H${to} m${from < to ? "-7,-4 l7,4 l-7,4" : "7,-4 l-7,4 l7,4"}`} />
      )}
      {row.kind !== "switch" && <circle class={row.kind} cx={x(row.thread)} cy={middle} r="3.5" />}
    </svg>
  );
}

function Log({ log }: { log: KernelLog }) {
  const at = focus.value?.at ?? 0;
  const next = log.rows.find((row) => row.at >= at) ?? log.rows.at(-1);
  const marked = useInSight<HTMLButtonElement>(next?.at);
  const visit = (row?: Happening) => row && goTo(row.at, row.thread);
  useActions([
    {
      key: "K",
      label: tr("Go to the kernel's previous event"),
      run: () => visit(log.rows.findLast((row) => row.at < at)),
      disabled: isExported,
    },
    {
      key: "k",
      label: tr("Go to the kernel's next event"),
      run: () => visit(log.rows.find((row) => row.at > at)),
      disabled: isExported,
    },
  ]);
  // Of many lanes, those that have events near the moment are drawn.
  const distance = (thread: number) =>
    Math.min(...log.rows.filter((row) => row.thread === thread).map((row) => Math.abs(row.at - at)));
  const nearest = [...log.lanes].sort((a, b) => distance(a.thread) - distance(b.thread)).slice(0, MOST_LANES);
  const lanes = log.lanes.filter((lane) => nearest.includes(lane));
  let runner = 0;
  return (
    <div class="log">
      <div class="lane-names">
        {lanes.map(({ thread }) => (
          <button class={classes("link", thread === place.value?.thread && "shown")} onClick={() => goTo(at, thread)}>
            {thread}
          </button>
        ))}
      </div>
      {log.rows.map((row) => {
        if (row.kind !== "signal") runner = row.thread;
        return (
          <button
            ref={row === next ? marked : undefined}
            class={classes("link event", row.kind, row.at >= at && "future", row === next && row.at >= at && "next")}
            onClick={() => visit(row)}
          >
            <LaneRow lanes={lanes} row={row} runner={runner} />
            <span>{row.text}</span>
          </button>
        );
      })}
      {log.is_full && <small>{tr("The log is full, and ends here.")}</small>}
    </div>
  );
}

const nameSet = (signals: string[]) => (signals.length > 8 ? tr("{} signals", signals.length) : signals.join(" "));

function ProcessBox({ process }: { process: Process }) {
  const isFocused = process.threads.some((thread) => thread.id === place.value?.thread);
  return (
    <div class={classes("process", isFocused && "current")}>
      <div>
        <b title={tr("Parent {0}, group {1}", process.parent, process.group)}>
          {process.id} {process.name}
        </b>
        {process.threads.length === 0 && <small>{tr("zombie")}</small>}
        {process.threads.map(({ id, state, pending, blocked }) => (
          <small>
            <button class="link" onClick={() => goTo(focus.value?.at ?? 0, id)}>
              {process.threads.length > 1 ? `${id} ${state}` : state}
            </button>
            <span title={classes(...pending, "/", ...blocked)}>
              {tr("pending: {0}; blocked: {1}", nameSet(pending) || "–", nameSet(blocked) || "–")}
            </span>
          </small>
        ))}
      </div>
      <div class="descriptors">
        {process.descriptors.map(({ number, file }) => (
          <code>
            {number} <i class="dot" data-arrow={`file ${file}`} data-arrow-class={isFocused ? "" : "faint"} />
          </code>
        ))}
      </div>
    </div>
  );
}

function Tables({ kernel }: { kernel: Kernel }) {
  return (
    <Diagram class="file-tables">
      <div>
        <h3>{tr("Processes and their descriptors")}</h3>
        {kernel.processes.map((process) => (
          <ProcessBox process={process} />
        ))}
      </div>
      <div class="open-files">
        <h3>{tr("Open files")}</h3>
        {kernel.open_files.map(({ id, mode, offset, references, vnode }) => (
          <div class="entry" data-anchor={`file ${id}`}>
            <code>{mode}</code> <small>{tr("position {0}, refs {1}", offset, references)}</small>
            <i class="dot" data-arrow={`vnode ${vnode}`} />
          </div>
        ))}
      </div>
      <div class="vnodes">
        <h3>{tr("V-nodes")}</h3>
        {kernel.vnodes.map(({ id, name, note }) => (
          <div class="entry" data-anchor={`vnode ${id}`} title={name}>
            <code>{name.startsWith("/dev/") ? name : name.split("/").at(-1) || name}</code> <small>{note}</small>
          </div>
        ))}
      </div>
    </Diagram>
  );
}

export function KernelPane() {
  const kernel = usePane<Kernel>("kernel", {}, run.value?.last);
  return (
    <Pane name="kernel" title={tr("Kernel")}>
      {kernel && (
        <div class="stacked">
          <Log log={kernel.log} />
          <div class="tables-of-files">
            <Tables kernel={kernel} />
          </div>
        </div>
      )}
    </Pane>
  );
}
