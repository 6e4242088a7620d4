import { useEffect, useState } from "preact/hooks";
import type { Access, AccessPart, ArrayMap, CacheLevel, Caches, LookUp } from "../../program.generated";
import { useActions } from "../../frame/actions";
import { isExported } from "../../frame/api";
import { BitFields } from "../../frame/bits";
import { classes, count, hex, percent, size } from "../../frame/format";
import { tr, trPlural } from "../../frame/messages";
import { Pane } from "../../frame/panes";
import { datum, datumAddress, focus, goTo, run, usePane } from "./focus";
import { MovePair } from "./timeline";

export const levelName = (level: string) => level.replace("l", "L");

// An access that spans lines counts once, and as a miss if any of them misses.
const partHits = (part: AccessPart) => part.look_ups[0]?.hit ?? false;
const hits = (access: Access) => access.parts.length > 0 && access.parts.every(partHits);

function Outcome({ isHit }: { isHit: boolean }) {
  return isHit ? <span class="good">{tr("hit")}</span> : <b class="bad">{tr("miss")}</b>;
}

function tell({ level, set, tag, hit, way, ways }: LookUp): string {
  const name = levelName(level);
  const victim = way === undefined ? undefined : ways[way];
  if (hit) return tr("Hit: set {1} of {0} holds tag {2}.", name, set, tag);
  if (victim === undefined) return tr("Miss: set {1} of {0} lacks tag {2}.", name, set, tag);
  if (!victim.tag) return tr("Miss: set {1} of {0} lacks tag {2}. The line goes into an empty way.", name, set, tag);
  return victim.dirty
    ? tr("Miss: set {1} of {0} lacks tag {2}. It evicts {3}, which is written back.", name, set, tag, victim.tag)
    : tr("Miss: set {1} of {0} lacks tag {2}. It evicts {3}.", name, set, tag, victim.tag);
}

function Split({ part, level, lookUp }: { part: AccessPart; level: CacheLevel; lookUp: LookUp }) {
  const [setBits, offsetBits] = [Math.log2(level.sets), Math.log2(level.line)];
  if (!Number.isInteger(setBits)) return <p>{tr("The set is the line's number modulo {}.", level.sets)}</p>;
  const address = BigInt(part.physical);
  const fields = [
    { name: tr("tag"), bits: Math.max(address.toString(2).length - setBits - offsetBits, 4), tint: 3 },
    { name: tr("set"), bits: setBits, tint: 1, note: String(lookUp.set) },
    { name: tr("offset"), bits: offsetBits, tint: 2, note: String(address % BigInt(level.line)) },
  ];
  return <BitFields value={address} fields={fields} />;
}

function Sets({ lookUp, level }: { lookUp: LookUp; level: CacheLevel }) {
  const tellAge = (age: number) =>
    level.is_lru
      ? tr("Number {} in order of use, latest first", age)
      : tr("Number {} in order of arrival, latest first", age);
  const outcome = (way: number) => way === lookUp.way && (lookUp.hit ? "hit" : "miss");
  return (
    <>
      <div class="sets" title={tr("Each column is a set. Dark lines are dirty.")}>
        {lookUp.sets.map((ways, index) => {
          const isLit = lookUp.first_set + index === lookUp.set;
          return (
            <div class={classes(isLit && "lit")}>
              {[...ways].map((state, way) => (
                <i class={classes(state === "c" && "clean", state === "d" && "dirty", isLit && outcome(way))} />
              ))}
            </div>
          );
        })}
      </div>
      <div class="lit-set">
        <small>{tr("Set {}", lookUp.set)}</small>
        <div class="ways">
          {lookUp.ways.map((line, way) => (
            <div class={classes(outcome(way))} title={line.tag ? tellAge(line.age) : undefined}>
              <code>{line.tag || "–"}</code>
              <small>
                {outcome(way)
                  ? lookUp.hit
                    ? tr("hit")
                    : line.tag
                      ? tr("victim")
                      : tr("filled")
                  : line.dirty && tr("dirty")}
              </small>
            </div>
          ))}
        </div>
      </div>
      {lookUp.ways.length < level.ways && <small>{tr("Only the first {} ways are drawn.", lookUp.ways.length)}</small>}
    </>
  );
}

function LookUps({ part, levels }: { part: AccessPart; levels: CacheLevel[] }) {
  const [wanted, setWanted] = useState(0);
  const index = Math.min(wanted, part.look_ups.length - 1);
  const [lookUp, level] = [part.look_ups[index], levels[index]];
  useActions([
    {
      key: "l",
      label: tr("Look into the next level of cache"),
      run: () => setWanted((index + 1) % part.look_ups.length),
    },
  ]);
  if (!lookUp || !level) return null;
  return (
    <>
      <Split part={part} level={level} lookUp={lookUp} />
      {part.look_ups.map((each, position) => (
        <button class={classes("link story", position === index && "shown")} onClick={() => setWanted(position)}>
          {tell(each)}
        </button>
      ))}
      <h3>
        {tr(
          "{0}: {1} sets, {2}-way, with {3}-byte lines",
          levelName(level.level),
          count(level.sets),
          level.ways,
          level.line,
        )}
      </h3>
      <Sets lookUp={lookUp} level={level} />
    </>
  );
}

function Parts({ access, levels }: { access: Access; levels: CacheLevel[] }) {
  const { parts } = access;
  const name = access.name ? `${access.address} (${access.name})` : access.address;
  const [picked, pick] = useState<AccessPart>();
  const part = parts.find((each) => each === picked) ?? parts.find((each) => !partHits(each)) ?? parts[0];
  const pickNext = () => part && pick(parts[(parts.indexOf(part) + 1) % parts.length]);
  useActions([{ key: "L", label: tr("Look at the access's other line"), run: pickNext, disabled: parts.length < 2 }]);
  if (!part) return <p class="look-up">{tr("The access to {} faults, so it reaches no cache.", access.address)}</p>;
  return (
    <div class="look-up">
      <h3>{tr("{0} is at physical address {1}", name, parts[0]?.physical ?? "")}</h3>
      {parts.length > 1 && (
        <div class="parts">
          <small>{tr("It spans {} lines, and counts as one miss if any of them misses.", parts.length)}</small>
          {parts.map((each) => (
            <button aria-pressed={each === part} onClick={() => pick(each)}>
              {trPlural("{0} byte at {1}", "{0} bytes at {1}", each.size, each.size, each.physical)}{" "}
              <Outcome isHit={partHits(each)} />
            </button>
          ))}
        </div>
      )}
      <LookUps part={part} levels={levels} />
    </div>
  );
}

function Accesses({ caches }: { caches: Caches }) {
  const { accesses } = caches;
  const [picked, pick] = useState<Access>();
  const chosen =
    accesses.find((access) => access === picked) ??
    accesses.find((access) => access.parts.length === 0) ??
    accesses.find((access) => !hits(access)) ??
    accesses[0];
  const pickNext = () => chosen && pick(accesses[(accesses.indexOf(chosen) + 1) % accesses.length]);
  useActions([{ key: "j", label: tr("Look at the next access"), run: pickNext }]);
  const kinds = { read: tr("read"), write: tr("write"), modify: tr("modify") };
  if (!chosen) return <p class="empty">{tr("This thread makes no access next.")}</p>;
  return (
    <div class="side-by-side">
      <div class="accesses">
        <h3>{tr("The next accesses")}</h3>
        {accesses.map((access) => (
          <button aria-pressed={access === chosen} title={access.address} onClick={() => pick(access)}>
            <small>{kinds[access.kind]}</small>
            <code title={access.name}>{access.name || access.address}</code>
            {access.parts.length > 0 ? <Outcome isHit={hits(access)} /> : <b class="bad">{tr("fault")}</b>}
          </button>
        ))}
      </div>
      <Parts access={chosen} levels={caches.levels} />
    </div>
  );
}

// Each point is the rate over a few samples, which smooths it.
function MissRate() {
  const samples = run.value?.samples ?? [];
  const [first = 0, last = 1] = [samples[0]?.at, samples.at(-1)?.at];
  const x = (moment: number) => (100 * (moment - first)) / Math.max(last - first, 1);
  const rates = samples.map((sample, index) => {
    const earlier = samples[Math.max(index - 2, 0)] ?? sample;
    const later = samples[Math.min(index + 2, samples.length - 1)] ?? sample;
    return {
      moment: sample.at,
      rate: (later.misses - earlier.misses) / Math.max(later.accesses - earlier.accesses, 1),
    };
  });
  const top = Math.max(Math.ceil(20 * Math.max(...rates.map(({ rate }) => rate))) / 20, 0.05);
  const seek = ({ currentTarget, clientX }: MouseEvent) => {
    const box = (currentTarget as Element).getBoundingClientRect();
    goTo(Math.round(first + ((clientX - box.left) / box.width) * (last - first)));
  };
  const now = x(focus.value?.at ?? 0);
  return (
    <div class="miss-rate">
      <h3>{tr("L1d miss rate over the run, from 0 to {}%", Math.round(100 * top))}</h3>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" onClick={seek}>
        <polygon
          points={`0,100 ${rates.map(({ moment, rate }) => `${x(moment)},${100 - (100 * rate) / top}`).join(" ")} 100,100`}
        />
        <line x1={now} x2={now} y2="100" />
      </svg>
    </div>
  );
}

function Totals({ levels }: { levels: CacheLevel[] }) {
  return (
    <table class="totals">
      <tr>
        {[tr("So far"), tr("size"), tr("accesses"), tr("misses"), tr("rate")].map((heading) => (
          <th>{heading}</th>
        ))}
      </tr>
      {levels.map(({ level, sets, ways, line, accesses, misses }) => (
        <tr>
          {[levelName(level), size(sets * ways * line), count(accesses), count(misses), percent(misses, accesses)].map(
            (cell) => (
              <td>{cell}</td>
            ),
          )}
        </tr>
      ))}
    </table>
  );
}

function ArrayGrid() {
  const [progress, setProgress] = useState(0);
  const array = usePane<ArrayMap | null>("array", { address: datumAddress.value }, progress);
  useEffect(() => void (array && !array.is_complete && setProgress(progress + 1)), [array]);
  const choose = (address?: string) => {
    const choice = array?.choices.find((candidate) => candidate.address === address);
    if (choice) datum.value = `${choice.address}:${choice.size}`;
  };
  const chooseNext = () => {
    const addresses = array?.choices.map(({ address }) => address) ?? [];
    choose(addresses[(addresses.indexOf(array?.address ?? "") + 1) % addresses.length]);
  };
  useActions([{ key: "A", label: tr("Colour the next array"), run: chooseNext, disabled: isExported }]);
  if (!array) return null;

  const columns = array.rows[0]?.length ?? 1;
  const drawn = array.rows.join("").length;
  const chooseCell = (row: number, column: number) =>
    (datum.value = `${hex(Number(array.address) + (row * array.row_length + column) * array.element_size)}:${array.element_size}`);
  return (
    <div class="array-map" aria-busy={!array.is_complete}>
      <h3>
        <select
          aria-label={tr("The array")}
          value={array.address}
          disabled={isExported}
          onChange={({ currentTarget }) => {
            choose(currentTarget.value);
            currentTarget.blur();
          }}
        >
          {array.choices.map(({ name, address }) => (
            <option value={address}>{name}</option>
          ))}
        </select>{" "}
        {tr("{0} misses in {1} accesses", count(array.misses), count(array.accesses))}
      </h3>
      <div class="cells" style={{ "--cell": `${Math.min(18 / Math.max(columns, array.rows.length), 1.2)}rem` }}>
        {array.rows.map((cells, row) => (
          <div>
            {[...cells].map((shade, column) => (
              <i
                class={shade === "." ? undefined : `shade-${shade}`}
                style={{ "--misses": `${(Number(shade) * 100) / 9}%` }}
                onClick={() => chooseCell(row, column)}
              />
            ))}
          </div>
        ))}
      </div>
      <small class="legend">
        <i class="shade-0" style={{ "--misses": "0%" }} /> {tr("always hit")}{" "}
        <i class="shade-9" style={{ "--misses": "100%" }} /> {tr("always missed")}
        {drawn < array.elements && <span> · {tr("the first {0} × {1}", array.rows.length, columns)}</span>}
      </small>
    </div>
  );
}

export function CachesPane() {
  const caches = usePane<Caches>("caches");
  const tools = !isExported && (
    <MovePair
      kind="miss"
      name={tr("Miss")}
      keys={["M", "m"]}
      labels={[tr("Go back to the last miss"), tr("Run to the next miss")]}
    />
  );
  return (
    <Pane name="caches" title={tr("Caches")} tools={tools}>
      {caches?.levels.length === 0 && <p class="empty">{tr("This machine has no data caches.")}</p>}
      {caches && caches.levels.length > 0 && (
        <>
          <Accesses caches={caches} />
          <div class="side-by-side">
            <ArrayGrid />
            <div class="spacer">
              {caches.levels[0]?.level === "l1d" && <MissRate />}
              <Totals levels={caches.levels} />
              <small>{tr("This model has no prefetcher, and the kernel's own accesses do not pass through it.")}</small>
            </div>
          </div>
        </>
      )}
    </Pane>
  );
}
