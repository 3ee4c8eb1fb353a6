"""The picture on a processor's page: each case's ratio, by suite and type."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from suites import KINDS, Results, title_of

COLOURS = {"f32": "#0072b2", "bf16": "#009e73", "int8": "#e69f00"}
MARKERS = {"f32": "o", "bf16": "s", "int8": "^"}


def draw(suites: dict[str, Results], caption: str, to: Path) -> None:
    # The same figures give the same file.
    matplotlib.rcParams.update({"svg.hashsalt": "epifuse", "svg.fonttype": "none", "font.size": 9})
    cases = [case for results in suites.values() for case in results[-1] if case.is_tuned_in_onednn]
    titles = list(dict.fromkeys(title_of(case) for case in cases))
    figure = Figure(figsize=(9, 4), layout="constrained")
    axes = figure.subplots()
    for kind in KINDS:
        points = [(titles.index(title_of(case)), case.ratio) for case in cases if case.kind == kind]
        if points:
            axes.plot(*zip(*points, strict=True), MARKERS[kind], color=COLOURS[kind], label=kind)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_yscale("log", base=2)
    axes.yaxis.set_major_formatter("{x:g}x")
    axes.set_ylim(bottom=min(0.5, axes.get_ylim()[0]))
    axes.set_xticks(range(len(titles)), titles, rotation=50, horizontalalignment="right", rotation_mode="anchor")
    axes.set(title=caption, ylabel="oneDNN's time over Epifuse's")
    axes.grid(alpha=0.25)
    axes.legend()
    figure.savefig(to, metadata={"Date": None, "Creator": None})
