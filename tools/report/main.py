"""Measures everything, and writes performance.md and performance.svg."""

import argparse
import os
import re
from pathlib import Path
from string import Template

import chart
import sections
import suites
from measure import THREADS, Bench

FEATURES = {"avx2": "AVX2", "avx_vnni": "AVX-VNNI", "avx512bw": "AVX-512", "avx512_vnni": "VNNI", "avx512_bf16": "BF16"}


def cpu_field(name: str) -> str:
    return str(re.findall(rf"^{name}\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)[0])


def write_report(bench: Bench, docs: Path, seed: int) -> None:
    flags = cpu_field("flags").split()
    features = ", ".join(name for flag, name in FEATURES.items() if flag in flags)
    processor = f"{cpu_field('model name')} (family {cpu_field('cpu family')}, model {cpu_field('model')})"
    peaks = {threads: bench.peaks(threads) for threads in THREADS}
    results = suites.race_suites(bench)
    avx2 = suites.race_on_avx2(bench) if "avx512bw" in flags else {}

    page = Template((Path(__file__).parent / "page.md").read_text()).substitute(
        {suite: suites.each_case(cases, peaks[THREADS[-1]]) for suite, cases in results.items()},
        processor=processor,
        cores=os.cpu_count(),
        features=features,
        peaks=sections.machine(peaks),
        summary=suites.summary(results, avx2),
        cliffs=sections.cliffs(bench),
        masks=sections.masks(bench),
        overheads=sections.overheads(bench),
        scaling=sections.scaling(bench),
        megabytes=sections.stripped_megabytes(bench),
        programs=sections.programs(bench),
        runtime_rows=sections.runtime_rows(bench),
        types=sections.input_types(bench),
        reorders=sections.reorders(bench),
        seed=seed,
        random=sections.random_shapes(bench, seed),
    )
    (docs / "performance.md").write_text(page)
    chart.draw(results, f"{THREADS[-1]} threads of an {processor} with {features}", docs / "performance.svg")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("outputs", type=Path, help="for the programs' outputs; those that it holds are used again")
    parser.add_argument("docs", type=Path)
    parser.add_argument("--seed", type=int, default=2, help="of the random shapes; tuning has seen only 1")
    arguments = parser.parse_args()
    arguments.outputs.mkdir(parents=True, exist_ok=True)
    write_report(Bench(arguments.build, arguments.outputs), arguments.docs, arguments.seed)
