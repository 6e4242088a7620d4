// The page of a program's run.
import { useEffect, useLayoutEffect } from "preact/hooks";
import type { Place } from "../../program.generated";
import { useActions } from "../../frame/actions";
import { ask, isExported, notice, report } from "../../frame/api";
import { count } from "../../frame/format";
import { tr } from "../../frame/messages";
import { PaneButtons, type PaneChoice, Panes } from "../../frame/panes";
import { Shell, start } from "../../frame/shell";
import { CachesPane } from "./caches";
import { CoresPane } from "./cores";
import { chosenCall, currentFrame, exported, goTo, hasChosenPanes, open, place, run, shown, usePane } from "./focus";
import { InstructionsPane } from "./instructions";
import { KernelPane } from "./kernel";
import { LinkingPane } from "./linking";
import { MemoryPane } from "./memory";
import { OutcomesPane } from "./outcomes";
import { OutputPane } from "./output";
import { PagingPane } from "./paging";
import { RegistersPane } from "./registers";
import { SourcePane } from "./source";
import { Timeline } from "./timeline";
import "./code.css";
import "./memory.css";
import "./machine.css";
import "./linking.css";

const panes: PaneChoice[] = [
  { id: "source", title: tr("Source"), column: 0, content: SourcePane },
  { id: "instructions", title: tr("Instructions"), column: 1, content: InstructionsPane },
  { id: "registers", title: tr("Registers"), column: 1, content: RegistersPane },
  { id: "output", title: tr("Output"), column: 0, content: OutputPane },
  { id: "memory", title: tr("Memory"), column: 2, isLarge: true, content: MemoryPane },
  { id: "caches", title: tr("Caches"), column: 2, isLarge: true, content: CachesPane },
  { id: "paging", title: tr("Virtual memory"), column: 2, isLarge: true, content: PagingPane },
  { id: "kernel", title: tr("Kernel"), column: 2, isLarge: true, content: KernelPane },
  { id: "linking", title: tr("Linking"), column: 2, isLarge: true, content: LinkingPane },
  { id: "outcomes", title: tr("Outcomes"), column: 2, isLarge: true, content: OutcomesPane },
  { id: "cores", title: tr("Cores"), column: 2, isLarge: true, content: CoresPane },
];

function Whereabouts() {
  const answer = usePane<Place>("place");
  useLayoutEffect(() => {
    // A program without line numbers opens on its instructions.
    if (answer && !place.value && !hasChosenPanes.value && !run.value?.file_of_main) {
      shown.value = ["instructions", "registers", "output", "memory"];
    }
    place.value = answer ?? null;
  }, [answer]);

  const { at = 0, thread, threads = [], frames = [], doing } = answer ?? {};
  const switchThread = (step: number) =>
    goTo(at, threads.at((threads.findIndex(({ id }) => id === thread) + step) % threads.length)?.id);
  const switchFrame = (step: number) => {
    const frame = frames[frames.findIndex(({ call }) => call === currentFrame.value?.call) + step];
    if (frame) chosenCall.value = frame.call;
  };
  useActions([
    { key: "u", label: tr("Look at the caller's frame"), run: () => switchFrame(1) },
    { key: "d", label: tr("Look at the callee's frame"), run: () => switchFrame(-1) },
    { key: "[", label: tr("Follow the previous thread"), run: () => switchThread(-1), disabled: isExported },
    { key: "]", label: tr("Follow the next thread"), run: () => switchThread(1), disabled: isExported },
  ]);
  return (
    <>
      {threads.length > 1 && (
        <select
          aria-label={tr("The thread to follow")}
          value={thread}
          disabled={isExported}
          onChange={({ currentTarget }) => {
            goTo(at, Number(currentTarget.value));
            currentTarget.blur();
          }}
        >
          {threads.map(({ id, process, name }) => (
            <option value={id}>
              {id === process ? tr("Process {0} ({1})", id, name) : tr("Thread {0} (process {1})", id, process)}
            </option>
          ))}
        </select>
      )}
      <span class="doing faint" title={doing}>
        {doing}
      </span>
    </>
  );
}

function ExportedPart() {
  const { steps, from, until, is_cut } = exported.value;
  const lastInOrder = steps.findLastIndex((step) => step.at < until) + 1;
  return (
    <>
      {from > (run.value?.first ?? 0) && (
        <span class="cut faint">{tr("The steps before moment {} were left out.", count(from))}</span>
      )}
      {is_cut && (
        <span class="cut faint">{tr("After step {}, only findings and the end were exported.", lastInOrder)}</span>
      )}
    </>
  );
}

async function load() {
  if (isExported) exported.value = await ask("steps");
  await open();
  const unknown = shown.value.find((id) => !panes.some((pane) => pane.id === id));
  if (unknown)
    notice.value = tr("There is no pane '{0}'. The panes are {1}.", unknown, panes.map(({ id }) => id).join(", "));
}

function ProgramPage() {
  useEffect(() => void load().catch(report), []);
  // Without the source, the instructions take its place.
  const hasSource = shown.value.includes("source");
  const arranged = panes.map((pane) => (pane.id === "instructions" && !hasSource ? { ...pane, column: 0 } : pane));
  const footer = (
    <Timeline>
      <Whereabouts />
      <ExportedPart />
    </Timeline>
  );
  return (
    <Shell tools={<PaneButtons panes={panes} shown={shown} />} footer={footer}>
      <Panes panes={arranged} shown={shown} widths={hasSource ? [10, 9, 16] : [10, 5, 14]} />
    </Shell>
  );
}

start(ProgramPage);
