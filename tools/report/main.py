"""Measures everything, writes this processor's files in docs/results/, and renews the table of all processors."""

import argparse
import os
import re
from pathlib import Path
from statistics import geometric_mean
from string import Template

import attention
import beyond
import chart
import language_models
import layers
import sections
import shapes
import suites
import whole_models
from headlines import Headline, with_headlines
from measure import THREADS, Bench

FEATURES = {
    "avx2": "AVX2",
    "avx_vnni": "AVX-VNNI",
    "avx512bw": "AVX-512",
    "avx512_vnni": "VNNI",
    "avx512_bf16": "BF16",
    "amx_tile": "AMX",
}
VENDORS = {"AuthenticAMD": "amd", "GenuineIntel": "intel"}


def cpu_field(name: str) -> str:
    return str(re.findall(rf"^{name}\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)[0])


class Machine:
    def __init__(self) -> None:
        self.flags = cpu_field("flags").split()
        self.features = ", ".join(name for flag, name in FEATURES.items() if flag in self.flags)
        family, model = cpu_field("cpu family"), cpu_field("model")
        self.processor = f"{cpu_field('model name')} (family {family}, model {model})"
        self.stem = f"{VENDORS[cpu_field('vendor_id')]}-{family}-{model}"


def write_layers(bench: Bench, folder: Path, commit: str, resnet50_weights: Path) -> None:
    machine = Machine()
    facts = {"processor": machine.processor, "features": machine.features, "commit": commit}
    page = layers.page(bench, resnet50_weights, facts, onednn_has_bf16="avx512bw" in machine.flags)
    (folder / f"{machine.stem}-layers.md").write_text(page)


def write_models(bench: Bench, folder: Path, commit: str, pytorch: Path) -> None:
    machine = Machine()
    facts = {"processor": machine.processor, "features": machine.features, "commit": commit}
    page = whole_models.page(bench, pytorch, facts, has_bf16="avx512bw" in machine.flags)
    (folder / f"{machine.stem}-models.md").write_text(page)


def write_suites(bench: Bench, folder: Path, commit: str, pytorch: Path, seed: int) -> None:
    machine = Machine()
    flags, features, processor, stem = machine.flags, machine.features, machine.processor, machine.stem
    peaks = {threads: bench.peaks(threads) for threads in THREADS}
    results = suites.race_suites(bench)
    avx2 = suites.race_on_avx2(bench) if "avx512bw" in flags else {}
    cliffs, masks = sections.race_cliffs(bench), sections.race_masks(bench)

    page = Template((Path(__file__).parent / "page.md").read_text()).substitute(
        {suite: suites.each_case(cases, peaks[THREADS[-1]]) for suite, cases in results.items()},
        processor=processor,
        commit=commit,
        chart=f"{stem}.svg",
        cores=os.cpu_count(),
        features=features,
        peaks=sections.machine(peaks),
        summary=suites.summary(results, avx2),
        medians=suites.summary(suites.of_medians(results), suites.of_medians(avx2)),
        fpmath=sections.fpmath_modes(bench)
        if "amx_tile" in flags
        else "This processor has no AMX, so they change nothing.",
        cliffs=sections.cliffs(cliffs),
        masks=sections.masks(masks),
        overheads=sections.overheads(bench),
        scaling=sections.scaling(bench),
        megabytes=sections.stripped_megabytes(bench),
        programs=sections.programs(bench),
        rows=sections.rows(bench),
        short_primitives=sections.short_primitives(bench),
        attention=attention.against_pytorch(bench, pytorch),
        decoding=attention.decoding(bench),
        tokens=language_models.tokens(bench),
        formats=language_models.formats(bench),
        experts=language_models.experts(bench),
        runtime_rows=sections.runtime_rows(bench),
        types=sections.input_types(bench),
        reorders=sections.reorders(bench),
        bridge=beyond.bridge(bench),
        seed=seed,
        odd_shapes=shapes.odd_shapes(bench),
        random=shapes.random_shapes(bench, seed),
        model=shapes.model(bench),
        sweeps=shapes.sweeps(bench),
    )
    (folder / f"{stem}.md").write_text(page)
    chart.draw(results, f"{THREADS[-1]} threads of an {processor} with {features}", folder / f"{stem}.svg")
    Headline(
        processor,
        features,
        commit,
        means=suites.by_suite_and_kind(results, geometric_mean),
        worst=suites.by_suite_and_kind(results, min),
        worst_tax=sections.worst_tax([case for cases in (*cliffs, masks) for case in cases]),
    ).save(folder / f"{stem}.json")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("outputs", type=Path, help="for the programs' outputs; those that it holds are used again")
    parser.add_argument("commit", help="that the build is of")
    parser.add_argument("resnet50_weights", type=Path)
    parser.add_argument("pytorch", type=Path, help="a Python that has it")
    parser.add_argument("pages", nargs="+", choices=["suites", "layers", "models"])
    parser.add_argument("--seed", type=int, default=2, help="of the random shapes; tuning has seen only 1")
    given = parser.parse_args()
    given.outputs.mkdir(parents=True, exist_ok=True)
    saved = Path("docs/results")
    measurer = Bench(given.build, given.outputs)
    if "suites" in given.pages:
        write_suites(measurer, saved, given.commit, given.pytorch, given.seed)
    if "layers" in given.pages:
        write_layers(measurer, saved, given.commit, given.resnet50_weights)
    if "models" in given.pages:
        write_models(measurer, saved, given.commit, given.pytorch)
    for document in (Path("README.md"), Path("docs/performance.md")):
        document.write_text(with_headlines(document, saved))
