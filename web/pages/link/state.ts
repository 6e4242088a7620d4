// What the person has chosen to look at, and the link itself.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { urlNumber, urlText } from "../../frame/url";
import type { Explanation, Part, Section } from "../../link.generated";

export const chosenStep = urlNumber("step");
export const chosenSymbol = urlText("why");
export const chosenPart = urlText("part"); // the address of an input section
export const chosenPatch = urlText("relocation"); // the address of its bytes
export const unfolding = urlText("unfold");

export const LinkContext = createContext<Explanation | null>(null);

export function useLink(): Explanation {
  const link = useContext(LinkContext);
  if (!link) throw new Error("a pane is drawn outside the page");
  return link;
}

export function holds(range: { address: string; size: number }, address: string | bigint): boolean {
  const offset = BigInt(address) - BigInt(range.address);
  return offset >= 0n && offset < BigInt(range.size);
}

/** A C++ file has a section for each inline function, so neighbours from one file count as one part. */
export function partsOf(section: Section): Part[] {
  const parts: Part[] = [];
  for (const part of section.parts) {
    const last = parts.at(-1);
    if (last?.file !== part.file || last.folded > 0 !== part.folded > 0) {
      parts.push({ ...part });
      continue;
    }
    last.section = `${section.name}…`;
    last.size = Number(BigInt(part.address) - BigInt(last.address)) + part.size;
  }
  return parts;
}
