"""`run --interpret`, with every model on: what a host without an accelerator gets."""
from statistics import geometric_mean

from measure import RUN, Command, measure_once, print_row, scratch
from speed import workloads

INSTRUCTIONS = 100_000_000
STOPPED_AT_LIMIT = 124


def run() -> None:
    tool: Command = [*RUN, "--interpret", "--max-instructions", str(INSTRUCTIONS)]
    with scratch() as folder:
        rates: list[float] = []
        for name, command in workloads(folder).items():
            seconds = min(measure_once([*tool, *command], folder, (STOPPED_AT_LIMIT,)).seconds for _ in range(2))
            rates.append(INSTRUCTIONS / seconds / 1e6)
            print_row(name, f"{rates[-1]:.1f} million instructions a second")
        print_row("geometric mean", f"{geometric_mean(rates):.1f} million instructions a second")
