"""The sections on shapes outside the three suites: awkward ones, random ones, and sweeps of one size."""

import re
from itertools import accumulate

from markdown import STATISTICS, statistics_of, table
from measure import SPEED, THREADS, Bench, Case
from random_shapes import batch_file
from suites import KINDS

LOSS = 0.75
DRAWS = {"matmul": 450, "conv": 350, "reorder": 200}


def summary(groups: dict[str, list[Case]]) -> str:
    rows = []
    for title, cases in groups.items():
        if ratios := [case.ratio for case in cases if case.is_tuned_in_onednn and case.ratio is not None]:
            rows.append([title, *statistics_of([ratios]), str(sum(ratio < LOSS for ratio in ratios))])
    return table(["Work", *STATISTICS, f"Under {LOSS}"], rows)


def by_kind(cases: list[Case], reorders: list[Case]) -> dict[str, list[Case]]:
    return {f"Products in {kind}": [case for case in cases if case.kind == kind] for kind in KINDS} | {
        "Reorders": reorders
    }


def odd_shapes(bench: Bench) -> str:
    cases = bench.race("odd_shapes", THREADS[-1], "--batch=odd_shapes", milliseconds=60)
    groups = by_kind([case for case in cases if not case.is_reorder], [case for case in cases if case.is_reorder])
    losses = sorted((case.ratio, case.problem) for case in cases if case.is_tuned_in_onednn and case.ratio is not None)
    taxes = sorted((case.tax, case.problem) for case in cases if case.tax is not None)
    return "\n\n".join(
        [
            summary(groups | {"All": cases}),
            table(["Case under 0.8", "Ratio"], ([f"`{name}`", f"{x:.2f}"] for x, name in losses if x < 0.8)),
            table(
                ["Judged by the tax", *STATISTICS],
                [["All", *statistics_of([[x for x, _ in taxes]], less_is_better=True)]],
            ),
        ]
    )


def random_shapes(bench: Bench, seed: int) -> str:
    cases = {}
    for driver, count in DRAWS.items():
        batch = bench.outputs / f"random_{driver}_{seed}.batch"
        batch.write_text(batch_file(driver, count, seed))
        cases[driver] = bench.race(batch.stem, THREADS[-1], f"--batch={batch}", milliseconds=30, processes=3)
    products = cases["matmul"] + cases["conv"]
    without_int8 = [case for case in products if case.kind != "int8"] + cases["reorder"]
    return summary(by_kind(products, cases["reorder"]) | {"All but the products in int8": without_int8})


def model(bench: Bench) -> str:
    (output,) = bench.run("forms", THREADS[-1], SPEED, "forms", "--batch=odd_shapes", processes=1)
    count, mean, worst = re.findall(r"^(\d+) cases: .* is (\S+) on average, and (\S+) at worst", output, re.MULTILINE)[
        0
    ]
    return table(["Cases", "Mean", "Worst"], [[count, mean, worst]])


def steepest_fall(times: list[float]) -> tuple[int, float]:
    """The size, counted from 1, that takes the longest beside the fastest larger one, and how many times as long."""
    fastest_larger = list(accumulate(reversed(times[1:]), min))[::-1]
    ratio, size = max((times[index] / fastest, index + 1) for index, fastest in enumerate(fastest_larger))
    return size, ratio


def sweeps(bench: Bench) -> str:
    rows = []
    for axis, shape in {"M": "{0}x256:256x256", "N": "256x256:256x{0}", "K": "256x{0}:{0}x256"}.items():
        for weights in ("any", "ab"):
            options = ["--mode=P", "--max-ms-per-prb=10", "--perf-template=best %-time%"]
            sizes = [shape.format(size) for size in range(1, 513)]
            arguments = [*options, "--matmul", f"--wtag={weights}", *sizes]
            outputs = bench.run(f"sweep_{axis}_{weights}", THREADS[-1], "epifuse-bench", *arguments, processes=3)
            runs = zip(*(re.findall(r"^best (\d\S*)$", output, re.MULTILINE) for output in outputs), strict=True)
            size, ratio = steepest_fall([min(map(float, times)) for times in runs])
            rows.append([axis, "Packed" if weights == "any" else "Plain", str(size), f"{ratio:.2f}"])
    return table(["Size swept", "Weights", "Worst size", "Its time over a larger size's"], rows)
