// Each relocation, worked through: its formula, its numbers, and the bytes before and after.
import { classes, count, hex } from "../../frame/format";
import { tr } from "../../frame/messages";
import { Pane } from "../../frame/panes";
import type { Patch } from "../../link.generated";
import { chosenPart, chosenPatch, holds, partsOf, useLink } from "./state";

const MOST_PATCHES = 200;

function signed(bits: string): string {
  const value = BigInt.asIntN(64, BigInt(bits));
  return value < 0n ? `-${hex(-value)}` : hex(value);
}

function Bytes({ bytes, before }: { bytes: string; before?: string }) {
  const old = before?.split(" ");
  return (
    <span class="bytes">
      {bytes.split(" ").map((byte, index) => (
        <code class={classes(old && old[index] !== byte && "changed")}>{byte}</code>
      ))}
    </span>
  );
}

function Worked({ patch }: { patch: Patch }) {
  const isChosen = chosenPatch.value === patch.address;
  return (
    <li class={classes(isChosen && "current")} onClick={() => (chosenPatch.value = isChosen ? "" : patch.address)}>
      <div>
        <b>{patch.symbol}</b> <code>{patch.type}</code>{" "}
        <small>
          {patch.file} {patch.within || `${patch.section}+${hex(patch.offset)}`}
        </small>
      </div>
      <small>{patch.method}</small>
      {patch.formula && (
        <code class="formula">
          {patch.formula} = {patch.numbers} = <b>{signed(patch.value)}</b>
        </code>
      )}
      {patch.before && (
        <div>
          <code class="faint">{patch.address}:</code> <Bytes bytes={patch.before} /> →{" "}
          <Bytes bytes={patch.after} before={patch.before} />
        </div>
      )}
    </li>
  );
}

export function RelocationsPane() {
  const link = useLink();
  const part = link.segments
    .flatMap(({ sections }) => sections.flatMap(partsOf))
    .find(({ address }) => address === chosenPart.value);
  const patches = part ? link.relocations.filter((patch) => holds(part, patch.address)) : link.relocations;
  const filter = part && (
    <button aria-pressed onClick={() => (chosenPart.value = "")}>
      {part.file} {part.section} ✕
    </button>
  );
  return (
    <Pane name="relocations" title={tr("Relocations")} tools={filter}>
      <p class="faint">
        {tr("S is the symbol's address, A the addend, P the place patched, L a PLT entry and G a GOT slot.")}
      </p>
      <ol>
        {patches.slice(0, MOST_PATCHES).map((patch) => (
          <Worked patch={patch} />
        ))}
      </ol>
      {patches.length === 0 && <p>{tr("There is none to show here.")}</p>}
      {patches.length > MOST_PATCHES && (
        <p>{tr("Not shown: {}. Click an input section for its own.", count(patches.length - MOST_PATCHES))}</p>
      )}
      {link.folded_relocations > 0 && (
        <p class="faint">{tr("Folded: {} in system files and unwind tables.", count(link.folded_relocations))}</p>
      )}
    </Pane>
  );
}
