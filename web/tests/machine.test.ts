// The panes that show the machine: the kernel, virtual memory, the caches and linking.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test, type TestContext } from "node:test";
import type { Page } from "playwright-core";
import type { Caches, Run } from "../program.generated";
import { click, open, openExported, press, screenshot, serve, settle, textOf } from "./harness";
import { guest, illegible } from "./visitor";

async function view(t: TestContext, pane: string, ...words: string[]): Promise<Page> {
  const page = await open(t, "view", "--show", `source,${pane}`, ...words);
  await page.waitForFunction(() => /Exits|Killed|退出|杀死/.test(document.querySelector(".ending")?.textContent ?? ""));
  await settle(page);
  return page;
}

/** Opens a guest at the line that ends with this comment. */
function viewAt(t: TestContext, pane: string, name: string, comment: string, ...words: string[]): Promise<Page> {
  const lines = readFileSync(guest(name), "utf8").split("\n");
  const number = lines.findIndex((line) => line.endsWith(`// ${comment}`)) + 1;
  return view(t, pane, "--line", String(number), ...words, guest(name));
}

async function pressUntil(page: Page, key: string, selector: string, wanted: RegExp): Promise<void> {
  for (let presses = 0; !wanted.test(await textOf(page, selector)); presses++) {
    assert.ok(presses < 12, `${selector} never matched ${wanted}`);
    await press(page, key);
  }
}

const openFiles = (page: Page) => page.locator(".open-files .entry").allInnerTexts();
const prospect = (page: Page) => textOf(page, ".prospects .met");
const stateOfPage = (page: Page) => page.locator(".address-space .chosen").getAttribute("title");

/** Clicks the first row of the log that matches, and gives the path of its exception. */
async function pathOf(page: Page, row: RegExp): Promise<string> {
  await click(page.locator(".log .event", { hasText: row }).first());
  return `${await textOf(page, ".exception .lit")}: ${await textOf(page, ".exception .steps")}`;
}

test("a pipeline: lanes, descriptors and shared frames", async (t) => {
  const page = await view(t, "output,kernel", "--line", "11", "examples/pipeline.c");
  assert.equal(await textOf(page, ".lane-names"), "10 11 12");
  assert.match(await textOf(page, ".log"), /pipe2\(\[3, 4\].*forks process 11.*becomes wc.*SIGCHLD/);
  assert.match(await textOf(page, ".log"), /read\(0, "one two three\\n"/);
  const descriptors = page.locator(".process.current [data-arrow]");
  assert.equal(
    await descriptors.nth(1).getAttribute("data-arrow"),
    await descriptors.nth(4).getAttribute("data-arrow"),
  );
  assert.match(await textOf(page, ".vnodes"), /pipe:\[\d+\] holds 0 bytes/);
  await screenshot(page, "pipeline");

  await press(page, "7");
  assert.ok((await page.locator("td .copied").count()) > 0);
  await click(page.locator("td .unwritten").first());
  assert.match(await textOf(page, ".translation .story"), /also mapped by process 10.*copies the page/);
  await screenshot(page, "shared");
  await press(page, "End");
  assert.equal(await textOf(page, ".write:not(.future)"), "3 done");
});

test("a call that waits is no reference to its file, but keeps it open", async (t) => {
  const page = await viewAt(t, "kernel", "descriptors.c", "parent is blocked");
  assert.match(await textOf(page, ".process"), /waits in read/);
  assert.match(await textOf(page, ".open-files"), / r refs 1 w refs 1$/);
  await screenshot(page, "blocked");

  const closed = await viewAt(t, "kernel", "descriptors.c", "closed under the reader");
  assert.match(await textOf(closed, ".open-files"), / r refs 0 kept open by read in thread 12 w refs 1$/);
});

test("rows keep their places, and no descriptor vanishes", async (t) => {
  const page = await viewAt(t, "kernel", "descriptors.c", "before dup2");
  const rows = () => page.locator(".entry").evaluateAll((all) => all.map((row) => row.getAttribute("data-anchor")));
  const before = await rows();
  await press(page, "n");
  const after = await rows();
  assert.deepEqual(
    after,
    before.filter((row) => after.includes(row)),
  );
  assert.match((await openFiles(page)).at(-1) ?? "", /refs 2/);

  const many = await viewAt(t, "kernel", "descriptors.c", "many copies");
  assert.equal(await textOf(many, ".descriptors"), "0 1 2 3 4 5 6–45");
  await screenshot(many, "descriptors");
  await press(many, "End");
  assert.match(await textOf(many, ".descriptors"), / 166 79 more$/);
});

test("an access that will raise a signal says so, with its address", async (t) => {
  const page = await viewAt(t, "paging", "pages.c", "read-only");
  assert.match(await prospect(page), /^A write A page fault. The region forbids .* SIGSEGV/);
  assert.match(await textOf(page, ".prospects [data-use=read]"), /Allowed/);
  assert.match((await stateOfPage(page)) ?? "", /shared, read-only/);
  await screenshot(page, "read_only");
  await press(page, "End");
  assert.match(await textOf(page, ".translation h3"), /^The faulting address was 0x8 /);
  assert.match(await prospect(page), /No region holds the address.*SIGSEGV/);
  await screenshot(page, "faulted");

  const guard = await viewAt(t, "paging", "pages.c", "guard");
  assert.match(await prospect(guard), /^A read .*SIGSEGV/);
  assert.match((await stateOfPage(guard)) ?? "", /no access/);
  await press(guard, "6");
  assert.match(await textOf(guard, ".look-up"), /faults, so it reaches no cache/);
  assert.match(await prospect(await viewAt(t, "paging", "pages.c", "past the end")), /SIGBUS/);
});

test("a page is marked as copied for as long as it has the copy", async (t) => {
  const page = await viewAt(t, "paging", "pages.c", "shared");
  assert.match(await prospect(page), /copies the page/);
  const stateAtNextWrite = async () => {
    await pressUntil(page, "i", ".translation h3", /movb/);
    return (await stateOfPage(page)) ?? "";
  };
  await press(page, "n");
  assert.match(await stateAtNextWrite(), /copied on write/);
  await press(page, "n", "n");
  assert.match(await stateAtNextWrite(), /copied on write/);
  await press(page, "n", "n", "n");
  assert.match(await prospect(page), /frame of zeros/);
  await press(page, "n");
  assert.match(await stateAtNextWrite(), /its own/);
  assert.match(await prospect(await viewAt(t, "paging", "pages.c", "left alone")), /just makes it writable/);
});

test("each use of a cache finds what the one before it left", async (t) => {
  const page = await viewAt(t, "caches", "lines.c", "two lines", "--l1d", "32K,8,32");
  assert.match(await textOf(page, ".accesses button"), /^read buffer\[92\] miss$/);
  assert.match(await textOf(page, ".parts button"), /^4 bytes at \w+c hit 4 bytes at \w+0 miss$/);
  await screenshot(page, "two_lines");
  await press(page, "L");
  assert.match(await textOf(page, ".look-up .story"), /^Hit/);
  await press(page, "n");
  assert.match(await textOf(page, ".accesses"), /read buffer\[256\] miss write buffer\[264\] hit/);
  await press(page, "n");
  assert.match(await textOf(page, ".accesses button"), /^modify buffer\[4092\] hit$/);
  assert.match(await textOf(page, ".parts button"), /ffc hit 4 bytes at \w+000 hit$/);
  await press(page, "7");
  assert.match(await textOf(page, ".translation .story"), /runs on into the page at/);
});

test("the hits and misses that are shown add up to the machine's own counts", async (t) => {
  const url = new URL(await serve(t, "view", "--l1d", "64,1,4", "--l2", "256,2,16", guest("tail_call.c")));
  const ask = async <Answer>(route: string, question: object) => {
    const request = { method: "POST", body: JSON.stringify(question), headers: { "Content-Type": "application/json" } };
    return (await (await fetch(`${url.origin}/api/${route}${url.search}`, request)).json()) as Answer;
  };
  const { first } = await ask<Run>("run", {});
  let [before, spanning] = [await ask<Caches>("caches", { at: first }), 0];
  for (let at = first + 1; at < first + 200; at++) {
    const after = await ask<Caches>("caches", { at });
    const grown = (name: "accesses" | "misses") => (after.levels[0]?.[name] ?? 0) - (before.levels[0]?.[name] ?? 0);
    const made = before.accesses.slice(0, grown("accesses"));
    assert.equal(made.filter(({ parts }) => parts.some((part) => !part.look_ups[0]?.hit)).length, grown("misses"));
    spanning += made.filter(({ parts }) => parts.length > 1).length;
    before = after;
  }
  assert.ok(spanning > 10);
});

for (const flags of ["", "-m32", "-no-pie -fcf-protection -Wl,-z,ibtplt"]) {
  test(`a tail call is followed through the PLT ${flags}`, async (t) => {
    const page = await view(t, "linking", `--cflags=-O2 -Wl,-z,lazy ${flags}`, guest("tail_call.c"));
    const story = () => textOf(page, ".linking .story");
    await pressUntil(page, "p", ".linking .story", /strcmp still points into the PLT/);
    for (let steps = 0; steps < 8; steps++) {
      await press(page, "i");
      assert.match(await story(), /strcmp/);
    }
    assert.match(await story(), /searching the libraries for strcmp/);
    await press(page, "P");
    assert.match(await story(), /has written the address of strcmp/);
    await screenshot(page, "tail_call");
  });
}

test("the coming call is the one that will be made, however the program is linked", async (t) => {
  const storyWith = async (flags: string) =>
    textOf(await viewAt(t, "linking", "tail_call.c", "branch", `--cflags=${flags}`), ".linking .body");
  assert.match(await storyWith("-Wl,-z,lazy"), /The slot of puts has not been filled in yet/);
  assert.match(await storyWith("-Wl,-z,now"), /The slot holds the address of puts/);
  assert.match(await storyWith("-fno-plt"), /^This program makes no calls through a PLT/);
  assert.doesNotMatch(await storyWith("-static"), /dynamic linker|PLT\[0\]/);
});

test("a thread-local variable is reached through a segment", async (t) => {
  const sumIsRight = async (page: Page) => {
    const [base = 0, offset = 0, linear] = (await textOf(page, ".linear")).match(/0x\w+/g)?.map(Number) ?? [];
    assert.equal(base - offset, linear);
    assert.match(await textOf(page, ".translation h3"), new RegExp(`0x${linear?.toString(16)}`));
  };
  const wide = await viewAt(t, "paging", "thread_local.c", "through the segment");
  assert.match(await textOf(wide, ".segment"), /%fs 0x0 null.* MSR IA32_FS_BASE base 0x7f\w+ no limit/);
  await sumIsRight(wide);
  await screenshot(wide, "fs");
  await press(wide, "n");
  assert.equal(await wide.locator(".segment").count(), 0);

  const narrow = await viewAt(t, "paging", "thread_local.c", "through the segment", "--m32");
  assert.match(await textOf(narrow, ".segment"), /%gs 0x63 index 12, level 3 GDT\[12\].* base 0xf\w+ limit 0xffffffff/);
  await sumIsRight(narrow);
  assert.doesNotMatch(await textOf(narrow, ".translation h3"), /libc/);
  await screenshot(narrow, "gs");
});

test("each exception has its class, its entry and its way back", async (t) => {
  // A time slice ends only if some thread is waiting for a core.
  const page = await view(t, "kernel", "--cores", "1", guest("exceptions.c"));
  const expectations: [RegExp, RegExp][] = [
    [/^getpid/, /^trap: .*int \$0x80 .* 128 \(0x80\).* kernel's stack.* number 20, which is getpid.* next instruction/],
    [/^rt_sigaction/, /^trap: .* MSR IA32_LSTAR .* uses no entry.* saved in %rcx.* next instruction/],
    [/^divide error/, /^fault: .*idiv.* 0 \(#DE\).* sends SIGFPE.* signal handler recover/],
    [/^breakpoint/, /^trap: .*int3 .* 3 \(#BP\).* sends SIGTRAP.* signal handler ring/],
    [/^rt_sigreturn/, /To main\+\d+, the place saved in the signal's frame/],
    [/^timer interrupt/, /^interrupt: .* before the instruction at main.* 236 .* timer has expired.* handler ring/],
    [/^execve.* = 0/, /start of the new program/],
    [/^invalid opcode/, /^fault: .*ud2 .* 6 \(#UD\).* sends SIGILL.* Never/],
  ];
  for (const [row, path] of expectations) assert.match(await pathOf(page, row), path);

  const interrupts = page.locator(".log .event.interrupt");
  await click(interrupts.nth(1));
  assert.match(await textOf(page, ".exception"), /CPU is idle.* kernel mode already.* wakes a thread/);
  await click(interrupts.nth(2));
  assert.match(await textOf(page, ".exception"), /time slice is over.* next instruction.* Other threads run first/);
  await screenshot(page, "interrupt");

  // A row is at the very moment of its fault, where the other pane foretells the same.
  const fault = await pathOf(page, /^page fault on writing 0x5555/);
  const [, place, address] = /^fault: .* raised at (main\+\d+).* 14 \(#PF\).* CR2 holds (\w+)/.exec(fault) ?? [];
  assert.ok(fault.includes("error code is 0x6") && fault.includes(`To the same instruction, at ${place},`), fault);
  await screenshot(page, "page_fault");
  await press(page, "F");
  assert.doesNotMatch(await textOf(page, ".log"), /page fault/);
  await press(page, "7");
  assert.match(await textOf(page, ".translation h3"), new RegExp(`faults at ${address} \\(untouched\\[5000\\]\\)`));
});

test("a failed call has no English remark in Chinese", async (t) => {
  const page = await view(t, "kernel", "--lang", "zh-CN", guest("pages.c"));
  assert.match(await textOf(page, ".log"), /= -1 ECHILD [^(]/);
});

test("an exported page has segments and exceptions too", async (t) => {
  const page = await openExported(t, "view", "--m32", "--show", "source,paging", guest("thread_local.c"));
  await press(page, "n");
  assert.match(await textOf(page, ".segment"), /GDT\[12\]/);
  await press(page, "8");
  assert.match(await pathOf(page, /^exit_group/), /^trap: .* 128 \(0x80\).* Never/);
});

for (const language of ["en", "zh-CN"]) {
  test(`the panes can be read on a projector in ${language}`, async (t) => {
    const page = await viewAt(t, "instructions,linking", "pages.c", "shared", "--lang", language);
    for (const [key, pane] of Object.entries({ 6: "caches", 7: "paging", 8: "kernel", 9: "linking" })) {
      await press(page, key);
      await screenshot(page, `${pane}_${language}`);
      assert.deepEqual(await illegible(page, `.pane.${pane}`), []);
    }
  });
}
