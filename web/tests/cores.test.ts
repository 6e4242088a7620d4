// The pane that shows the cores, the bus and the DRAM.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test, type TestContext } from "node:test";
import type { Page } from "playwright-core";
import { binary, open, press, screenshot, settle, textOf } from "./harness";
import { waitForEnding } from "./visitor";

async function view(t: TestContext, ...words: string[]): Promise<Page> {
  const page = await open(t, "view", "--show", "source,cores", ...words);
  await waitForEnding(page, "Exits");
  await settle(page);
  return page;
}

const states = async (page: Page) =>
  (await page.locator(".line-state").allInnerTexts()).map((text) => text.replace(/\s/g, ""));

test("a falsely shared line goes from one core to the other and back", async (t) => {
  const page = await view(t, "--line", "14", "examples/tour/neighbours.c");
  const takers = new Set<number>();
  for (let presses = 0; takers.size < 2; presses++) {
    assert.ok(presses < 80, "the line never went both ways");
    await press(page, ">");
    const now = await states(page);
    if (!(await textOf(page, ".coming [aria-pressed=true]")).includes("hits[") || !now.includes("M→S")) continue;
    takers.add(now.indexOf("I→S"));
    assert.match(
      await textOf(page, ".path"),
      /puts a read .* has it Modified.*The L3 has the line.*stalls for 76 cycles/,
    );
    assert.match(await textOf(page, ".has-turn"), /count, neighbours.c:14/);
    await screenshot(page, "transfer");
  }
  assert.deepEqual([...takers].sort(), [1, 2]);

  await press(page, ">");
  assert.deepEqual((await states(page)).sort(), ["I", "I", "S→I", "S→M"]);
  assert.match(await textOf(page, ".bus"), /upgrade/);
});

test("a first touch goes down to a bank, a row and a column of the DRAM", async (t) => {
  const page = await view(t, "--line", "31", "examples/rows_and_columns.c");
  const line = Number((await textOf(page, ".bus b")).split(" ").at(-1));
  const [row, banks] = [8192, 16];
  const rowsBefore = Math.floor(line / row);
  const cell = `bank ${rowsBefore % banks}, row ${Math.floor(rowsBefore / banks)}, column ${line % row}`;
  assert.equal(await textOf(page, ".dram span"), cell);
  assert.deepEqual(await states(page), ["I→M", "I", "I", "I"]);
  assert.match(await textOf(page, ".path"), /No other core has the line.*The L3 misses.*RAS.*CAS/);
  await screenshot(page, "dram");
});

test("a dirty line that has to make room is a write transaction", async (t) => {
  const tiny = ["--l1d", "64,1,64", "--l2", "none", "--l3", "none"];
  const page = await view(t, ...tiny, "--line", "31", "examples/rows_and_columns.c");
  for (let presses = 0; !/write transaction takes it to row/.test(await textOf(page, ".path")); presses++) {
    assert.ok(presses < 8, "no access evicted a dirty line");
    await press(page, "j");
  }
});

test("a store that waits in its buffer is drawn, while memory still has the old value", async (t) => {
  const source = "examples/store_buffer.c";
  const { outputs } = JSON.parse(execFileSync(binary, ["explore", "--json", "-", source]).toString());
  const { schedule } = outputs.find((output: { needs_store_buffer: boolean }) => output.needs_store_buffer);
  const page = await view(t, "--schedule", schedule, "--line", "20", source);
  assert.match(await textOf(page, ".store-buffer .store"), /wants\[\d\] = 0x1.*others read 0x0.*store_buffer.c:16/s);
  await screenshot(page, "store-buffer");
});
