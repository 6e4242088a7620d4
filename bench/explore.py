"""States a second, and memory, in complete searches of schedules."""
import json

from measure import CUTAWAY, ROOT, WORKLOADS, Failure, build, measure, peak_megabytes, print_row, scratch

EXAMPLES = ROOT / "examples"
CASES = [(WORKLOADS / "mailbox.c", [], []),
         (WORKLOADS / "visitors.c", [], []),
         (EXAMPLES / "store_buffer.c", [], []),
         (EXAMPLES / "shell.c", ["--script", EXAMPLES / "traces" / "two_jobs.txt"], ["-p"])]


def run() -> None:
    print_row("", "outputs", "states", "CPU time", "states/s/core", "peak memory")
    with scratch() as folder:
        for source, options, arguments in CASES:
            program = build(source, folder, "-O0", "-pthread")
            command = [CUTAWAY, "explore", "--json", "-", "--max-seconds=0", *options, program, *arguments]
            search = measure(command, folder, runs=1)
            result = json.loads(search.output)
            if not result["complete"]:
                raise Failure(f"the search of {source.name} was cut short")
            print_row(source.name, str(len(result["outputs"])), f"{result['states']:,}", f"{search.seconds:.2f} s",
                      f"{result['states'] / search.seconds:,.0f}", f"{peak_megabytes(command, folder):.0f} MB")
