// Moving the focus through the run. The server finds the way; an exported page picks among the steps that it holds.
import { signal } from "@preact/signals";
import type { Destination, Step } from "../../program.generated";
import { ask, isExported, notice, report } from "../../frame/api";
import { tr } from "../../frame/messages";
import { breakpoints, exported, focus, goTo, lineBreakpoint, place, run, updateRun } from "./focus";

export type MoveKind = "into" | "over" | "out" | "instruction" | "breakpoint" | "miss" | "write";

/** Whether a move has taken long enough to be worth cancelling. */
export const isSearching = signal(false);

function explain({ reason }: Destination): string {
  if (reason === "start") return tr("This is the start.");
  if (reason === "thread_ends") return tr("This thread ends here.");
  if (reason === "not_found") return tr("There is none in that direction.");
  if (reason === "loader") return tr("Nothing has written it since the program was loaded.");
  return "";
}

function parseBreakpoint(text: string): object {
  const [file = "", line] = text.split(":");
  return line ? { file: decodeURIComponent(file), line: Number(line) } : { address: text };
}

function findExportedStep(kind: MoveKind, backwards: boolean): Step | undefined {
  const steps = backwards ? [...exported.value.steps].reverse() : exported.value.steps;
  const index = steps.findIndex((step) => step.at === focus.value?.at);
  const here = steps[index];
  const stopsAt = (step: Step) => {
    if (kind === "breakpoint") {
      return [step.address, lineBreakpoint(step.file, step.line)].some((name) => breakpoints.value.includes(name));
    }
    if (!here || (kind !== "over" && kind !== "out")) return true;
    return step.thread === here.thread && step.depth <= here.depth - (kind === "out" ? 1 : 0);
  };
  return steps.slice(index + 1).find(stopsAt) ?? steps.at(-1);
}

async function travel(kind: MoveKind, backwards: boolean, details: object) {
  const thread = focus.value?.thread || place.value?.thread;
  const question = { ...focus.value, thread, kind, backwards, breakpoints: breakpoints.value.map(parseBreakpoint) };
  let destination = await ask<Destination | null>("move", { ...question, ...details });
  for (isSearching.value = !destination; !destination && isSearching.value;) {
    destination = await ask<Destination | null>("go-on");
  }
  isSearching.value = false;
  // A move may run the program further than it had gone.
  if (run.value?.is_running || run.value?.can_run_on) await updateRun();
  if (!destination) return;
  notice.value = explain(destination);
  if (destination.at !== focus.value?.at || destination.thread !== thread) goTo(destination.at, destination.thread);
}

// Keys that are pressed during a move are obeyed after it, but a key that is held down builds up no long queue.
const MOST_QUEUED = 4;
let queued = 0;
let latest = Promise.resolve();

export function move(kind: MoveKind, backwards: boolean, details: object = {}): void {
  if (isExported) {
    const step = findExportedStep(kind, backwards);
    if (step) goTo(step.at, step.thread);
  } else if (queued < MOST_QUEUED && !isSearching.value) {
    queued++;
    latest = latest
      .then(() => travel(kind, backwards, details))
      .catch(report)
      .finally(() => {
        queued--;
        isSearching.value = false;
      });
  }
}
