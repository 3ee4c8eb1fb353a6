"""The page on deconvolution, Winograd's algorithm and ResNet-50."""

import array
import random
import statistics
from pathlib import Path
from string import Template

from markdown import STATISTICS, statistics_of, table
from measure import THREADS, Bench, Case
from sections import medians_of


def summary(groups: dict[str, list[Case]]) -> str:
    rows = ([title, *statistics_of([[case.ratio for case in cases]])] for title, cases in groups.items())
    return table(["Work", *STATISTICS], (row for row in rows if row[1] != "0"))


def deconvolution(bench: Bench) -> str:
    cases = bench.race("deconv_models", THREADS[-1], "--deconv", "--batch=deconv_models")
    tuned = [case for case in cases if case.is_tuned_in_onednn]
    groups = {}
    for kind in ("f32", "bf16", "int8"):
        groups[kind] = [case for case in tuned if case.kind == kind]
        groups[f"- {kind} without ratios over 3"] = [case for case in groups[kind] if (case.ratio or 0) <= 3]
    rows = (
        [case.name, case.kind, f"{case.milliseconds:.2f}", f"{case.ratio:.2f}", f"`{case.implementation}`"]
        for case in tuned
    )
    return f"{summary(groups)}\n\n{table(['Layer', 'Type', 'ms', 'Ratio', 'oneDNN ran'], rows)}"


def mask_costs(bench: Bench) -> str:
    options = ["--mode=P", "--max-ms-per-prb=50", "--perf-template=time %name% %idx% %-time%"]
    outputs = bench.run("deconv_masks", THREADS[-1], "epifuse-bench", *options, "--deconv", "--batch=deconv_masks")
    times: dict[str, list[float]] = {}
    for case, (milliseconds,) in medians_of(r'^time "?(\w+"? \d+) (\S+)$', outputs).items():
        times.setdefault(case.split()[0].strip('"'), []).append(milliseconds)
    return table(["Layout", *times], [["Worst mask", *(f"{max(rest) / bare:.2f}" for bare, *rest in times.values())]])


def winograd(bench: Bench) -> str:
    cases = bench.race("conv_winograd", THREADS[-1], "--conv", "--batch=conv_winograd")
    pairs = list(zip(cases[::2], cases[1::2], strict=True))
    rows = (
        [auto.name, f"{auto.milliseconds:.2f}", f"{auto.ratio:.2f}", f"{direct.milliseconds / auto.milliseconds:.2f}"]
        for auto, direct in pairs
    )
    each = table(["Layer", "ms", "Ratio", "Epifuse's direct time over this"], rows)
    return f"{summary({'`convolution_auto`': [auto for auto, _ in pairs]})}\n\n{each}"


def resnet50(bench: Bench, weights: Path, *, onednn_has_bf16: bool) -> str:
    dice = random.Random(0)
    picture = bench.outputs / "picture.raw"
    picture.write_bytes(array.array("f", (dice.gauss(0, 1) for _ in range(3 * 224 * 224))).tobytes())
    rows = []
    for kind, options in (("f32", []), ("bf16", ["--bf16"])):
        programs = ["resnet50", "resnet50-onednn"] if kind == "f32" or onednn_has_bf16 else ["resnet50"]
        arguments = [*options, "--raw", "--time=20", str(weights), str(picture)]
        # The programs take turns, since the host drifts.
        turns = [
            [bench.run(f"{name}.{kind}.{turn}", THREADS[-1], name, *arguments, processes=1)[0] for name in programs]
            for turn in range(5)
        ]
        times = [statistics.median(float(text.split()[1]) for text in texts) for texts in zip(*turns, strict=True)]
        rows.append([kind, f"{times[0]:.1f} ms", f"{times[1]:.1f} ms" if times[1:] else "Refused"])
    return table(["Type", "Epifuse", "oneDNN"], rows)


def page(bench: Bench, resnet50_weights: Path, facts: dict[str, str], *, onednn_has_bf16: bool) -> str:
    return Template((Path(__file__).parent / "layers.md").read_text()).substitute(
        facts,
        deconvolution=deconvolution(bench),
        masks=mask_costs(bench),
        winograd=winograd(bench),
        resnet50=resnet50(bench, resnet50_weights, onednn_has_bf16=onednn_has_bf16),
    )
