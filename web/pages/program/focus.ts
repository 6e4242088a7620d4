// The one focus that every pane follows: a moment, a thread, a frame and a datum.
import { batch, computed, signal } from "@preact/signals";
import { useRef } from "preact/hooks";
import type { Opening, Place, Run, Steps } from "../../program.generated";
import { ask, isExported, notice, report, useAnswer } from "../../frame/api";
import { urlList, urlNumber, urlText } from "../../frame/url";

const UNCHOSEN = -1;
const POLL_MILLISECONDS = 300;

const at = urlNumber("at", UNCHOSEN);
const thread = urlNumber("thread");
export const chosenCall = urlNumber("frame", UNCHOSEN);
export const datum = urlText("datum"); // "ADDRESS:SIZE"
export const shown = urlList("panes", ["source", "output", "memory"]);
export const memoryStyle = urlText("memory", "picture");
export const breakpoints = urlList("break"); // each "FILE:LINE", with FILE percent-encoded, or an address

export const hasChosenPanes = signal(location.hash.includes("panes="));
export const run = signal<Run | null>(null);
export const place = signal<Place | null>(null);
export const hoveredLine = signal<number | null>(null);

/** The only moments that an exported page has. */
export const exported = signal<Steps>({ steps: [], is_cut: false });

export const focus = computed(() => {
  if (!run.value) return null;
  const wanted = at.value === UNCHOSEN ? run.value.first : Math.min(at.value, run.value.last);
  if (!isExported) return { at: wanted, thread: thread.value };
  const { steps } = exported.value;
  const step = steps.findLast((candidate) => candidate.at <= wanted) ?? steps[0];
  return step ? { at: step.at, thread: step.thread } : null;
});

/** The frame whose source is shown: the chosen one, or else the innermost of the user's own. */
export const currentFrame = computed(() => {
  const frames = place.value?.frames ?? [];
  const named = (call?: number) => frames.find((frame) => frame.call === call);
  return named(chosenCall.value) ?? frames.find((frame) => frame.line > 0) ?? named(place.value?.users_call);
});

/** A finding is told at its moment, and at the next, when its harm has been done. */
export const findingsHere = computed(() => {
  const { at: now = 0, thread: here } = place.value ?? {};
  return (run.value?.findings ?? []).filter(({ at, thread }) => at <= now && now <= at + 1 && thread === here);
});

export const datumAddress = computed(() => datum.value.split(":")[0] ?? "");

export const lineBreakpoint = (file: string, line: number) => `${encodeURIComponent(file)}:${line}`;

/** With no thread, the focus goes to the one that runs then. */
export function goTo(moment: number, to = 0): void {
  batch(() => {
    at.value = moment;
    thread.value = to;
    chosenCall.value = UNCHOSEN;
  });
}

/** A pane's answer for the focus. Exported pages hold none for the `details`. */
export function usePane<Answer>(route: string, details: object = {}, edition: unknown = 0): Answer | undefined {
  const question = focus.value && { ...focus.value, ...(isExported ? {} : details) };
  return useAnswer<Answer>(route, question, `${run.value?.edition} ${edition}`);
}

/** The value before the latest change of moment, so that a pane can mark what the last move changed. */
export function useBefore<T>(value: T): T | undefined {
  const seen = useRef<{ at?: number; before?: T; latest?: T }>({}).current;
  if (value !== seen.latest) {
    if (seen.at !== focus.peek()?.at) seen.before = seen.latest;
    seen.latest = value;
    seen.at = focus.peek()?.at;
  }
  return seen.before;
}

let poll: ReturnType<typeof setTimeout> | undefined;

/** Asks a route that answers with the state of the run, and keeps asking for as long as the program runs. */
export async function updateRun(route = "run", question: object = {}): Promise<void> {
  run.value = await ask<Run>(route, question);
  clearTimeout(poll);
  if (run.value.is_running) poll = setTimeout(() => updateRun().catch(report), POLL_MILLISECONDS);
}

/** Goes where the command line asked, unless the focus has been moved by the time that is found. */
export async function open(): Promise<void> {
  let opening = await ask<Opening>("opening");
  if (opening.panes && !hasChosenPanes.value) {
    shown.value = opening.panes.split(",");
    hasChosenPanes.value = true;
  }
  while (opening.is_pending && at.value === UNCHOSEN) {
    await updateRun();
    opening = await ask<Opening>("opening");
  }
  if (at.value === UNCHOSEN) {
    if (opening.at !== undefined) goTo(opening.at, opening.thread);
    notice.value = opening.notice;
  }
  await updateRun();
}

export async function runAgain(edit: object = {}): Promise<void> {
  await updateRun("edit", edit);
  datum.value = "";
  goTo(UNCHOSEN);
}
