// Moving the focus through the run. The server finds the way; an exported page picks among the steps that it holds.
import { signal } from "@preact/signals";
import type { Destination, Step } from "../../program.generated";
import { ask, isExported, notice, report } from "../../frame/api";
import { tr } from "../../frame/messages";
import { breakpoints, exported, focus, goTo, isInExportedPart, lineBreakpoint, place, run, updateRun } from "./focus";

export type MoveKind = "into" | "over" | "out" | "instruction" | "breakpoint" | "miss" | "coherence-miss" | "write";

/** Whether a move has taken long enough to be worth cancelling. */
export const isSearching = signal(false);

function explain(reason: Destination["reason"]): string {
  if (reason === "start") return tr("This is the start.");
  if (reason === "thread_ends") return tr("This thread ends here.");
  if (reason === "not_found") return tr("There is none in that direction.");
  if (reason === "loader") return tr("Nothing has written it since the program was loaded.");
  if (reason === "astray") return tr("A return address was overwritten, so the return has led here.");
  return "";
}

function parseBreakpoint(text: string): object {
  const [file = "", line] = text.split(":");
  return line ? { file: decodeURIComponent(file), line: Number(line) } : { address: text };
}

function moveInExport(kind: MoveKind, backwards: boolean) {
  const steps = backwards ? [...exported.value.steps].reverse() : exported.value.steps;
  const [here, ...ahead] = steps.slice(steps.findIndex((step) => step.at === focus.value?.at));
  if (!here) return;
  const own = [here, ...ahead.filter((step) => step.thread === here.thread)];
  const risesAbove = (step: Step, other: Step) => BigInt(step.frame) > BigInt(other.frame);
  const strayed = backwards
    ? undefined
    : own.find((step, index) => {
        const previous = own[index - 1];
        return previous?.returns_astray && risesAbove(step, previous);
      });
  const stopsAt = (step: Step) => {
    if (kind === "breakpoint") {
      return [step.address, lineBreakpoint(step.file, step.line)].some((name) => breakpoints.value.includes(name));
    }
    if (kind === "over") return step === strayed || (step.thread === here.thread && !risesAbove(here, step));
    if (kind === "out") return step === strayed || (step.thread === here.thread && risesAbove(step, here));
    return true;
  };

  // Nothing is known of the steps that were left out, so a move halts at their edge, and the next one leaps them.
  let reached = here;
  for (const step of ahead) {
    if (!isInExportedPart(reached.at) || !isInExportedPart(step.at)) {
      const leaps = reached === here;
      notice.value = leaps ? tr("The steps in between were not exported.") : tr("The exported steps break off here.");
      if (leaps) reached = step;
      break;
    }
    reached = step;
    if (step === strayed && (kind === "over" || kind === "out")) notice.value = explain("astray");
    if (stopsAt(step)) break;
  }
  goTo(reached.at, reached.thread);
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
  notice.value = explain(destination.reason);
  if (destination.at !== focus.value?.at || destination.thread !== thread) goTo(destination.at, destination.thread);
}

// Keys that are pressed during a move are obeyed after it, but a key that is held down builds up no long queue.
const MOST_QUEUED = 4;
let queued = 0;
let latest = Promise.resolve();

export function move(kind: MoveKind, backwards: boolean, details: object = {}): void {
  if (isExported) {
    notice.value = "";
    moveInExport(kind, backwards);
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
