"""The section on the bridge."""

from dataclasses import replace

from markdown import table
from measure import SPEED, THREADS, Bench


def bridge(bench: Bench) -> str:
    bridged = replace(bench, environment={"LD_PRELOAD": str(bench.build.resolve() / "lib" / "libepifuse_dnnl.so")})
    alone, taken = (
        [line.split() for line in runner.run(label, THREADS[-1], SPEED, "bridge", processes=1)[0].splitlines()]
        for label, runner in (("unbridged", bench), ("bridged", bridged))
    )
    groups: dict[str, list[tuple[float, float]]] = {}
    for (name, implementation, digest, before), (_, _, bridged_digest, after) in zip(alone, taken, strict=True):
        if digest != bridged_digest:
            raise ValueError(f"{name}: the bridge changes the output")
        titles = {"tiny_execution": "Executing a 2x2 matmul", "tiny_creation": "Describing and creating it"}
        title = "Cases that the bridge takes" if "ref" in implementation and name != "stochastic" else "The others"
        groups.setdefault(titles.get(name, title), []).append((float(before), float(after)))

    def span(figures: list[float]) -> str:
        low, high = (f"{figure:,.{2 if figure < 10 else 0}f}" for figure in (min(figures), max(figures)))
        return low if low == high else f"{low} to {high}"

    rows = (
        [
            title,
            str(len(times)),
            *(span(list(side)) for side in zip(*times, strict=True)),
            span([a / b for a, b in times]),
        ]
        for title, times in groups.items()
    )
    return table(["Work", "Cases", "oneDNN alone, µs", "With the bridge, µs", "Ratio"], rows)
