"""`check` on programs with four threads, beside Helgrind and ThreadSanitizer."""
from statistics import geometric_mean

from measure import CUTAWAY, WORKLOADS, Command, build, measure, peak_megabytes, print_row, scratch

CHECK: Command = [CUTAWAY, "check"]
HELGRIND: Command = ["valgrind", "-q", "--tool=helgrind"]
WITHOUT_RANDOM_ADDRESSES: Command = ["setarch", "-R"]  # gcc 12's TSan cannot start with those of a newer kernel
JOBS = ["matrices", "stencil", "table", "queue", "sort"]


def run() -> None:
    print_row("", "native", "check", "Helgrind", "TSan", "check is", "check's memory", "Helgrind's")
    leads = []
    with scratch() as folder:
        source = WORKLOADS / "four_threads.c"
        (folder / "sanitized").mkdir()
        plain = build(source, folder, "-pthread")
        sanitized = build(source, folder / "sanitized", "-pthread", "-fsanitize=thread")
        for job in JOBS:
            native = measure([plain, job], folder)
            tools = [[*CHECK, plain, job], [*HELGRIND, plain, job], [*WITHOUT_RANDOM_ADDRESSES, sanitized, job]]
            times = [measure(tool, folder, same_as=native).seconds for tool in tools]
            leads.append(times[1] / times[0])
            print_row(job, *(f"{seconds:.2f} s" for seconds in (native.seconds, *times)), f"{leads[-1]:.2f}x as fast",
                      *(f"{peak_megabytes(tool, folder):.0f} MB" for tool in tools[:2]))
    print_row("geometric mean", "", "", "", "", f"{geometric_mean(leads):.2f}x as fast")
