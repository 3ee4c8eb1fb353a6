"""The sections on the three suites that oneDNN runs on tuned code."""

from collections.abc import Callable
from dataclasses import replace

from markdown import STATISTICS, listed, statistics_of, table
from measure import THREADS, Bench, Case

SUITES = ("matmul_transformer", "matmul_epilogue", "conv_vision")
KINDS = ("f32", "bf16", "int8")

# For each number of threads.
Results = list[list[Case]]


def batch_of(suite: str) -> list[str]:
    return [f"--{suite.split('_')[0]}", f"--batch={suite}"]


def race_suites(bench: Bench) -> dict[str, Results]:
    return {suite: [bench.race(suite, threads, *batch_of(suite)) for threads in THREADS] for suite in SUITES}


def race_on_avx2(bench: Bench) -> dict[str, Results]:
    capped = replace(bench, environment={"EPIFUSE_MAX_CPU_ISA": "AVX2"})
    return {suite: [capped.race(f"{suite}.avx2", threads, *batch_of(suite)) for threads in THREADS] for suite in SUITES}


def title_of(case: Case) -> str:
    sizes, *post_ops = case.problem.split()[2:]
    if case.name == "activation":
        return post_ops[0].split(":")[0]
    return f"{case.name}, M = {sizes.split('x')[0]}" if case.name.startswith("llm") else case.name


def counts_in_the_mean(case: Case) -> bool:
    """Two outliers would swamp the others."""
    return case.is_tuned_in_onednn and "int4" not in case.name and title_of(case) != "pow"


def summary_row(title: str, results: Results, wanted: Callable[[Case], bool]) -> list[str]:
    ratios = [[case.ratio for case in cases if wanted(case) and counts_in_the_mean(case)] for cases in results]
    return [title, *statistics_of(ratios)]


def of_medians(suites: dict[str, Results]) -> dict[str, Results]:
    def changed(case: Case) -> Case:
        return case if case.ratio is None else replace(case, ratio=case.ratio_of_medians)

    return {suite: [[changed(case) for case in cases] for cases in results] for suite, results in suites.items()}


def summary(suites: dict[str, Results], avx2: dict[str, Results]) -> str:
    def joined(named: dict[str, Results]) -> Results:
        return [[case for results in named.values() for case in results[index]] for index in range(len(THREADS))]

    def of_kind(kind: str) -> Callable[[Case], bool]:
        return lambda case: case.kind == kind

    rows = []
    for suite, results in suites.items():
        rows.append(summary_row(f"`{suite}`", results, lambda _: True))
        rows += [summary_row(f"- its {kind} cases", results, of_kind(kind)) for kind in KINDS]
    rows.append(summary_row("All three in f32, both libraries on AVX2", joined(avx2 or suites), of_kind("f32")))
    return table(["Work", *STATISTICS], (row for row in rows if row[1] != "0"))


def by_suite_and_kind(
    suites: dict[str, Results], statistic: Callable[[list[float]], float]
) -> dict[str, dict[str, float]]:
    """Of the ratios with the most threads."""
    figures: dict[str, dict[str, float]] = {suite: {} for suite in suites}
    for suite, results in suites.items():
        for kind in KINDS:
            cases = [case for case in results[-1] if case.kind == kind and counts_in_the_mean(case)]
            if ratios := [case.ratio for case in cases if case.ratio is not None]:
                figures[suite][kind] = round(statistic(ratios), 2)
    return figures


def share_of_peak(case: Case, peaks: dict[str, float]) -> float:
    seconds = case.operations / peaks[case.kind] / 1e9
    if case.name.startswith("llm"):
        seconds = max(seconds, case.moved_bytes / peaks["memory"] / 1e9)
    return seconds * 1e3 / case.milliseconds


def each_case(results: Results, peaks: dict[str, float]) -> str:
    cells: dict[str, dict[str, str]] = {}
    for runs in zip(*results, strict=True):
        case = runs[-1]
        ratios = f"{listed(run.ratio for run in runs)} " if case.is_tuned_in_onednn else ""
        cells.setdefault(title_of(case), {})[case.kind] = f"{ratios}({share_of_peak(case, peaks):.0%})"
    return table(["Case", *KINDS], ([title, *(row.get(kind, "") for kind in KINDS)] for title, row in cells.items()))
