"""Runs every lesson of the tour, and every command that the manual shows, as a reader would type it."""
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
import unittest
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CUTAWAY = Path(os.environ.get("CUTAWAY", ROOT / "build/cutaway"))
PATIENCE = 600
COULD_NOT_RUN = (2, 125, 126, 127)  # any other status is about the subject, which may well be faulty
URL = re.compile(r"(http://127\.0\.0\.1:\d+)/(\?token=\w+)")


def fetch(url: str, question: dict | None = None) -> bytes:
    body = None if question is None else json.dumps(question).encode()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    with direct.open(request, timeout=PATIENCE) as reply:
        return reply.read()


def read_page(url: re.Match) -> str:
    assert b"<script" in fetch(url[0])
    return ""


def read_opening(url: re.Match) -> str:
    """What a program's page says where it opens."""
    def ask(route: str, question: dict) -> dict:
        return json.loads(fetch(f"{url[1]}/api/{route}{url[2]}", question))

    while (opening := ask("opening", {}))["is_pending"]:
        pass
    assert opening["notice"] == "", opening["notice"]
    whole = ask("run", {})
    focus = {"at": opening.get("at", whole["first"]), "thread": opening.get("thread", 0)}
    panes = [pane for pane in (opening["panes"] or "memory").split(",") if pane != "source"]
    return json.dumps([whole["findings"], *(ask(pane, focus) for pane in ["place", *panes])])


def run(command: str, folder: str, visit: Callable[[re.Match], str] = read_page) -> tuple[int, str]:
    """If the command serves a page, that is visited, and then the command is stopped."""
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "BROWSER"}
    environment |= {"PATH": f"{CUTAWAY.parent}:{environment['PATH']}", "LC_ALL": "C.UTF-8", "LANGUAGE": "en"}
    with subprocess.Popen(["bash", "-c", command], cwd=folder, env=environment, start_new_session=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, errors="replace") as process:
        alarm = threading.Timer(PATIENCE, os.killpg, [process.pid, signal.SIGKILL])
        alarm.start()
        said = []
        try:
            for line in process.stdout:
                said.append(line)
                if url := URL.match(line):
                    try:
                        said.append(visit(url))
                    finally:
                        os.killpg(process.pid, signal.SIGTERM)
            return process.wait(), "".join(said)
        finally:
            alarm.cancel()


class Lessons(unittest.TestCase):
    # What each lesson's answer claims, as its commands must show it.
    EVIDENCE = {
        "integers": [r"^-25536$", r"-32768"],
        "floats": [r"^not equal$", r"0\.3000000000000000444"],
        "types": [r"^24 8$", r"array 3 of pointer to int", r"pointer to array 3 of int"],
        "preprocessor": [r"^7$", r"i \+ 1 \* i \+ 1"],
        "machine-code": [r"^0x0: .*0x10\(%rdi, ?%rsi, ?8\)", r'"assembly": "movq? 0x10\(%rdi, ?%rsi, ?8\), %rax"'],
        "procedures": [r'("name": "n".*){4}'],
        "overruns": [r"SIGSEGV|return address", r"stack smashing detected", r'"kind": "stack-overflow"'],
        "objects": [r"64 bits: size 32", r"vtable"],
        "pipelining": [r"load/use", r"mispredict"],
        "optimisation": [r"^10000 10000$", r"9\d\.\d%.* strlen"],
        "caches": [r'"line": 19', r'"sets": 32, "ways": 1'],
        "linking": [r"warning.*temperature", r"^-858993459 degrees$", r'printf@plt.*?"is_bound": false'],
        "processes": [r"^(abc|bac)$", r"2 possible outputs", r"forks process"],
        "signals": [r"^1$", r'"pending": \["SIGUSR1"\], "blocked": \["SIGUSR1"\]'],
        "jumps": [r"jumps\.c\nback in main\n", r'("function": "descend", "library".*){3}'],
        "virtual-memory": [r"child:  2 at (\w+)\nparent: 1 at \1$", r'"cells": "[^"]*u'],
        "allocation": [r"^7$", r"8 bytes.*16", r'"kind": "heap-overflow"'],
        "io": [r"^##i$", r'"offset": 2, "references": 2'],
        "threads": [r"^1\d{6}$", r"3 possible outputs", r"data-race"],
        "false-sharing": [r"^ +2 +[\d,]+ +0\.\d\d ", r"False sharing of hits\[\]", r"^ +2 +[\d,]+ +1\.[89]\d ", r'"has_turn": true'],
        "store-buffers": [r"2 possible outputs", r'"2 went in.*\n.*still in its buffer', r"mfence"],
    }

    def setUp(self) -> None:
        self.folder = self.enterContext(tempfile.TemporaryDirectory())

    def test_each_answer_is_borne_out(self) -> None:
        lessons = json.loads(run("cutaway tour --json -", self.folder)[1])["lessons"]
        self.assertEqual([lesson["name"] for lesson in lessons], list(self.EVIDENCE))
        for lesson in lessons:
            with self.subTest(lesson["name"]):
                self.assertIn(lesson["examples"][0], run(f"cutaway tour {lesson['name']}", self.folder)[1])
                status, said = run(f"cutaway tour {lesson['name']} --answer", self.folder, read_opening)
                self.assertEqual(status, 0, said)
                shown = re.sub(r"^The answer\n(  .*\n)+", "", said, flags=re.MULTILINE)
                self.assertNotEqual(shown, said)
                for evidence in self.EVIDENCE[lesson["name"]]:
                    self.assertRegex(shown, re.compile(evidence, re.MULTILINE))
        self.assertEqual(os.listdir(self.folder), [])

    def test_a_copy_leaves_the_readers_work(self) -> None:
        self.assertEqual(run("cutaway tour --copy .", self.folder)[0], 0)
        edited, removed = Path(self.folder, "examples/overrun.c"), Path(self.folder, "examples/tour/forks.c")
        edited.write_text("mine")
        removed.unlink()
        self.assertEqual(run("cutaway tour --copy .", self.folder)[0], 0)
        self.assertEqual(edited.read_text(), "mine")
        self.assertEqual(removed.read_text(), (ROOT / "examples/tour/forks.c").read_text())

    def test_an_unknown_lesson_is_named(self) -> None:
        status, said = run("cutaway tour 99", self.folder)
        self.assertEqual(status, 2)
        self.assertIn("no lesson '99'", said)


def is_runnable(words: list[str]) -> bool:
    """Not a synopsis, whose operands are in capitals, nor a command for other computers or another one's folders."""
    placeholder = r"\[|(PROGRAM|FILE|TRACE|NAME|OPTIONS|COMMAND|ASSIGNMENT)\b"
    return not any(re.match(rf"{placeholder}|--ssh|~|/(?!dev/null|bin/|usr/)", word) for word in words)


def commands_of(page: Path) -> Iterator[tuple[str, str]]:
    """The lines of its fenced blocks that start with cutaway, each with the folder that it is typed in."""
    for block in re.findall(r"^```.*?\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        place = "."
        lines = block.replace("\\\n", " ")
        for command in re.findall(r"^(?:\$ )?((?:cutaway |cd examples/).*)", lines, re.MULTILINE):
            words = shlex.split(command, comments=True)
            if words[0] == "cd":
                place = words[1]
            elif is_runnable(words):
                yield command, place


class Manual(unittest.TestCase):
    def test_each_command_runs(self) -> None:
        """A page's commands run in order, beside examples/ and guests/, which stands for the reader's own files."""
        start = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(Path(__file__).parent / "guests", start, dirs_exist_ok=True)
        shutil.copytree(ROOT / "examples", start / "examples")
        subprocess.run(["make", "--silent", "files"], cwd=start, check=True)
        done = set()
        for page in [*sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("README*.md"))]:
            with tempfile.TemporaryDirectory() as folder:
                shutil.copytree(start, folder, dirs_exist_ok=True)
                for command, place in commands_of(page):
                    words = tuple(shlex.split(command, comments=True))
                    if page.parent == ROOT and words in done:
                        continue  # the READMEs repeat them
                    done.add(words)
                    with self.subTest(page=page.name, command=command):
                        self.check(command, f"{folder}/{place}")
        self.assertGreater(len(done), 30)

    def check(self, command: str, folder: str) -> None:
        status, said = run(command, folder)
        missing = re.search(r"(\S*[./]\S*): .*no such file", said, re.IGNORECASE)
        if status in COULD_NOT_RUN and missing and "examples/" not in missing[1]:
            self.skipTest("it names a file of the reader's that guests/ lacks")
        self.assertTrue(status >= 0 and status not in COULD_NOT_RUN, f"status {status}: {said[-2000:]}")


if __name__ == "__main__":
    unittest.main()
