"""The page on whole models under torch.compile."""

import re
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from string import Template

from markdown import table
from measure import THREADS, Bench

MODELS = ("minilm", "bert", "vit", "resnet50", "gpt2", "llama")
PEERS = {
    "eager": "Eager",
    "inductor": "Inductor",
    "faster": "The faster of those",
    "openvino": "OpenVINO",
    "onnxruntime": "ONNX Runtime",
}
SCRIPT = Path(__file__).parents[1] / "pytorch/race_models.py"


def figures(bench: Bench, pytorch: Path, *arguments: str) -> dict[str, float]:
    # Binding OpenMP's first thread would leave the peers' own threads one core to share.
    unbound = replace(bench, binds_threads=False)
    (output,) = unbound.run(".".join(arguments), THREADS[-1], str(pytorch), str(SCRIPT), *arguments, processes=1)
    return {name: float(figure) for name, figure in re.findall(r"^figure (\w+) (\S+)$", output, re.MULTILINE)}


def races(bench: Bench, pytorch: Path, cases: list[tuple[str, int]], *options: str) -> str:
    rows = []
    ratios: dict[str, list[float]] = {}
    for model, batch in cases:
        times = figures(bench, pytorch, model, str(batch), *options)
        times["faster"] = min(times["eager"], times["inductor"])
        own = {peer: times[peer] / times["epifuse"] for peer in PEERS if peer in times}
        for peer, ratio in own.items():
            ratios.setdefault(peer, []).append(ratio)
        rows.append(([model, str(batch), f"{times['epifuse']:.0f}"], own))
    for title, statistic in (("Geometric mean", geometric_mean), ("Worst", min)):
        rows.append(([title, "", ""], {peer: statistic(each) for peer, each in ratios.items()}))
    cells = ([*head, *(f"{own[peer]:.2f}" if peer in own else "-" for peer in ratios)] for head, own in rows)
    return table(["Model", "Batch", "ms", *(PEERS[peer] for peer in ratios)], cells)


def costs(bench: Bench, pytorch: Path) -> str:
    rows = []
    for model in ("bert", "resnet50"):
        ours, theirs = (figures(bench, pytorch, model, "1", f"--alone={each}") for each in ("epifuse", "inductor"))
        rows.append([model, f"{ours['first_call']:.1f} s", f"{ours['peak']:.0f} MB", f"{theirs['peak']:.0f} MB"])
    return table(["Model", "First call", "Peak memory", "Inductor's peak"], rows)


def page(bench: Bench, pytorch: Path, facts: dict[str, str], *, has_bf16: bool) -> str:
    cases = [(model, batch) for model in MODELS for batch in (1, 8)]
    # Without AVX-512, PyTorch's bf16 is so slow that the rest would take most of an hour.
    narrow = cases if has_bf16 else [("minilm", 1), ("llama", 1)]
    return Template((Path(__file__).parent / "whole_models.md").read_text()).substitute(
        facts,
        f32=races(bench, pytorch, cases),
        bf16=races(bench, pytorch, narrow, "--bf16"),
        costs=costs(bench, pytorch),
    )
