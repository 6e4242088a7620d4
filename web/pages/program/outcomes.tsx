// The process graph of this run, and the other runs that the program could have had.
import { signal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import type { Graph, Outcome, Outcomes, Search } from "../../program.generated";
import { ActionButton, useActions } from "../../frame/actions";
import { ask, isExported, report, useAnswer } from "../../frame/api";
import { count } from "../../frame/format";
import { tr, trPlural } from "../../frame/messages";
import { Pane, useInSight } from "../../frame/panes";
import { excerpts, type Piece } from "./excerpts";
import { goTo, run, updateRun } from "./focus";
import { ProcessGraph } from "./process_graph";
import "./outcomes.css";

const POLL_MILLISECONDS = 300;

const search = signal<Search>({ schedule: "", is_stopping: false });
const picked = signal<Outcome | null>(null);
let poll: ReturnType<typeof setTimeout> | undefined;

async function updateSearch(wish = ""): Promise<void> {
  const answer = await ask<Search>("outcomes", { wish });
  // A result never changes, and the picked outcome is known by its identity.
  search.value = { ...answer, result: answer.result && (search.value.result ?? answer.result) };
  clearTimeout(poll);
  if (search.value.states !== undefined) poll = setTimeout(() => updateSearch().catch(report), POLL_MILLISECONDS);
}

// With no outcome, it goes back to the ordinary run. A race opens at its first access.
async function follow(outcome: Outcome | null): Promise<void> {
  await updateRun("follow", { schedule: outcome?.schedule ?? "", race: outcome?.race });
  picked.value = outcome;
  const isRace = outcome?.race !== undefined;
  const firstAccess = () => (isRace ? run.value?.findings.find((one) => one.message === outcome.message) : undefined);
  while (isRace && !firstAccess() && run.value?.is_running) await updateRun();
  goTo(firstAccess()?.at ?? run.value?.first ?? 0, firstAccess()?.thread);
}

function Excerpt({ pieces }: { pieces: Piece[] }) {
  return (
    <code>
      {pieces.map((piece) =>
        typeof piece === "string" ? (
          JSON.stringify(piece)
        ) : (
          <i class="faint"> {tr("… {} characters …", count(piece))} </i>
        ),
      )}
    </code>
  );
}

function countOutputs(result: Outcomes): string {
  const found = result.outputs.length;
  if (result.is_cut) return tr("The search was cut short. Outputs so far: {}", found);
  if (!result.is_complete) return tr("A program failed to start. Outputs so far: {}", found);
  return trPlural("{} possible output", "{} possible outputs", found, found);
}

function OutcomeList({ result, schedule }: { result: Outcomes; schedule: string }) {
  const { outputs, problems } = result;
  const all = [...problems, ...outputs];
  const shortened = useMemo(() => excerpts(outputs.map((output) => output.printed)), [outputs]);
  const current = [picked.value, ...all].find((one) => one?.schedule === schedule);
  const marked = useInSight<HTMLButtonElement>(current);
  const followNext = () => {
    const outcome = all[(all.findIndex((one) => one === current) + 1) % all.length];
    if (outcome) follow(outcome).catch(report);
  };
  useActions([{ key: "J", label: tr("Follow the next outcome"), run: followNext }]);
  const row = (outcome: Outcome, index: number) => (
    <button
      ref={outcome === current ? marked : undefined}
      class="outcome"
      aria-pressed={outcome === current}
      onClick={() => follow(outcome).catch(report)}
    >
      {outcome.message ? <b class="bad">{outcome.message}</b> : <Excerpt pieces={shortened[index] ?? []} />}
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

function FollowedSchedule() {
  const action = { key: "U", label: tr("Back to the ordinary run"), run: () => void follow(null).catch(report) };
  return (
    <div class="followed">
      <span class="spacer">{tr("This run follows a schedule.")}</span>
      <ActionButton action={action} />
    </div>
  );
}

function GraphWithCaption({ graph }: { graph: Graph }) {
  const hasLanes = graph.vertices.some((vertex) => vertex.thread !== graph.vertices[0]?.thread);
  return (
    <div>
      {hasLanes && (
        <p class="graph-caption faint">
          {tr(
            "The arrows are this run's. Shared variables, files and time can order events too, and have no arrows, so only a search tells what is possible.",
          )}
        </p>
      )}
      <ProcessGraph graph={graph} />
      {graph.is_full && <p class="graph-caption faint">{tr("The graph is full, and ends here.")}</p>}
    </div>
  );
}

export function OutcomesPane() {
  const { edition, last, is_running, needs_input } = run.value ?? {};
  const graph = useAnswer<Graph>("process-graph", run.value && {}, `${edition} ${last}`);
  // Typing moves the end of the run, and makes a search's result stale.
  useEffect(() => void (isExported || updateSearch().catch(report)), [edition, is_running || last]);
  const { schedule, states, is_stopping, result } = search.value;
  const isSearching = states !== undefined;
  const canSearch = !isExported && (!result || result.is_cut);
  const toggle = () => updateSearch(isSearching ? "stop" : "start").catch(report);
  const label = isSearching ? tr("Stop the search") : result ? tr("Search again") : tr("Find every outcome");
  useActions([{ key: "E", label, run: toggle, disabled: !canSearch }]);
  const tools = canSearch && (
    <button disabled={is_stopping} onClick={toggle}>
      {label}
    </button>
  );
  return (
    <Pane name="outcomes" title={tr("Process graph and outcomes")} tools={tools}>
      <div class="stacked">
        {graph ? <GraphWithCaption graph={graph} /> : <div />}
        {schedule && <FollowedSchedule />}
        {(isSearching || result) && (
          <div class="outcome-list">
            {isSearching && <p>{tr("States searched so far: {}", count(states))}</p>}
            {is_stopping && <p>{tr("Stopping, and sorting out what was found…")}</p>}
            {needs_input && (
              <p>{tr("The program is waiting for input. The search gives it the end of the file there.")}</p>
            )}
            {result && <OutcomeList result={result} schedule={schedule} />}
            <small class="faint">{result?.coverage.join(" ")}</small>
          </div>
        )}
      </div>
    </Pane>
  );
}
