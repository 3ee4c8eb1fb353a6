"""The sections on everything but the three tuned suites."""

import re
import statistics
import subprocess

from markdown import STATISTICS, listed, statistics_of, table
from measure import SPEED, THREADS, Bench, Case
from suites import KINDS, SUITES, Results, batch_of


def machine(peaks: dict[int, dict[str, float]]) -> str:
    head = ["Threads", *(f"{kind}, Gop/s" for kind in KINDS), "Reading memory, GB/s"]
    rows = ([str(threads), *(f"{peak[name]:.0f}" for name in [*KINDS, "memory"])] for threads, peak in peaks.items())
    return table(head, rows)


def race_cliffs(bench: Bench) -> Results:
    return [
        [
            case
            for suite in ("matmul_cliffs", "conv_cliffs")
            for case in bench.race(suite, threads, "--tax=only", *batch_of(suite), milliseconds=100)
        ]
        for threads in THREADS
    ]


def race_masks(bench: Bench) -> list[Case]:
    return bench.race("conv_masks", THREADS[-1], "--tax=only", *batch_of("conv_masks"), milliseconds=60)


def cliffs(results: Results) -> str:
    rows = [[runs[0].name, runs[0].types, listed(run.tax for run in runs)] for runs in zip(*results, strict=True)]
    mean = statistics_of([[case.tax for case in cases] for cases in results], less_is_better=True)[1]
    return table(["Case", "Types", "Tax"], [*rows, ["**Geometric mean**", "", f"**{mean}**"]])


def masks(cases: list[Case]) -> str:
    taxes: dict[str, list[float | None]] = {}
    for case in cases:
        taxes.setdefault(case.name, []).append(case.tax)
    rows = ([layout, *statistics_of([figures], less_is_better=True)] for layout, figures in taxes.items())
    return table(["Layout", *STATISTICS], rows)


def worst_tax(cases: list[Case]) -> dict[str, float]:
    taxes = {kind: [case.tax for case in cases if case.kind == kind and case.tax is not None] for kind in KINDS}
    return {kind: round(max(figures), 2) for kind, figures in taxes.items() if figures}


def fpmath_modes(bench: Bench) -> str:
    modes = ("bf16x3", "tf32", "bf16")
    cases = bench.race("fpmath", THREADS[-1], "--tax=only", *batch_of("matmul_fpmath"), milliseconds=100)
    layers: dict[str, list[float]] = {}
    for case in cases:
        if case.tax is not None:
            layers.setdefault(case.name, []).append(1 / case.tax)
    layers["**Geometric mean**"] = [statistics.geometric_mean(column) for column in zip(*layers.values(), strict=True)]
    return table(["Layer", *modes], ([name, *(f"{x:.2f}" for x in ratios)] for name, ratios in layers.items()))


def creation_ratios(bench: Bench, threads: int) -> list[float]:
    arguments = [word for suite in SUITES for word in batch_of(suite)]
    outputs = bench.run("creation", threads, SPEED, "creation", *arguments)
    ratios = [[float(line.split()[2]) for line in output.splitlines()[1:]] for output in outputs]
    return [statistics.median(runs) for runs in zip(*ratios, strict=True)]


def overheads(bench: Bench) -> str:
    tiny = ["--matmul", "--wtag=any", "--bia-dt=f32", "--bia_mask=2", "--attr-post-ops=relu", "4x16:16x16"]
    creation = [creation_ratios(bench, threads) for threads in THREADS]
    execution = [[bench.race("tiny", threads, *tiny)[0].ratio] for threads in THREADS]
    rows = [
        ["Creating the primitives of the three suites, with both caches off", *statistics_of(creation)],
        ["One execution of 4x16:16x16 with bias and ReLU", *statistics_of(execution)],
    ]
    return table(["Work", *STATISTICS], rows)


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
    pattern = r"^(.+): Epifuse .* ratio (\S+), .* alone (\S+)$"
    results = [medians_of(pattern, bench.run("programs", threads, SPEED, "programs")) for threads in THREADS]
    rows = []
    for name in results[0]:
        whole, tuned = (listed(ratios[name][column] for ratios in results) for column in (0, 1))
        rows.append([name, whole, "No scalar step" if tuned == whole else tuned])
    return table(["Example", "Ratio", "Ratio without oneDNN's scalar steps"], rows)


def rows(bench: Bench) -> str:
    outputs = bench.run("rows", THREADS[-1], SPEED, "rows")
    costs = medians_of(r"^(\S+) softmax (\S+) layer_norm (\S+) dynamic_int8 (\S+)$", outputs)
    costs["**Geometric mean**"] = [statistics.geometric_mean(column) for column in zip(*costs.values(), strict=True)]
    head = ["Shape", "Softmax", "Residual and layer norm", "Dynamic int8"]
    return table(head, ([shape, *(f"{x:.2f}" for x in figures)] for shape, figures in costs.items()))


def short_primitives(bench: Bench) -> str:
    outputs = bench.run("short", THREADS[-1], SPEED, "layers")
    ratios = medians_of(r"^(\S.*?) +[\d.]+ +[\d.]+ +([\d.]+)$", outputs)
    ratios["**Geometric mean**"] = [statistics.geometric_mean(ratio for (ratio,) in ratios.values())]
    return table(["Work", "Ratio"], ([name, f"{ratio:.2f}"] for name, (ratio,) in ratios.items()))


def runtime_rows(bench: Bench) -> str:
    outputs = bench.run("runtime_rows", THREADS[-1], SPEED, "runtime-rows", processes=1)
    results = medians_of(r"^(\S+): creation (\S+) ms; code generated later (\d+) .* mean (\S+)$", outputs)
    rows = (
        [shape, f"{mean:.2f}", f"{creation:.1f} ms", f"{later:.0f}"]
        for shape, (creation, later, mean) in results.items()
    )
    costs = re.findall(r"^(.+): a new size costs (\S+) us", outputs[0], re.MULTILINE)
    return "\n\n".join(
        [
            table(["Shape", "Time over static, geometric mean", "Creation", "Kernels generated later"], rows),
            "As one size grows from 1 to 1,024, the first call with each size takes this much longer than the second:",
            table(["Shape", "Median, µs"], costs),
        ]
    )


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
    results = medians_of(r"^(.+?) +\d+ MB .* ratio (\S+)$", bench.run("reorders", THREADS[-1], SPEED, "reorders"))
    ratios = [ratio for (ratio,) in results.values()]
    return f"{min(ratios):.1f} to {max(ratios):.1f}"


def stripped_megabytes(bench: Bench) -> str:
    stripped = bench.outputs / "stripped.so"
    subprocess.run(["strip", "-o", stripped, bench.build / "src" / "libepifuse.so"], check=True)
    return f"{stripped.stat().st_size / 1e6:.1f}"
