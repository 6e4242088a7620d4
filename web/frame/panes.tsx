// Panes in columns, which the keys of the top row show and hide.
import type { Signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useActions } from "./actions";
import { tr } from "./messages";
import { toggle } from "./url";

export interface PaneChoice {
  id: string;
  title: string;
  column: number;
  isLarge?: boolean; // choosing it puts away the other large ones, unless Shift is held
  content: () => ComponentChildren; // a Pane
}

interface PanesProps {
  panes: PaneChoice[];
  shown: Signal<string[]>; // ids, usually from urlList()
}

const keyOf = (index: number) => "1234567890=".charAt(index);

export function PaneButtons({ panes, shown }: PanesProps) {
  const choose = (pane: PaneChoice, keepsOthers = false) => {
    const rivals = panes.filter((other) => other.isLarge && other !== pane).map((other) => other.id);
    if (pane.isLarge && !keepsOthers && !shown.value.includes(pane.id)) {
      shown.value = shown.value.filter((id) => !rivals.includes(id));
    }
    toggle(shown, pane.id);
  };
  useActions(
    panes.map((pane, index) => ({
      key: keyOf(index),
      label: tr("Show or hide: {}", pane.title),
      run: () => choose(pane),
    })),
  );
  return (
    <nav class="group">
      {panes.map((pane, index) => (
        <button aria-pressed={shown.value.includes(pane.id)} onClick={(event) => choose(pane, event.shiftKey)}>
          <small aria-hidden>{keyOf(index)}</small> {pane.title}
        </button>
      ))}
    </nav>
  );
}

/** `widths` gives each column's share of the window. */
export function Panes({ panes, shown, widths }: PanesProps & { widths: number[] }) {
  return (
    <div class="columns">
      {widths.map((width, column) => {
        const inColumn = panes.filter((pane) => pane.column === column && shown.value.includes(pane.id));
        return (
          <div class="column" hidden={inColumn.length === 0} style={{ flexGrow: width }}>
            {inColumn.map((pane) => (
              <pane.content key={pane.id} />
            ))}
          </div>
        );
      })}
    </div>
  );
}

interface PaneProps {
  name: string; // its class is "pane NAME", for styles and tests
  title: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Pane({ name, title, tools, children }: PaneProps) {
  return (
    <section class={`pane ${name}`} aria-label={title}>
      <header>
        <h2>{title}</h2>
        {tools}
      </header>
      <div class="body">{children}</div>
    </section>
  );
}

/** A ref whose element is scrolled into sight whenever `reason` changes. */
export function useInSight<Target extends Element>(reason: unknown) {
  const element = useRef<Target>(null);
  useLayoutEffect(() => void element.current?.scrollIntoView({ block: "nearest" }), [reason]);
  return element;
}
