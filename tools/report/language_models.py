"""The section on quantised weights and experts."""

from markdown import table
from measure import SPEED, THREADS, Bench
from sections import medians_of

PROCESSES = 3


def tokens(bench: Bench) -> str:
    outputs = bench.run("tokens", THREADS[-1], SPEED, "tokens", processes=PROCESSES)
    rows = (
        [f"`{name}`", f"{rate:.0f}", f"{share:.0%}", *(f"{time:.2f}" for time in more)]
        for name, (rate, share, *more) in medians_of(r"^(\S+) (\S+) GB/s (\S+) (\S+) (\S+) (\S+)$", outputs).items()
    )
    return table(["Weights", "GB/s", "Share", "2 tokens", "4 tokens", "8 tokens"], rows)


def formats(bench: Bench) -> str:
    rates = medians_of(r"^(\S+) (\S+) GB/s$", bench.run("formats", THREADS[-1], SPEED, "formats"))
    return table(["Format", *rates], [["GB/s", *(f"{rate:.1f}" for (rate,) in rates.values())]])


def experts(bench: Bench) -> str:
    outputs = bench.run("experts", THREADS[-1], SPEED, "experts", processes=PROCESSES)
    rows = (
        [*case.split(), f"{milliseconds:.2f}", f"{ratio:.2f}", f"{scaling:.2f}"]
        for case, (milliseconds, ratio, scaling) in medians_of(r"^(\S+ \d+) (\S+) ms (\S+) (\S+) ", outputs).items()
    )
    return table(["Type", "Rows", "ms", "Ratio", "One thread's time over two's"], rows)
