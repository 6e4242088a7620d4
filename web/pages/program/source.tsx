import { cppLanguage } from "@codemirror/lang-cpp";
import { useRef, useState } from "preact/hooks";
import type { Source } from "../../program.generated";
import { ActionButton, useActions } from "../../frame/actions";
import { isExported, useAnswer } from "../../frame/api";
import { Code } from "../../frame/code";
import { download } from "../../frame/download";
import { classes } from "../../frame/format";
import { tr } from "../../frame/messages";
import { Pane } from "../../frame/panes";
import { toggle } from "../../frame/url";
import {
  breakpoints,
  currentFrame,
  findingsHere,
  hoveredLine,
  lineBreakpoint,
  place,
  run,
  runAgain,
  shown,
} from "./focus";
import { Findings } from "./findings";
import { listedLines, tintOf } from "./instructions";

const languageOf = (path: string) => (/\.[sS]$/.test(path) ? undefined : cppLanguage);

function lineClasses(file: string): Map<number, string> {
  const lines = new Map<number, string>();
  const add = (line: number, name: string) => lines.set(line, classes(lines.get(line), name));
  if (shown.value.includes("instructions")) {
    listedLines.value.forEach((listed) => listed.file === file && lines.set(listed.line, tintOf(listed.line)));
    if (hoveredLine.value) add(hoveredLine.value, "linked");
  }
  const frames = place.value?.frames.filter((frame) => frame.file === file) ?? [];
  const current = currentFrame.value;
  for (const line of new Set(frames.map((frame) => frame.line))) {
    const isCurrent = current?.file === file && current.line === line;
    add(line, isCurrent ? classes("current", current.call === 0 ? "next" : "caller") : "caller");
  }
  findingsHere.value.forEach((finding) => finding.file === file && add(finding.line, "faulty"));
  for (const breakpoint of breakpoints.value) {
    const line = Number(breakpoint.split(":")[1]);
    if (breakpoint === lineBreakpoint(file, line)) add(line, "breakpoint");
  }
  return lines;
}

function describePlace(): string {
  const frame = currentFrame.value;
  if (!frame || !place.value) return "";
  if (frame.line === 0) return tr("Outside the source");
  const innermost = place.value.frames[frame.call - 1]?.function;
  if (frame.call > 0) return innermost ? tr("Line {0} has called {1}", frame.line, innermost) : "";
  return tr("Line {} runs next", frame.line);
}

function Editor({ source, close }: { source: Source; close: () => void }) {
  const text = useRef(source.text ?? "");
  const [errors, setErrors] = useState("");
  const compile = () =>
    runAgain({ path: source.path, text: text.current }).then(close, (error: Error) => setErrors(error.message));
  const save = () => download(source.name, `${text.current}\n`);
  const onKeyDown = (event: KeyboardEvent) => {
    const isCommand = event.ctrlKey || event.metaKey;
    if (isCommand && event.key === "Enter") void compile();
    else if (isCommand && event.key === "s") save();
    else if (event.key === "Escape" && (text.current === source.text || confirm(tr("Discard your edits?")))) close();
    else return;
    event.stopPropagation();
    event.preventDefault();
  };
  const tools = (
    <>
      <small>{tr("Your file stays as it is.")}</small>
      <button title="Ctrl+S" onClick={save}>
        {tr("Save a copy")}
      </button>
      <button title="Escape" onClick={close}>
        {tr("Cancel")}
      </button>
      <button aria-pressed onClick={compile}>
        {tr("Run (Ctrl+Enter)")}
      </button>
    </>
  );
  return (
    <Pane name="source" title={source.name} tools={tools}>
      <div class="stacked" onKeyDownCapture={onKeyDown}>
        <Code
          text={source.text ?? ""}
          language={languageOf(source.path)}
          reveal={currentFrame.peek()?.line}
          onEdit={(edited) => (text.current = edited)}
        />
        {errors && <pre class="finding">{errors}</pre>}
      </div>
    </Pane>
  );
}

export function SourcePane() {
  // While the thread is outside the user's code, the last file stays.
  const path = useRef("");
  const [finding] = findingsHere.value;
  path.current = currentFrame.value?.file || finding?.file || path.current || (run.value?.file_of_main ?? "");
  const source = useAnswer<Source>("source", path.current ? { path: path.current } : null, run.value?.edition);
  const [edited, setEdited] = useState<Source | null>(null);
  const toggleBreakpoint = (line?: number) => source && line && toggle(breakpoints, lineBreakpoint(source.path, line));
  useActions([
    {
      key: "b",
      label: tr("Set or clear a breakpoint on this line"),
      run: () => toggleBreakpoint(currentFrame.value?.line),
    },
  ]);

  if (edited) return <Editor source={edited} close={() => setEdited(null)} />;
  const tools = (
    <>
      <small class="whereabouts">{describePlace()}</small>
      {source?.editable && !isExported && (
        <ActionButton action={{ key: "e", label: tr("Edit"), run: () => setEdited(source) }} />
      )}
    </>
  );
  return (
    <Pane name="source" title={source?.name ?? tr("Source")} tools={tools}>
      <div class="stacked">
        {source && source.text !== undefined ? (
          <Code
            text={source.text}
            language={languageOf(source.path)}
            lineClasses={lineClasses(source.path)}
            reveal={currentFrame.value?.line || finding?.line}
            onNumberClick={toggleBreakpoint}
            onHover={(line) => (hoveredLine.value = line)}
          />
        ) : (
          <p class="empty">
            {source && tr("{} cannot be read.", source.path)}
            {place.value &&
              !path.current &&
              tr("This code has no line numbers. Compile it with -g, or press 2 for its instructions.")}
          </p>
        )}
        <Findings />
      </div>
    </Pane>
  );
}
