"""The section on attention."""

from pathlib import Path

from markdown import STATISTICS, statistics_of, table
from measure import SPEED, THREADS, Bench
from sections import medians_of

MASKS = {"full": "No mask", "causal": "Causal", "capped_window": "Soft-capped window"}


def against_pytorch(bench: Bench, python: Path) -> str:
    script = Path(__file__).parents[1] / "pytorch" / "race_attention.py"
    arguments = [str(script), str(bench.build)]
    (output,) = bench.run("pytorch", THREADS[-1], str(python.absolute()), *arguments, processes=1)
    (_, version), *lines = map(str.split, output.splitlines())
    ratios: dict[tuple[str, str], list[float | None]] = {}
    for mask, kind, _, _, ours, theirs in lines:
        ratios.setdefault((MASKS[mask], kind), []).append(float(theirs) / float(ours))
    rows = ([*group, *statistics_of([figures])] for group, figures in ratios.items())
    return table([f"Against PyTorch {version}", "Type", *STATISTICS], rows)


def decoding(bench: Bench) -> str:
    results = medians_of(r"^(\S+ \S+ \d+) (\S+) GB/s (\S+)$", bench.run("decoding", THREADS[-1], SPEED, "decoding"))
    rows = []
    for case, (rate, share) in results.items():
        kind, sizes, page_size = case.split()
        rows.append([f"`{sizes}`", kind, "No pages" if page_size == "0" else page_size, f"{rate:.0f}", f"{share:.0%}"])
    return table(["Sizes", "Type", "Keys in a page", "GB/s", "Share"], rows)
