"""The same work in one thread, and in four on four cores."""
import os
from pathlib import Path

from measure import RUN, RUN_FAST, WORKLOADS, Command, build, measure, print_row, scratch

JOBS = ("arithmetic", "matrices", "hash", "sort", "queue", "contended")
ON_ONE_CORE: Command = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]


def time_both(command: Command, folder: Path) -> tuple[float, float]:
    one = measure([*command, "1"], folder)
    return one.seconds, measure([*command, "4"], folder, same_as=one).seconds


def run() -> None:
    with scratch() as folder:
        program = build(WORKLOADS / "shared_work.c", folder)
        print_row("", "run: 1 thread", "4 threads", "ratio", "under --fast", "natively")
        for job in JOBS:
            one, four = time_both([*RUN, program, job], folder)
            ratios = [four / one]
            for command in (RUN_FAST, ON_ONE_CORE):
                alone, together = time_both([*command, program, job], folder)
                ratios.append(together / alone)
            print_row(job, f"{one:.2f} s", f"{four:.2f} s", *(f"{ratio:.2f}x" for ratio in ratios))
