import type { Paging, Region, Walk } from "../../program.generated";
import { ActionButton } from "../../frame/actions";
import { isExported } from "../../frame/api";
import { BitFields } from "../../frame/bits";
import { Diagram } from "../../frame/diagram";
import { classes, count, hex, size } from "../../frame/format";
import { tr } from "../../frame/messages";
import { Pane } from "../../frame/panes";
import { datum, datumAddress, usePane } from "./focus";

const PAGE = 4096;
const FRAME_MASK = 0x000f_ffff_ffff_f000n;
const ENTRY_BITS = { P: 0n, W: 1n, U: 2n, A: 5n, D: 6n, NX: 63n };
const TLB_NAMES: Record<string, string> = { itlb: "iTLB", dtlb: "dTLB", l2tlb: "L2 TLB" };

const pageStates = (): Record<string, { name: string; label: string }> => ({
  ".": { name: "absent", label: tr("not in RAM") },
  o: { name: "own", label: tr("its own") },
  f: { name: "file", label: tr("a file's, shared") },
  u: { name: "unwritten", label: tr("shared until written") },
  c: { name: "copied", label: tr("copied on write") },
  s: { name: "shared", label: tr("shared memory") },
  w: { name: "swapped", label: tr("in swap") },
});

const isPresent = (entry?: string) => (BigInt(entry ?? 0) & 1n) === 1n;

function conclude({ address, levels, state, sharers, tlbs }: Walk): string[] {
  const entry = levels[3]?.entry;
  if (!state)
    return [tr("No region holds this address, so using it is a segmentation fault, unless the stack can grow to it.")];
  if (state === "w") return [tr("The page is in swap. Using it is a page fault, and the kernel reads it back.")];
  if (!entry || !isPresent(entry))
    return [tr("The page is not in RAM. Using it is a page fault, and the kernel finds it a frame.")];
  const physical = (BigInt(entry) & FRAME_MASK) + (BigInt(address) % BigInt(PAGE));
  return [
    tlbs.some((tlb) => tlb.hit)
      ? tr("A TLB has the answer, so the tables are not read.")
      : tr("No TLB has the answer, so the hardware reads all four tables."),
    tr("The physical address is {}.", hex(physical)),
    sharers.length > 0 ? tr("Its frame is also mapped by process {}.", sharers.join(", ")) : "",
    state === "u" ? tr("A write will fault, and the kernel will copy the page.") : "",
  ];
}

function Tables({ walk }: { walk: Walk }) {
  const page = walk.levels[3]?.entry;
  return (
    <Diagram class="tables">
      <code class="root">
        CR3 <i class="dot" data-arrow="0" />
      </code>
      {walk.levels.map(({ table, index, entry }, level) => (
        <div class="table">
          <small data-anchor={level}>{tr("Level {0}, at {1}", level + 1, table)}</small>
          <code class={`tint-${level}`} title={entry}>
            <small>[{index}]</small> {isPresent(entry) ? hex(BigInt(entry) & FRAME_MASK) : tr("absent")}
            {isPresent(entry) && <i class="dot" data-arrow={level + 1} />}
          </code>
        </div>
      ))}
      {page && isPresent(page) && (
        <div class="table page">
          <small data-anchor="4">{tr("Frame {}", hex((BigInt(page) & FRAME_MASK) / BigInt(PAGE)))}</small>
          <code title={tr("Present, writable, user, accessed, dirty, no execute")}>
            {Object.entries(ENTRY_BITS).map(([name, bit]) =>
              (BigInt(page) >> bit) & 1n ? <b>{name}</b> : <s>{name}</s>,
            )}
          </code>
        </div>
      )}
    </Diagram>
  );
}

function Translation({ paging: { walk, name, is_chosen } }: { paging: Paging }) {
  const address = BigInt(walk.address);
  const indexes = [0, 1, 2, 3].map((level) => ({
    name: tr("level {}", level + 1),
    bits: 9,
    tint: level,
    note: String((address >> BigInt(39 - 9 * level)) % 512n),
  }));
  const subject = name ? `${walk.address} (${name})` : walk.address;
  return (
    <div class="translation">
      <h3>{is_chosen ? tr("Translating {}", subject) : tr("Translating the next access, {}", subject)}</h3>
      <div class="side-by-side">
        <BitFields value={address} fields={[...indexes, { name: tr("offset"), bits: 12, tint: 5 }]} />
        <table class="tlbs">
          {walk.tlbs.map(({ level, set, tag, hit }, index) => (
            <tr title={tr("tag {}", tag)}>
              <td>{TLB_NAMES[level]}</td>
              <td class="faint">{tr("set {}", set)}</td>
              <td>
                {index > 0 && walk.tlbs[0]?.hit ? (
                  <span class="faint">{tr("not asked")}</span>
                ) : hit ? (
                  <span class="good">{tr("hit")}</span>
                ) : (
                  <b class="bad">{tr("miss")}</b>
                )}
              </td>
            </tr>
          ))}
        </table>
      </div>
      <Tables walk={walk} />
      <p class="story">{conclude(walk).join(" ")}</p>
    </div>
  );
}

function RegionRow({ region, address }: { region: Region; address: number }) {
  const start = Number(region.start);
  const cellSize = region.pages_per_cell * PAGE;
  const holds = address >= start && address < start + region.pages * PAGE;
  const states = pageStates();
  return (
    <tr class={classes(holds && "holds")}>
      <td class="mono">{region.start}</td>
      <td class="mono">{region.rights}</td>
      <td class="number" title={tr("{0} of {1} pages are in RAM", count(region.resident), count(region.pages))}>
        {size(region.pages * PAGE)}
      </td>
      <td class="region-name">{region.name}</td>
      <td class="pages">
        {[...region.cells].map((state, index) => (
          <i
            class={classes(
              states[state]?.name,
              holds && index === Math.floor((address - start) / cellSize) && "chosen",
            )}
            title={`${hex(start + index * cellSize)} ${states[state]?.label}`}
            onClick={() => (datum.value = `${hex(start + index * cellSize)}:1`)}
          />
        ))}
      </td>
    </tr>
  );
}

export function PagingPane() {
  const paging = usePane<Paging>("paging", { address: datumAddress.value });
  const tools = paging?.is_chosen && !isExported && (
    <ActionButton action={{ key: "f", label: tr("Follow the next access"), run: () => (datum.value = "") }} />
  );
  return (
    <Pane name="paging" title={tr("Virtual memory")} tools={tools}>
      {paging && (
        <>
          <Translation paging={paging} />
          <div class="address-space">
            <h3>{tr("The address space, highest first")}</h3>
            <small class="legend pages">
              {Object.values(pageStates()).map(({ name, label }) => (
                <span>
                  <i class={name} /> {label}
                </span>
              ))}
            </small>
            <table>
              {paging.regions.map((region) => (
                <RegionRow region={region} address={Number(paging.walk.address)} />
              ))}
            </table>
            {paging.regions_left_out > 0 && (
              <small>{tr("{} regions in the middle are left out.", count(paging.regions_left_out))}</small>
            )}
          </div>
        </>
      )}
    </Pane>
  );
}
