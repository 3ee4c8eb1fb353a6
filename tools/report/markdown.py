"""Figures as the page prints them."""

from collections.abc import Iterable, Sequence
from statistics import geometric_mean, median

STATISTICS = ("Cases", "Geometric mean", "Median", "Worst")


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [head, *rows]]
    lines.insert(1, "|---" * len(head) + "|")
    return "\n".join(lines)


def listed(figures: Iterable[float | None]) -> str:
    """One for each number of threads."""
    return ", ".join("-" if figure is None else f"{figure:.2f}" for figure in figures)


def statistics_of(figures_by_threads: Sequence[Sequence[float | None]], *, less_is_better: bool = False) -> list[str]:
    """The cells under STATISTICS."""
    known = [[figure for figure in figures if figure is not None] for figures in figures_by_threads]
    worst = max if less_is_better else min
    return [
        str(len(known[-1])),
        listed(geometric_mean(figures) if figures else None for figures in known),
        listed(median(figures) if figures else None for figures in known),
        listed(worst(figures) if figures else None for figures in known),
    ]
