"""The table of all processors, which stands in the README and on the performance page."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from markdown import table
from suites import KINDS

TITLES = {
    "matmul_transformer": "Transformer layers",
    "matmul_epilogue": "Activations on a short sum",
    "conv_vision": "Vision convolutions",
}
BETWEEN_MARKS = re.compile(r"(?<=<!-- headlines -->\n).*(?=<!-- /headlines -->)", re.DOTALL)


@dataclass(frozen=True)
class Headline:
    """One processor's figures, by suite and then by kind of type."""

    processor: str
    features: str
    commit: str
    means: dict[str, dict[str, float]]
    worst: dict[str, dict[str, float]]
    worst_tax: dict[str, float]

    def save(self, file: Path) -> None:
        file.write_text(json.dumps(asdict(self), indent=2) + "\n")

    def cell(self, suite: str, kind: str) -> str:
        mean, worst = self.means[suite].get(kind), self.worst.get(suite, {}).get(kind)
        if mean is None:
            return "-"
        return f"{mean:.2f}" if worst is None else f"{mean:.2f} ({worst:.2f})"

    def rows(self, name: str) -> list[list[str]]:
        rows = [["", title, *(self.cell(suite, kind) for kind in KINDS)] for suite, title in TITLES.items()]
        if self.worst_tax:
            taxes = (f"{self.worst_tax[kind]:.2f}" if kind in self.worst_tax else "-" for kind in KINDS)
            rows.append(["", "Largest fusion tax", *taxes])
        rows[0][0], rows[1][0], rows[2][0] = name, f"with {self.features}", f"at commit {self.commit}"
        return rows


def with_headlines(page: Path, results: Path) -> str:
    """The page's text, with the table between its marks made anew."""
    rows = []
    for file in sorted(results.glob("*.json")):
        headline, details = Headline(**json.loads(file.read_text())), file.with_suffix(".md")
        name = f"[{headline.processor}]({details.relative_to(page.parent)})" if details.exists() else headline.processor
        rows += headline.rows(name)
    text, count = BETWEEN_MARKS.subn(lambda _: table(["Processor", "Work", *KINDS], rows) + "\n", page.read_text())
    if count != 1:
        raise ValueError(f"{page} has no place for the headlines")
    return text
