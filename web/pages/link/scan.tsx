// The scan, file by file, with the three sets as they stand after each.
import { useLayoutEffect, useRef } from "preact/hooks";
import { classes, count } from "../../frame/format";
import { tr } from "../../frame/messages";
import { Pane } from "../../frame/panes";
import type { Explanation, ScanStep } from "../../link.generated";
import { chosenStep, chosenSymbol, useLink } from "./state";

const MOST_NAMES = 60;

const changesSets = (step: ScanStep) => step.resolved.length + step.defined.length + step.undefined.length > 0;

/** The system's files are left out when they change nothing that is shown. */
export function stepsOf(link: Explanation): ScanStep[] {
  return link.scan.filter((step) => !step.system || step.kind === "member" || changesSets(step));
}

interface SetProps {
  name: string;
  title: string;
  items: string[];
  added: string[];
  removed?: string[];
  onChoose?: (item: string) => void;
}

// What is new comes last, so that is the end that is kept of a long set.
function NameSet({ name, title, items, added, removed = [], onChoose }: SetProps) {
  const chip = (item: string, style: string | false) => (
    <button class={classes("chip", style)} disabled={!onChoose} title={item} onClick={() => onChoose?.(item)}>
      {item}
    </button>
  );
  return (
    <div class={`set ${name}`}>
      <h3>{title}</h3>
      {items.length > MOST_NAMES && <small>{tr("{} more, and", count(items.length - MOST_NAMES))}</small>}
      {items.slice(-MOST_NAMES).map((item) => chip(item, added.includes(item) && "changed"))}
      {removed.slice(0, MOST_NAMES).map((item) => chip(item, "removed"))}
      {items.length + removed.length === 0 && <small>{tr("empty")}</small>}
    </div>
  );
}

function Sets({ steps, step }: { steps: ScanStep[]; step: ScanStep }) {
  const isChosen = ({ kind }: ScanStep) => kind === "object" || kind === "member";
  const definedBy = ({ resolved, defined }: ScanStep) => [...resolved, ...defined];
  const defined = new Set(steps.flatMap(definedBy));
  const wanted = steps.flatMap((earlier) => earlier.undefined).filter((name) => !defined.has(name));
  const link = useLink();
  const isLeftOver = link.succeeded && step === stepsOf(link).at(-1) && wanted.length > 0;
  const ask = (symbol: string) => (chosenSymbol.value = symbol);
  return (
    <div class="sets">
      <NameSet
        name="chosen"
        title={tr("E: the files chosen")}
        items={steps.filter(isChosen).map(({ file }) => file)}
        added={[step.file]}
      />
      <NameSet
        name="undefined"
        title={tr("U: undefined symbols")}
        items={wanted}
        added={step.undefined}
        removed={step.resolved}
        onChoose={ask}
      />
      {isLeftOver && <small>{tr("What is left in U is weak, or comes from the linker itself or the loader.")}</small>}
      <NameSet
        name="defined"
        title={tr("D: defined symbols")}
        items={[...defined]}
        added={definedBy(step)}
        onChoose={ask}
      />
    </div>
  );
}

export function ScanPane() {
  const steps = stepsOf(useLink());
  const position = Math.min(chosenStep.value, steps.length - 1);
  const step = steps[position];
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => list.current?.children[position]?.scrollIntoView({ block: "nearest" }), [position]);
  return (
    <Pane name="scan" title={tr("The scan, left to right")}>
      <ol ref={list}>
        {steps.map(({ file, kind, outcome }, index) => (
          <li
            class={classes(kind, index === position && "current", index > position && "faint")}
            onClick={() => (chosenStep.value = index)}
          >
            <code>{file}</code> <small>{outcome}</small>
          </li>
        ))}
      </ol>
      {step && <Sets steps={steps.slice(0, position + 1)} step={step} />}
    </Pane>
  );
}
