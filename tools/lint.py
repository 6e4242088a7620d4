"""Checks formatting, the direction of includes, clang-tidy, ESLint and tsc."""
import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FORMAT, TIDY = "clang-format-14", "clang-tidy-22"
# clang knows only some of gcc's options, and libstdc++ 12 itself uses what it deprecates.
TIDY_FLAGS = ["--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-deprecated-declarations",
              "--removed-arg=-fno-tree-reassoc"]
# The real build compiles many files as one. Here each has a command of its own, so each must include what it uses.
DATABASE = Path("build/lint")
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "cutaway" / "lint"

# From the top down. A folder of src/ may include only itself and the folders after it.
LAYERS = ["cli", "grade", "view", "gdb", "courses", "explore", "lenses", "explain", "link", "inspect", "history",
          "machine", "kernel", "accelerator", "cpu", "hardware", "report", "program", "host", "base"]

# For these folders, the only headers that other layers may include. The textbook machine does not know its accelerator.
PUBLIC = {
    "kernel": {"digest.h", "edits.h", "events.h", "inspect.h", "options.h", "step.h", "streams.h"},
    "accelerator": set(),
}
# The few files that put a layer's parts together, and the folder whose inner headers each may include.
INSIDERS = {"src/machine/machine.cpp": "kernel", "src/machine/engine.cpp": "accelerator",
            "src/courses/y86/design.cpp": "accelerator"}

# What ties code to one kind of host processor. Only a back end of the accelerator may have it.
HOST_SPECIFIC = re.compile(r"\b(?:__)?asm(?:__)?\s*(?:volatile\s*)?\(|__builtin_ia32|intrin\.h>|<asmjit/|__x86_64__")


def sources(places: list[str]) -> list[Path]:
    listed = subprocess.run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *places],
                            check=True, capture_output=True, text=True).stdout
    paths = {Path(name) for name in listed.split("\0") if name.endswith((".cpp", ".h"))}
    # Guest programs keep their own layout, since tests and lessons name their lines.
    return sorted(path for path in paths if path.exists() and "guests" not in path.parts)


@cache
def includes(path: Path) -> list[str]:
    return re.findall(r'^#include "(.+?)"', path.read_text(), re.MULTILINE)


def check_format(paths: list[Path]) -> bool:
    return subprocess.run([FORMAT, "--dry-run", "--Werror", *paths]).returncode == 0


def check_layers(paths: list[Path]) -> bool:
    fine = True
    for path in (path for path in paths if path.parts[0] == "src"):
        allowed = LAYERS[LAYERS.index(path.parts[1]):]
        for name in includes(path):
            layer, _, header = name.partition("/")
            is_inside = layer in (path.parts[1], INSIDERS.get(str(path)))
            if layer not in allowed:
                print(f'{path}: "{name}" is not in a layer at or below {path.parts[1]}/')
                fine = False
            elif layer in PUBLIC and header not in PUBLIC[layer] and not is_inside:
                print(f'{path}: "{name}" is not a public header of {layer}/')
                fine = False
        if path.parts[1:3] != ("accelerator", "x64") and (found := HOST_SPECIFIC.search(path.read_text())):
            print(f"{path}: {found.group()} belongs in a back end of accelerator/")
            fine = False
    return fine


def check_type_names(_paths: list[Path]) -> bool:
    """Two classes of one name link without a word, and then one's functions run on the other's objects."""
    homes: dict[tuple[str, str], Path] = {}
    fine = True
    for path in (path for path in sources(["src"]) if path.suffix == ".h"):
        namespace = ""
        for opened, name in re.findall(r"^(?:namespace (\S+)|(?:class|struct) (\w+)(?: .*)?) \{", path.read_text(),
                                       re.MULTILINE):
            namespace = opened or namespace
            if name and homes.setdefault((namespace, name), path) != path:
                print(f"{path}: {namespace}::{name} is also defined in {homes[namespace, name]}")
                fine = False
    return fine


def run_web_tool(name: str, *arguments: str) -> bool:
    return subprocess.run([ROOT / "web/node_modules/.bin" / name, *arguments], cwd="web").returncode == 0


def check_web() -> bool:
    return all([run_web_tool("prettier", "--check", "."), run_web_tool("eslint", "."), run_web_tool("tsc")])


def with_headers(path: Path) -> list[Path]:
    found, pending = {path}, [path]
    while pending:
        for name in includes(pending.pop()):
            for header in (Path("src") / name, Path("tests") / name):
                if header.exists() and header not in found:
                    found.add(header)
                    pending.append(header)
    return sorted(found)


def tidy(path: Path, settings: str) -> bool:
    digest = hashlib.sha256(settings.replace(str(ROOT), "").encode())
    for part in [Path(".clang-tidy"), Path("tests/.clang-tidy"), *with_headers(path)]:
        digest.update(part.read_bytes())
    marker = PASSED / digest.hexdigest()
    if marker.exists():
        return True
    result = subprocess.run([TIDY, "--quiet", "-p", DATABASE, *TIDY_FLAGS, path],
                            capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
        return False
    marker.touch()
    return True


def check_tidy(paths: list[Path]) -> bool:
    PASSED.mkdir(parents=True, exist_ok=True)
    version = subprocess.run([TIDY, "--version"], check=True, capture_output=True, text=True).stdout
    subprocess.run(["cmake", "-S", ".", "-B", DATABASE, "-G", "Ninja", "-DCUTAWAY_UNITY_FILES=1",
                    "-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON"], check=True, stdout=subprocess.DEVNULL)
    commands = {row["file"]: row["command"] for row in json.loads((DATABASE / "compile_commands.json").read_text())}
    units = [path for path in paths if path.suffix == ".cpp"]
    settings = [version + commands[str(ROOT / path)] for path in units]
    with ThreadPoolExecutor(int(os.environ.get("JOBS", os.cpu_count()))) as pool:
        return all(list(pool.map(tidy, units, settings)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("places", nargs="*", default=["src", "tests", "web"])
    parser.add_argument("--format", action="store_true", help="rewrite the files in place")
    options = parser.parse_args()
    os.chdir(ROOT)
    paths = sources(options.places)
    includes_web = any(Path(place).parts[:1] in [(), ("web",)] for place in options.places)
    if options.format:
        if includes_web and not run_web_tool("prettier", "--write", "--log-level=warn", "."):
            return 1
        return subprocess.run([FORMAT, "-i", *paths]).returncode if paths else 0
    checks = (check_format, check_layers, check_type_names, check_tidy) if paths else ()
    failed = [check.__name__ for check in checks if not check(paths)]
    if includes_web and not check_web():
        failed.append(check_web.__name__)
    print(f"lint failed: {', '.join(failed)}" if failed else f"lint passed on {len(paths)} files")
    return bool(failed)


sys.exit(main())
