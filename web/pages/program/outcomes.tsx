// The process graph of this run, and the other runs that the program could have had.
import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { Graph, Outcome, Outcomes, Search, Vertex } from "../../program.generated";
import { useActions } from "../../frame/actions";
import { ask, isExported, report, useAnswer } from "../../frame/api";
import { classes } from "../../frame/format";
import { tr, trPlural } from "../../frame/messages";
import { Pane, useInSight } from "../../frame/panes";
import { focus, goTo, run, updateRun } from "./focus";
import "./outcomes.css";

const POLL_MILLISECONDS = 300;
const ROW = 30;
const MARGIN = 16;
const LETTER = 7.3;
const DOT = 4.5;

const search = signal<Search>({ schedule: "" });
const picked = signal<Outcome | null>(null);
let poll: ReturnType<typeof setTimeout> | undefined;

async function updateSearch(wish = ""): Promise<void> {
  const answer = await ask<Search>("outcomes", { wish });
  // A result never changes, and the picked outcome is known by its identity.
  search.value = { ...answer, result: answer.result && (search.value.result ?? answer.result) };
  clearTimeout(poll);
  if (search.value.states !== undefined) poll = setTimeout(() => updateSearch().catch(report), POLL_MILLISECONDS);
}

async function follow(outcome: Outcome): Promise<void> {
  await updateRun("follow", { schedule: outcome.schedule });
  picked.value = outcome;
  goTo(run.value?.first ?? 0);
}

// Time runs down, with a lane for each thread. Vertices side by side could have come in either order.
function ProcessGraph({ graph }: { graph: Graph }) {
  const { vertices } = graph;
  const at = focus.value?.at ?? 0;
  const next = vertices.find((vertex) => vertex.at >= at);
  const marked = useInSight<SVGGElement>(next?.at);
  const visit = (vertex?: Vertex) => vertex && goTo(vertex.at, vertex.thread);
  useActions([
    {
      key: "h",
      label: tr("Go to the process graph's next event"),
      run: () => visit(vertices.find((one) => one.at > at)),
    },
    {
      key: "H",
      label: tr("Go to the process graph's previous event"),
      run: () => visit(vertices.findLast((one) => one.at < at)),
    },
  ]);

  const lanes = new Map<number, number>();
  let width = MARGIN;
  for (const thread of new Set(vertices.map((vertex) => vertex.thread))) {
    lanes.set(thread, width);
    const lengths = vertices.filter((vertex) => vertex.thread === thread).map((vertex) => vertex.text.length);
    width += Math.max(...lengths) * LETTER + 3 * MARGIN;
  }
  const x = (vertex: Vertex) => lanes.get(vertex.thread) ?? 0;
  const y = (vertex: Vertex) => MARGIN + vertex.row * ROW;

  // An arrow to another lane runs between two rows, clear of their labels.
  const edge = (from: Vertex, to: Vertex) => {
    if (from.thread === to.thread) return `M${x(from)},${y(from)} V${y(to) - DOT - 1}`;
    const side = Math.sign(x(to) - x(from)) * 10;
    const between = y(to) - ROW / 2;
    return `M${x(from)},${y(from)} l${side},${ROW / 2} V${between} H${x(to) - side} L${x(to) - side / 3},${y(to) - DOT - 1}`;
  };
  return (
    <svg class="process-graph" width={width} height={Math.max(...vertices.map(y)) + MARGIN}>
      <marker
        id="cause"
        viewBox="0 0 8 8"
        refX="7"
        refY="4"
        markerWidth="7"
        markerHeight="7"
        markerUnits="userSpaceOnUse"
        orient="auto"
      >
        <path d="M0,0 L8,4 L0,8 z" />
      </marker>
      {vertices.flatMap((vertex) =>
        vertex.causes
          .flatMap((cause) => vertices[cause] ?? [])
          .map((cause) => (
            <path
              class={classes(
                "edge",
                cause.thread !== vertex.thread && `across ${vertex.kind}`,
                vertex.at >= at && "future",
              )}
              d={edge(cause, vertex)}
            />
          )),
      )}
      {vertices.map((vertex) => (
        <g
          ref={vertex === next ? marked : undefined}
          class={classes("vertex", vertex.kind, vertex.at >= at && "future", vertex === next && "next")}
          transform={`translate(${x(vertex)},${y(vertex)})`}
          onClick={() => visit(vertex)}
        >
          <rect x={-9} y={-10} width={vertex.text.length * LETTER + 28} height={20} rx={4} />
          <circle r={DOT} />
          <text x={14}>{vertex.text}</text>
        </g>
      ))}
    </svg>
  );
}

// Even a complete search misses the outputs of a race within one instruction.
function countOutputs(result: Outcomes): string {
  const count = result.outputs.length;
  if (result.is_cut) return tr("The search was cut short. Outputs so far: {}", count);
  if (!result.is_complete) return tr("A program failed to start. Outputs so far: {}", count);
  if (!result.has_all_outputs) {
    return trPlural("At least {} possible output", "At least {} possible outputs", count, count);
  }
  return trPlural("{} possible output", "{} possible outputs", count, count);
}

function OutcomeList({ result, schedule }: { result: Outcomes; schedule: string }) {
  const { outputs, problems } = result;
  const all = [...problems, ...outputs];
  const current = [picked.value, ...all].find((one) => one?.schedule === schedule);
  const marked = useInSight<HTMLButtonElement>(current);
  const followNext = () => {
    const outcome = all[(all.findIndex((one) => one === current) + 1) % all.length];
    if (outcome) follow(outcome).catch(report);
  };
  useActions([{ key: "J", label: tr("Follow the next outcome"), run: followNext }]);
  const row = (outcome: Outcome) => (
    <button
      ref={outcome === current ? marked : undefined}
      class="outcome"
      aria-pressed={outcome === current}
      onClick={() => follow(outcome).catch(report)}
    >
      {outcome.message ? (
        <b class="bad">{outcome.message}</b>
      ) : (
        <code>{JSON.stringify(outcome.printed.slice(0, 200))}</code>
      )}
      <small class="faint">{outcome.when.join("; ")}</small>
    </button>
  );
  return (
    <>
      {problems.length > 0 && <h3>{tr("What can go wrong")}</h3>}
      {problems.map(row)}
      <h3>{countOutputs(result)}</h3>
      {outputs.map(row)}
    </>
  );
}

export function OutcomesPane() {
  const graph = useAnswer<Graph>("process-graph", run.value && {}, `${run.value?.edition} ${run.value?.last}`);
  useEffect(() => void (isExported || updateSearch().catch(report)), [run.value?.edition]);
  const { schedule, states, result } = search.value;
  const isSearching = states !== undefined;
  const toggle = () => updateSearch(isSearching ? "stop" : "start").catch(report);
  const label = isSearching ? tr("Stop the search") : tr("Find every outcome");
  useActions([{ key: "E", label, run: toggle, disabled: isExported || result !== undefined }]);
  const tools = !isExported && !result && <button onClick={toggle}>{label}</button>;
  return (
    <Pane name="outcomes" title={tr("Process graph and outcomes")} tools={tools}>
      <div class="stacked">
        <div>
          {graph && <ProcessGraph graph={graph} />}
          {graph?.is_full && <small>{tr("The graph is full, and ends here.")}</small>}
        </div>
        {(isSearching || result) && (
          <div class="outcome-list">
            {isSearching && <p>{tr("States searched so far: {}", states.toLocaleString())}</p>}
            {result && <OutcomeList result={result} schedule={schedule} />}
            <small class="faint">{result?.coverage.join(" ")}</small>
          </div>
        )}
      </div>
    </Pane>
  );
}
