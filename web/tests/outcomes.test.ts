import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import type { Page } from "playwright-core";
import type { Graph } from "../program.generated";
import { excerpts } from "../pages/program/excerpts";
import { binary, click, open, openExported, press, screenshot, temporaryFolder, textOf } from "./harness";
import { line, printed, waitForEnding } from "./visitor";

const vertices = (page: Page, which = "") => page.locator(`.vertex${which} text`).allTextContents();

async function openOutcomes(t: TestContext, ...words: string[]): Promise<Page> {
  const page = await open(t, "view", "--show", "source,output,outcomes", ...words);
  await page.setViewportSize({ width: 1280, height: 720 });
  return page;
}

/** Whether the graph that the page is given has a path from one vertex to another. */
async function isOrdered(page: Page, earlier: string, later: string): Promise<boolean> {
  const graph: Graph = await page.evaluate(async () => {
    const headers = { "Content-Type": "application/json" };
    return (await fetch(`api/process-graph${location.search}`, { method: "POST", headers, body: "{}" })).json();
  });
  const indexOf = (text: string) => graph.vertices.findIndex((vertex) => vertex.text === text);
  assert.ok(indexOf(earlier) >= 0 && indexOf(later) >= 0);
  const reached = new Set([indexOf(later)]);
  for (const index of reached) graph.vertices[index]?.causes.forEach((cause) => reached.add(cause));
  return reached.has(indexOf(earlier));
}

test("each outcome of a fork tree can be picked and stepped through", async (t) => {
  const page = await open(t, "view", "examples/fork_tree.c");
  await waitForEnding(page, "Exits");
  await press(page, "0", "E");
  await page.getByText("4 possible outputs").waitFor();
  assert.equal((await vertices(page, ".fork")).length, 2);

  for (const outcome of await page.locator(".outcome").all()) {
    const wanted: string = JSON.parse(await textOf(outcome, "code"));
    await click(outcome);
    await waitForEnding(page, "Exits");
    await press(page, "End");
    assert.equal(await printed(page), wanted.trim().replaceAll("\n", " "));
  }
  await click(page.locator(".vertex.print").nth(1));
  assert.equal((await vertices(page, ".print:not(.future)")).length, 1);
  await press(page, "h");
  assert.equal((await vertices(page, ".print:not(.future)")).length, 2);
  await screenshot(page, "outcomes-forks");
});

test("a race is listed, and its schedule leads to the hang", async (t) => {
  const page = await open(t, "view", "--show", "source,output,outcomes", "examples/job_race.c");
  await waitForEnding(page, "Exits");
  await click(page.getByRole("button", { name: "Find every outcome" }));
  await page.getByText("the handler of SIGCHLD reads 'job'").waitFor();
  await press(page, "J");
  await waitForEnding(page, "Blocked for good");
  assert.match(
    await textOf(page, ".outcome[aria-pressed=true]"),
    /the child exits before the parent reaches .*line 27/,
  );
  await press(page, "End");
  assert.equal(await line(page), 35);
  assert.equal(await page.locator(".edge.signal").count(), 1);
  await screenshot(page, "outcomes-race");
});

test("an update that one instruction loses is among the outputs", async (t) => {
  const page = await open(t, "view", "--show", "source,outcomes", "-O2", "web/tests/guests/one_instruction_race.c");
  await waitForEnding(page, "Exits");
  await click(page.getByRole("button", { name: "Find every outcome" }));
  assert.equal(await page.getByText("possible output").innerText(), "2 possible outputs");
});

test("--schedule opens that run, in an exported page too", async (t) => {
  const found = execFileSync(binary, ["explore", "--json", "-", "--stdout", "terminal", "examples/fork_tree.c"]);
  const { schedule, stdout } = JSON.parse(found.toString()).outputs.at(-1);
  const words = ["--schedule", schedule, "--show", "output,outcomes", "examples/fork_tree.c"];
  const page = await openExported(t, "view", ...words);
  assert.equal((await vertices(page, ".print")).map((text) => JSON.parse(text)).join(""), stdout);
});

test("the graph has the order that each kind of synchronisation gives, and no other", async (t) => {
  const program = join(temporaryFolder(t), "orders");
  execFileSync("gcc", ["-g", "-pthread", "-o", program, "web/tests/guests/orders.c"]);
  const withThreads = ["mutex", "spin", "rwlock", "semaphore", "barrier", "condition"];
  const withChannels = ["pipe", "full-pipe", "end-of-file", "socket", "shutdown", "connect", "queue"];
  for (const part of [...withThreads, ...withChannels, "shared-semaphore", "signal", "sigwait", "nothing"]) {
    await t.test(part, async (t) => {
      const page = await openOutcomes(t, program, part);
      await waitForEnding(page, "Exits");
      assert.equal(await isOrdered(page, '"1"', '"2"'), part !== "nothing");
      assert.ok(await isOrdered(page, '"2"', '"3"'));
      assert.match(await textOf(page, ".graph-caption"), /only a search tells/);
      await screenshot(page, `outcomes-${part}`);
    });
  }
});

test("a race has its two accesses on the timeline, and there is a way back", async (t) => {
  const page = await openOutcomes(t, "--cflags=-DROUNDS=2", "web/tests/guests/two_counters.c");
  await waitForEnding(page, "Exits");
  assert.deepEqual(await vertices(page, ".wait"), ["joins 11", "joins 12"]);
  const ordinary = await textOf(page, ".position");
  await press(page, "E");
  await click(page.locator(".outcome").filter({ hasText: "'cnt'" }).first());
  await page.locator(".finding[role=alert]").filter({ hasText: "This access comes first" }).waitFor();
  assert.equal(await page.locator(".mark.finding").count(), 2);
  assert.equal(await line(page), 6);
  await screenshot(page, "outcomes-first-access");
  const firstThread = await page.getByLabel("The thread to follow").inputValue();
  await press(page, "!");
  assert.equal(await line(page), 6);
  assert.notEqual(await page.getByLabel("The thread to follow").inputValue(), firstThread);

  await click(page.getByRole("button", { name: "Back to the ordinary run" }));
  await page.locator(".followed").waitFor({ state: "detached" });
  await waitForEnding(page, "Exits");
  assert.equal(await textOf(page, ".position"), ordinary);
  assert.equal(await page.locator(".mark.finding, .outcome[aria-pressed=true]").count(), 0);
});

test("the search and its outcomes get what was typed", async (t) => {
  const page = await openOutcomes(t, "web/tests/guests/typed_forks.c");
  await waitForEnding(page, "Waiting for input");
  await press(page, "E");
  await page.getByText("1 possible output").waitFor();
  assert.match(await textOf(page, ".outcome-list"), /is waiting for input/);

  await page.locator(".keyboard input").fill("2");
  await page.locator(".keyboard input").press("Enter");
  await waitForEnding(page, "Exits");
  await click(page.getByRole("button", { name: "Find every outcome" }));
  await page.getByText("2 possible outputs").waitFor();
  assert.match(await textOf(page, ".outcome-list"), /the typed input "2\\n"/);
  await click(page.locator(".outcome").first());
  await waitForEnding(page, "Exits");
  await press(page, "End");
  assert.match(await printed(page), /child 0 child 1 done 2/);
  await screenshot(page, "outcomes-typed");

  await press(page, "U");
  await waitForEnding(page, "Exits");
  await press(page, "End");
  assert.match(await printed(page), /child 1 child 0 done 2/);
  await press(page, "R");
  await waitForEnding(page, "Waiting for input");
  await page.getByRole("button", { name: "Find every outcome" }).waitFor();
});

test("a stopped search says so, and can start again", async (t) => {
  const page = await openOutcomes(t, "--cflags=-DROUNDS=100000", "web/tests/guests/two_counters.c");
  await waitForEnding(page, "Exits");
  await press(page, "E");
  await page.getByText(/States searched so far: \d[\d,]{3}/).waitFor();
  await press(page, "E");
  await page.getByText("It was interrupted.").waitFor();
  assert.doesNotMatch(await textOf(page, ".outcome-list"), /out of time/);
  await screenshot(page, "outcomes-stopped");
  await click(page.getByRole("button", { name: "Search again" }));
  await page.getByText("States searched so far").waitFor();
});

test("long outputs show where they differ", async (t) => {
  const page = await openOutcomes(t, "web/tests/guests/long_prelude.c");
  await waitForEnding(page, "Exits");
  await press(page, "E");
  await page.getByText("2 possible outputs").waitFor();
  const shown = await page.locator(".outcome code").allInnerTexts();
  assert.deepEqual(
    shown.map((text) => text.trim()),
    ['… 224 characters … "child\\nparent\\n"', '… 224 characters … "parent\\nchild\\n"'],
  );
  await screenshot(page, "outcomes-long");
});

test("no two excerpts look alike, wherever the outputs differ", () => {
  const places = [0, 1, 30, 31, 200, 499, 500];
  const changed = (text: string, place: number) => `${text.slice(0, place)}x${text.slice(place + 1)}`;
  const texts = places.flatMap((one) => places.map((other) => changed(changed(".".repeat(500), one), other)));
  const distinct = [...new Set(texts)].sort();
  const cut = excerpts(distinct);
  assert.equal(new Set(cut.map((pieces) => JSON.stringify(pieces))).size, distinct.length);
  cut.forEach((pieces, index) => {
    const pattern = pieces.map((piece) => (typeof piece === "number" ? `.{${piece}}` : piece.replaceAll(".", "\\.")));
    assert.match(distinct[index] ?? "", new RegExp(`^${pattern.join("")}$`));
  });
});

test("a line of another file than main's is named with its file", async (t) => {
  const guests = ["uses_wrappers.c", "wrappers.c"].map((name) => `web/tests/guests/${name}`);
  const page = await open(t, "view", "--show", "source,outcomes", ...guests);
  await press(page, "E");
  await page.locator(".pane.outcomes", { hasText: "cp" }).waitFor();
  assert.match(await textOf(page, ".pane.outcomes"), /wrappers\.c:3/);
  assert.doesNotMatch(await textOf(page, ".pane.outcomes"), /line 3/);
});
