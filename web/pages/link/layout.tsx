// Sections into segments: the input files on the left, the program on the right, and a ribbon for each section's way.
import { classes, count } from "../../frame/format";
import { tr } from "../../frame/messages";
import { Pane } from "../../frame/panes";
import type { Part, Section, Segment } from "../../link.generated";
import { chosenPart, chosenPatch, holds, partsOf, useLink } from "./state";

const ROW = 18;
const GAP = 9;
const TOP = 22;
const MOST_PARTS = 40; // of a section; the rest are drawn as one
const [INPUT_RIGHT, OUTPUT_LEFT, OUTPUT_RIGHT] = [150, 215, 485];

interface PlacedPart {
  part: Part;
  label: string;
  y: number;
}

interface PlacedSection {
  section: Section;
  parts: PlacedPart[];
  y: number;
  height: number;
}

interface PlacedSegment {
  segment: Segment;
  sections: PlacedSection[];
  y: number;
  height: number;
}

const cut = (text: string, room: number) => (text.length <= room ? text : `…${text.slice(1 - room)}`);

function labelOf(part: Part): string {
  if (part.file) return /([^/(]+?)\)?$/.exec(part.file)?.[1] ?? part.file; // of lib/libm.a(sin.o), only sin.o
  return part.folded > 0 ? tr("(system)") : tr("(linker)");
}

function shownParts(section: Section): Omit<PlacedPart, "y">[] {
  const parts = partsOf(section);
  if (parts.every((part) => !part.file)) return [];
  const shown = parts.slice(0, MOST_PARTS).map((part) => ({ part, label: labelOf(part) }));
  const [first, ...others] = parts.slice(MOST_PARTS);
  if (!first) return shown;
  const size = others.reduce((sum, part) => sum + part.size, first.size);
  return [...shown, { part: { ...first, file: "", size }, label: tr("{} more", count(others.length + 1)) }];
}

function place(segments: Segment[]): PlacedSegment[] {
  let y = TOP;
  return segments.map((segment) => {
    const top = y;
    const sections = segment.sections.map((section) => {
      const parts = shownParts(section).map((part, index) => ({ ...part, y: y + index * ROW }));
      const placed = { section, parts, y, height: Math.max(parts.length, 1) * ROW };
      y += placed.height;
      return placed;
    });
    const height = Math.max(y - top, 2 * ROW);
    y = top + height + GAP;
    return { segment, sections, y: top, height };
  });
}

const tintOf = ({ permissions }: Segment) =>
  permissions.includes("x") ? "runs" : permissions.includes("w") ? "changes" : "stays";

function choose(part: Part) {
  chosenPart.value = chosenPart.value === part.address ? "" : part.address;
}

function useIsMarked(): (range: { address: string; size: number }) => boolean {
  const patch = useLink().relocations.find(({ address }) => address === chosenPatch.value);
  return (range) => patch !== undefined && holds(range, patch.address);
}

// Each file's sections, in the order that they have in the program.
function inputsOf(placed: PlacedSegment[], files: string[]) {
  const all = placed.flatMap(({ segment, sections }) =>
    sections.flatMap(({ parts }) => parts.map((part) => ({ ...part, tint: tintOf(segment) }))),
  );
  let y = Math.max((all[0]?.y ?? 0) - ROW, TOP); // level with where they go
  return files
    .map((file) => ({ file, parts: all.filter(({ part }) => part.file === file) }))
    .filter(({ parts }) => parts.length > 0)
    .map(({ file, parts }) => {
      const top = y;
      y += (parts.length + 1) * ROW + GAP;
      return { file, top, bottom: y, parts: parts.map((part, index) => ({ ...part, from: top + (index + 1) * ROW })) };
    });
}

function ribbon(from: number, to: number): string {
  const middle = (INPUT_RIGHT + OUTPUT_LEFT) / 2;
  const [start, end] = [from + ROW / 2, to + ROW / 2];
  return `M${INPUT_RIGHT} ${start}C${middle} ${start} ${middle} ${end} ${OUTPUT_LEFT} ${end}`;
}

function InputFile({ file, top, parts }: ReturnType<typeof inputsOf>[number]) {
  const isMarked = useIsMarked();
  return (
    <g class="input" data-file={file}>
      <text class="name" x={4} y={top + 13}>
        <title>{file}</title>
        {cut(file.replace(/.*\//, ""), 26)}
      </text>
      {parts.map(({ part, from, y, tint }) => (
        <g
          class={classes("part", tint, (chosenPart.value === part.address || isMarked(part)) && "chosen")}
          onClick={() => choose(part)}
        >
          <title>{`${part.section} → ${part.address}`}</title>
          <path class="ribbon" d={ribbon(from, y)} />
          <rect x={4} y={from} width={INPUT_RIGHT - 4} height={ROW} />
          <text x={9} y={from + 13}>
            {cut(part.section, 14)}
          </text>
          <text class="size" x={INPUT_RIGHT - 4} y={from + 13}>
            {count(part.size)}
          </text>
        </g>
      ))}
    </g>
  );
}

function OutputSection({ section, parts, y, height }: PlacedSection) {
  const isMarked = useIsMarked();
  const namesLeft = OUTPUT_LEFT + 92;
  return (
    <g class={classes("section", parts.length === 0 && "supplied")} data-section={section.name}>
      <title>{`${section.name}: ${section.address}, ${count(section.size)}`}</title>
      <rect x={OUTPUT_LEFT} y={y} width={OUTPUT_RIGHT - OUTPUT_LEFT} height={height} />
      {parts.map(({ part, label, y: top }) => (
        <g
          class={classes(
            part.file ? "part" : "supplied",
            (chosenPart.value === part.address || isMarked(part)) && "chosen",
          )}
          onClick={() => choose(part)}
        >
          <title>{`${label} ${part.section}: ${part.address}, ${count(part.size)}`}</title>
          <rect x={OUTPUT_LEFT} y={top} width={namesLeft - OUTPUT_LEFT} height={ROW} />
          <text x={OUTPUT_LEFT + 4} y={top + 13}>
            {cut(label, 12)}
          </text>
        </g>
      ))}
      <text class="name" x={namesLeft + 5} y={y + 13}>
        {cut(section.name, 13) + (section.relro ? " *" : "")}
      </text>
      <text class="size" x={OUTPUT_RIGHT - 4} y={y + 13}>
        {count(section.size)}
      </text>
    </g>
  );
}

function OutputSegment({ segment, sections, y, height }: PlacedSegment) {
  const zeros = segment.memory_size - segment.file_size;
  return (
    <g class={classes("segment", tintOf(segment))} data-permissions={segment.permissions}>
      {sections.map((section) => (
        <OutputSection {...section} />
      ))}
      <path class="bracket" d={`M${OUTPUT_RIGHT + 3} ${y}h5v${height}h-5`} />
      <text class="name" x={OUTPUT_RIGHT + 14} y={y + 13}>
        {segment.permissions}
      </text>
      <text x={OUTPUT_RIGHT + 14} y={y + 13 + ROW}>
        {segment.address}
      </text>
      {zeros > 0 && height >= 3 * ROW && (
        <text class="supplied" x={OUTPUT_RIGHT + 14} y={y + 13 + 2 * ROW}>
          <title>{tr("These bytes take no room in the file.")}</title>
          {tr("{} zeros", count(zeros))}
        </text>
      )}
    </g>
  );
}

export function LayoutPane() {
  const link = useLink();
  const placed = place(link.segments);
  const inputs = inputsOf(placed, [...new Set(link.scan.map(({ file }) => file))]);
  const last = placed.at(-1);
  const height = Math.max(last ? last.y + last.height : 0, inputs.at(-1)?.bottom ?? 0) + GAP;
  return (
    <Pane
      name="layout"
      title={tr("Sections into segments")}
      tools={<small>{tr("* becomes read-only once relocated")}</small>}
    >
      <svg viewBox={`0 0 575 ${height}`} role="img" aria-label={tr("Sections into segments")}>
        <g class="headings">
          <text x={4} y={14}>
            {tr("input sections")}
          </text>
          <text x={OUTPUT_LEFT} y={14}>
            {tr("the program's sections, in bytes")}
          </text>
          <text x={OUTPUT_RIGHT + 14} y={14}>
            {tr("segments")}
          </text>
        </g>
        {placed.map((segment) => (
          <OutputSegment {...segment} />
        ))}
        {inputs.map((input) => (
          <InputFile {...input} />
        ))}
      </svg>
    </Pane>
  );
}
