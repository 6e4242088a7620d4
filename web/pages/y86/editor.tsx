// A pane that shows a file with marked lines, and lets it be edited and run again.
import { StreamLanguage } from "@codemirror/language";
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { ask, isExported } from "../../frame/api";
import { Code, type CodeProps } from "../../frame/code";
import { download } from "../../frame/download";
import { classes } from "../../frame/format";
import { tr } from "../../frame/messages";
import { Pane } from "../../frame/panes";
import type { TextFile } from "./answers";
import { edition } from "./state";

const TOKENS: [pattern: RegExp, style: string | null][] = [
  [/^(#|\/\/).*/, "comment"],
  [/^'[^']*'/, "string"],
  [/^(\.\w+|(word|bool)(sig)?\b|in\b)/, "keyword"],
  [/^%\w+/, "typeName"],
  [/^\$?-?\d\w*/, "number"],
  [/^(\w+|.)/, null],
];

// Assembly and HCL are coloured by the same few rules.
const language = StreamLanguage.define({
  token: (stream) => TOKENS.find(([pattern]) => stream.match(pattern))?.[1] ?? null,
});

interface EditorProps extends Pick<CodeProps, "lineClasses" | "reveal" | "onNumberClick"> {
  name: string;
  title: string;
  file: TextFile;
  route: string;
  question?: object;
  tools?: ComponentChildren;
  children?: ComponentChildren; // above the text, except while it is edited
}

export function EditorPane({ name, title, file, route, question, tools, children, ...marks }: EditorProps) {
  const [isEditing, setEditing] = useState(false);
  const [complaint, setComplaint] = useState("");
  const draft = useRef("");

  const finish = () => {
    setEditing(false);
    setComplaint("");
  };
  const begin = () => {
    draft.current = file.text;
    setEditing(true);
  };
  const apply = () =>
    ask(route, { ...question, text: draft.current }).then(
      () => {
        finish();
        edition.value++;
      },
      (error: Error) => setComplaint(error.message),
    );

  const buttons = isEditing ? (
    <div class="group">
      <button onClick={apply}>{tr("Run")}</button>
      <button onClick={finish}>{tr("Cancel")}</button>
    </div>
  ) : (
    <>
      {tools}
      <div class="group">
        {!isExported && <button onClick={begin}>{tr("Edit")}</button>}
        <button onClick={() => download(file.name, file.text)}>{tr("Download")}</button>
      </div>
    </>
  );
  return (
    <Pane name={classes(name, "editor", isEditing && "editing")} title={title} tools={buttons}>
      {isEditing ? (
        <>
          <Code text={file.text} language={language} reveal={marks.reveal} onEdit={(text) => (draft.current = text)} />
          {complaint && <pre role="alert">{complaint}</pre>}
        </>
      ) : (
        <>
          {children}
          <Code text={file.text} language={language} {...marks} />
        </>
      )}
    </Pane>
  );
}
