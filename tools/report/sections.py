"""The sections on everything but the three tuned suites."""

import re
import statistics
import subprocess

from markdown import listed, mean_and_worst, table
from measure import THREADS, Bench
from random_shapes import batch_file
from suites import KINDS, SUITES, batch_of


def machine(peaks: dict[int, dict[str, float]]) -> str:
    head = ["Threads", *(f"{kind}, Gop/s" for kind in KINDS), "Reading memory, GB/s"]
    rows = ([str(threads), *(f"{peak[name]:.0f}" for name in [*KINDS, "memory"])] for threads, peak in peaks.items())
    return table(head, rows)


def cliffs(bench: Bench) -> str:
    results = [
        [
            case
            for suite in ("matmul_cliffs", "conv_cliffs")
            for case in bench.race(suite, threads, "--tax=only", *batch_of(suite), milliseconds=100)
        ]
        for threads in THREADS
    ]
    rows = [
        [runs[0].name, runs[0].types, listed(run.tax for run in runs)]
        for runs in zip(*results, strict=True)
        if runs[0].tax is not None
    ]
    _, mean, _ = mean_and_worst([[case.tax for case in cases] for cases in results], less_is_better=True)
    return table(["Case", "Types", "Tax"], [*rows, ["**Geometric mean**", "", f"**{mean}**"]])


def masks(bench: Bench) -> str:
    taxes: dict[str, list[float | None]] = {}
    for case in bench.race("conv_masks", THREADS[-1], "--tax=only", *batch_of("conv_masks"), milliseconds=60):
        taxes.setdefault(case.name, []).append(case.tax)
    rows = ([layout, *mean_and_worst([figures], less_is_better=True)[1:]] for layout, figures in taxes.items())
    return table(["Layout", "Geometric mean", "Worst"], rows)


def random_shapes(bench: Bench, seed: int) -> str:
    rows = []
    for driver, count in (("matmul", 200), ("conv", 100)):
        label = f"random_{driver}_{seed}"
        batch = bench.outputs / f"{label}.batch"
        batch.write_text(batch_file(driver, count, seed))
        results = [
            bench.race(label, threads, f"--{driver}", f"--batch={batch}", milliseconds=50) for threads in THREADS
        ]
        for kind in (*KINDS, "all"):
            ratios = [
                [case.ratio for case in cases if case.is_tuned_in_onednn and kind in (case.kind, "all")]
                for cases in results
            ]
            if ratios[-1]:
                rows.append([f"{driver}, {kind}", *mean_and_worst(ratios)])
    return table(["Work", "Cases", "Geometric mean", "Worst"], rows)


def creation_ratios(bench: Bench, threads: int) -> list[float]:
    arguments = [word for suite in SUITES for word in batch_of(suite)]
    outputs = bench.run("creation", threads, "creation-speed", *arguments)
    ratios = [[float(line.split()[2]) for line in output.splitlines()[1:]] for output in outputs]
    return [statistics.median(runs) for runs in zip(*ratios, strict=True)]


def overheads(bench: Bench) -> str:
    tiny = ["--matmul", "--wtag=any", "--bia-dt=f32", "--bia_mask=2", "--attr-post-ops=relu", "4x16:16x16"]
    creation = [creation_ratios(bench, threads) for threads in THREADS]
    execution = [[bench.race("tiny", threads, *tiny)[0].ratio] for threads in THREADS]
    rows = [
        ["Creating the primitives of the three suites, with both caches off", *mean_and_worst(creation)],
        ["One execution of 4x16:16x16 with bias and ReLU", *mean_and_worst(execution)],
    ]
    return table(["Work", "Cases", "Geometric mean", "Worst"], rows)


def scaling(bench: Bench) -> str:
    layers = {
        "Rows of 384x768:768x768": ["--matmul", "--wtag=any", "384x768:768x768", "3840x768:768x768"],
        "Batch of a 64-channel 3x3 layer at 56x56": ["--conv", "--mb=1,10", "ic64ih56oc64oh56kh3ph1"],
    }
    rows: list[list[str]] = []
    for title, arguments in layers.items():
        pairs = [bench.race(f"scaling{len(rows)}", threads, *arguments, milliseconds=600) for threads in THREADS]
        rows.append([title, listed(large.milliseconds / small.milliseconds for small, large in pairs)])
    return table(["Ten times the", "Time over the original's"], rows)


def medians_of(pattern: str, outputs: list[str]) -> dict[str, list[float]]:
    """For each line that matches, its first group, and the median of each other group over the processes."""
    found = [re.findall(pattern, output, re.MULTILINE) for output in outputs]
    return {
        runs[0][0]: [statistics.median(map(float, figures)) for figures in list(zip(*runs, strict=True))[1:]]
        for runs in zip(*found, strict=True)
    }


def programs(bench: Bench) -> str:
    pattern = r"^(.+): Epifuse .* ratio (\S+)$"
    results = [medians_of(pattern, bench.run("programs", threads, "program-speed")) for threads in THREADS]
    return table(["Example", "Ratio"], ([name, listed(ratios[name][0] for ratios in results)] for name in results[0]))


def runtime_rows(bench: Bench) -> str:
    outputs = bench.run("runtime_rows", THREADS[-1], "runtime-rows-speed", processes=1)
    results = medians_of(r"^(\S+): creation (\S+) ms; code generated later (\d+) .* mean (\S+)$", outputs)
    rows = (
        [shape, f"{mean:.2f}", f"{creation:.1f} ms", f"{later:.0f}"]
        for shape, (creation, later, mean) in results.items()
    )
    return table(["Shape", "Time over static, geometric mean", "Creation", "Kernels generated later"], rows)


def input_types(bench: Bench) -> str:
    cases = bench.race("types", THREADS[-1], *batch_of("matmul_types"), milliseconds=100)
    groups: dict[str, list[float]] = {}
    for case in cases[1:]:
        source = case.types.split(":")[0]
        alike = "8-bit and 4-bit integers" if source[0] in "us" else "fp8, fp4" if "_" in source else source
        title = {"weight_only": "Floating-point src by narrower weights", "mx_inputs": "fp8 or fp4 with MX scales"}
        groups.setdefault(title.get(case.name, alike), []).append(case.milliseconds / cases[0].milliseconds)
    return table(["Inputs", "Least", "Most"], ([name, f"{min(x):.2f}", f"{max(x):.2f}"] for name, x in groups.items()))


def reorders(bench: Bench) -> str:
    results = medians_of(r"^(.+?) +\d+ MB .* ratio (\S+)$", bench.run("reorders", THREADS[-1], "reorder-speed"))
    ratios = [ratio for (ratio,) in results.values()]
    return f"{min(ratios):.1f} to {max(ratios):.1f}"


def stripped_megabytes(bench: Bench) -> str:
    stripped = bench.outputs / "stripped.so"
    subprocess.run(["strip", "-o", stripped, bench.build / "src" / "libepifuse.so"], check=True)
    return f"{stripped.stat().st_size / 1e6:.1f}"
