"""Runs the benchmark programs, and reads what they print."""

import os
import re
import statistics
import subprocess
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

PROCESSES = 5
THREADS = (1, 2)
SPEED = "epifuse-speed"
TYPE = r"(b?f|[sue])\d\w*"


@dataclass(frozen=True)
class Case:
    """A row of the driver's closing table. A figure is None where oneDNN has no implementation."""

    problem: str
    milliseconds: float
    ratio: float | None
    tax: float | None
    implementation: str
    operations: float
    moved_bytes: float
    ratio_of_medians: float

    @property
    def name(self) -> str:
        return self.problem.split()[0]

    @property
    def types(self) -> str:
        return next(word for word in self.problem.split() if re.fullmatch(rf"{TYPE}(:{TYPE}){{1,2}}", word))

    @property
    def is_reorder(self) -> bool:
        return self.types.count(":") == 1

    @property
    def kind(self) -> str:
        source = self.types.split(":")[0]
        return "int8" if source in ("u8", "s8") else source

    @property
    def is_tuned_in_onednn(self) -> bool:
        return self.ratio is not None and not re.search("ref|simple", self.implementation)


def read_cases(output: str) -> list[Case]:
    rows = [line.split(maxsplit=6) for line in output.splitlines()]
    sizes = {row[1]: tuple(map(float, row[2:])) for row in rows if row[:1] == ["sizes"] and row[1].isdigit()}

    def figure(text: str) -> float | None:
        return None if text == "-" else float(text)

    return [
        Case(row[6], float(row[1]), figure(row[3]), figure(row[4]), row[5], *sizes[row[0]])
        for row in rows
        if row and row[0] in sizes
    ]


def median_case(runs: tuple[Case, ...]) -> Case:
    def median(figures: list[float | None]) -> float | None:
        known = [figure for figure in figures if figure is not None]
        return statistics.median(known) if known else None

    return replace(
        runs[0],
        milliseconds=statistics.median(run.milliseconds for run in runs),
        ratio=median([run.ratio for run in runs]),
        ratio_of_medians=statistics.median(run.ratio_of_medians for run in runs),
        tax=median([run.tax for run in runs]),
    )


@dataclass(frozen=True)
class Bench:
    """Each output is kept in `outputs`, and one that is there already is not measured again."""

    build: Path
    outputs: Path
    environment: dict[str, str] = field(default_factory=dict)
    binds_threads: bool = True

    def run(self, label: str, threads: int, program: str, *arguments: str, processes: int = PROCESSES) -> list[str]:
        files = [self.outputs / f"{label}.{threads}.{process}" for process in range(processes)]
        # The driver pins its own threads.
        pinning = {"OMP_PROC_BIND": "true"} if self.binds_threads and program != "epifuse-bench" else {}
        environment = os.environ | self.environment | pinning | {"OMP_NUM_THREADS": str(threads)}
        for file in files:
            if not file.exists():
                print(f"Measuring {file.name}", file=sys.stderr, flush=True)
                file.write_bytes(subprocess.check_output([self.build / "bin" / program, *arguments], env=environment))
        return [file.read_text() for file in files]

    def race(
        self, label: str, threads: int, *arguments: str, milliseconds: int = 150, processes: int = PROCESSES
    ) -> list[Case]:
        options = ["--mode=P", "--vs=onednn", f"--max-ms-per-prb={milliseconds}"]
        options.append("--perf-template=sizes %idx% %ops% %iobytes% %medians%")
        outputs = self.run(label, threads, "epifuse-bench", *options, *arguments, processes=processes)
        return [median_case(runs) for runs in zip(*map(read_cases, outputs), strict=True)]

    def peaks(self, threads: int) -> dict[str, float]:
        """The best that any process saw, in Gop/s, and for `memory` in GB/s."""
        best: dict[str, float] = {}
        for line in "".join(self.run("peaks", threads, SPEED, "peaks")).splitlines():
            name, figure, _ = line.split()
            best[name] = max(best.get(name, 0), float(figure))
        return best
