// cutaway heap view: the heap after each request, for one allocator or two.
import { type ComponentChild, h } from "preact";
import { ActionButton } from "../../frame/actions";
import { ask, isExported, report, useAnswer } from "../../frame/api";
import { download } from "../../frame/download";
import { classes, count, percent } from "../../frame/format";
import { tr } from "../../frame/messages";
import { Pane } from "../../frame/panes";
import { Shell, start } from "../../frame/shell";
import { Stepper } from "../../frame/stepper";
import { urlNumber } from "../../frame/url";
import "./heap.css";

interface Allocator {
  name: string;
  verdict: string;
  utilisation: number;
  cycles: number;
  fault_step: number | null;
  fault: string;
}

interface Overview {
  sides: Allocator[];
  last: number;
  peak_step: number;
  deepest_zoom: number;
  key: string;
}

interface Heap {
  svg: string;
  heap: number;
  payload: number;
  overhead: number;
  free: number;
}

interface Moment {
  step: number;
  sides: Heap[];
  requests: { step: number; text: string }[];
}

const step = urlNumber("step", 1);
const zoom = urlNumber("zoom");

const SHAPES = ["svg", "g", "path", "text"];

function buildShape(element: Element): ComponentChild {
  if (!SHAPES.includes(element.tagName)) return null;
  const attributes = Object.fromEntries([...element.attributes].map(({ name, value }) => [name, value]));
  const content = element.tagName === "text" ? element.textContent : [...element.children].map(buildShape);
  return h(element.tagName, attributes, content);
}

// Cutaway draws these itself, the same for a page as for a file. Only their shapes and plain text are taken.
function Drawing({ svg, name }: { svg: string; name: string }) {
  return <div class={name}>{buildShape(new DOMParser().parseFromString(svg, "image/svg+xml").documentElement)}</div>;
}

function Requests({ moment }: { moment: Moment }) {
  return (
    <Pane name="requests" title={tr("Requests")}>
      {moment.requests.map((request) => (
        <button
          key={request.step}
          class={classes(request.step === moment.step && "done-last", request.step > moment.step && "faint")}
          aria-current={request.step === moment.step}
          onClick={() => (step.value = request.step)}
        >
          <small>{request.step}</small> {request.text}
        </button>
      ))}
    </Pane>
  );
}

function Verdict({ allocator, requests }: { allocator: Allocator; requests: number }) {
  const faultStep = allocator.fault_step;
  if (allocator.verdict === "ok") {
    const cycles = count(Math.round(allocator.cycles / Math.max(requests, 1)));
    return (
      <span>{tr("Whole trace: {0} utilisation, {1} cycles a request", percent(allocator.utilisation, 1), cycles)}</span>
    );
  }
  if (faultStep === null) return <span class="bad">{allocator.verdict}</span>;
  return (
    <button class="bad" onClick={() => (step.value = faultStep)}>
      {tr("{0} at request {1}", allocator.verdict, count(faultStep))}
    </button>
  );
}

function Shares({ heap }: { heap: Heap }) {
  const parts: [string, number][] = [
    [tr("Payload"), heap.payload],
    [tr("Overhead"), heap.overhead],
    [tr("Free"), heap.free],
  ];
  return (
    <p class="shares">
      <span>
        {tr("Heap")} <b>{count(heap.heap)}</b>
      </span>
      {parts.map(([name, bytes]) => (
        <span key={name}>
          {name} <b>{count(bytes)}</b> <span class="faint">{percent(bytes, heap.heap)}</span>
        </span>
      ))}
    </p>
  );
}

async function savePicture() {
  const svg = await ask<string>("file", { step: step.value, zoom: zoom.value });
  download(`heap-${step.value}.svg`, svg, "image/svg+xml");
}

function Tools({ overview }: { overview: Overview }) {
  const isDeepest = zoom.value >= overview.deepest_zoom;
  return (
    <>
      <ActionButton action={{ key: "p", label: tr("Go to the peak"), run: () => (step.value = overview.peak_step) }} />
      {!isExported && (
        <>
          <div class="group">
            <ActionButton action={{ key: "z", label: tr("Zoom in"), run: () => zoom.value++, disabled: isDeepest }} />
            <ActionButton
              action={{ key: "x", label: tr("Zoom out"), run: () => zoom.value--, disabled: zoom.value === 0 }}
            />
          </div>
          <ActionButton action={{ key: "s", label: tr("Save as SVG"), run: () => void savePicture().catch(report) }} />
        </>
      )}
    </>
  );
}

function HeapPage() {
  const overview = useAnswer<Overview>("overview");
  const question = overview && { step: Math.min(step.value, overview.last), zoom: isExported ? 0 : zoom.value };
  const moment = useAnswer<Moment>("step", question ?? null);
  if (!overview || !moment) return <Shell>{null}</Shell>;

  const label = tr("After request {0} of {1}", count(moment.step), count(overview.last));
  return (
    <Shell
      tools={<Tools overview={overview} />}
      footer={<Stepper position={step} last={overview.last} label={label} />}
    >
      <div class="columns">
        <div class="column narrow">
          <Requests moment={moment} />
        </div>
        {overview.sides.map((allocator, side) => {
          const heap = moment.sides[side];
          const showsFault = allocator.fault !== "" && moment.step >= (allocator.fault_step ?? overview.last);
          return (
            <div class="column" key={side}>
              <Pane
                name="heap"
                title={allocator.name}
                tools={<Verdict allocator={allocator} requests={overview.last} />}
              >
                {heap && <Shares heap={heap} />}
                {showsFault && <pre class="fault">{allocator.fault}</pre>}
                {heap && <Drawing name="picture" svg={heap.svg} />}
                <Drawing name="key" svg={overview.key} />
              </Pane>
            </div>
          );
        })}
      </div>
    </Shell>
  );
}

start(HeapPage);
