"""`--classify` and other machines, beside the default."""
from statistics import geometric_mean

from measure import RUN, Command, measure, print_row, scratch
from speed import workloads

EXTENDS = 'extends = "core-i7"\n'
MACHINES = {
    "FIFO": EXTENDS + "".join(f'[{level}]\nreplacement = "fifo"\n' for level in ("l1i", "l1d", "l2", "l3", "dtlb")),
    "write-through": EXTENDS + '[l1d]\nwrite_policy = "write-through"\nwrite_allocate = false\n',
    "odd shapes": EXTENDS + '[l1d]\nsize = "36K"\nways = 12\n[l2]\nsize = "240K"\nways = 5\n[l3]\nsize = "9M"\nways = 12\n'
                  "[dtlb]\nentries = 72\nways = 6\n[l2tlb]\nentries = 1536\nways = 12\n",
    "one cache": '[l1d]\nsize = "32K"\nways = 2\nline = 32\n[memory]\nlatency = 100\n',
}


def run() -> None:
    with scratch() as folder:
        options: dict[str, Command] = {"--classify": ["--classify"]}
        for number, (name, text) in enumerate(MACHINES.items()):
            (folder / f"{number}.toml").write_text(text)
            options[name] = ["--machine", f"{number}.toml"]

        print_row("", "default", *options)
        rows: list[list[float]] = []
        for name, command in workloads(folder).items():
            usual = measure([*RUN, *command], folder, runs=1)
            rows.append([measure([*RUN, *words, *command], folder, runs=1, same_as=usual).seconds / usual.seconds
                         for words in options.values()])
            print_row(name, f"{usual.seconds:.2f} s", *(f"{ratio:.2f}x" for ratio in rows[-1]))
        print_row("geometric mean", "", *(f"{geometric_mean(column):.2f}x" for column in zip(*rows)))
