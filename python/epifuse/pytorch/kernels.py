"""Nodes that one primitive computes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from torch.fx import Node

from .._expressions import Program, expression_of, program_of
from .facts import Size, Symbols, evaluate, number_of, shape_of
from .pointwise import ROWS, lower
from .products import Convolution, Matmul, Product

# Well within what one of the library's programs may have.
MOST_NODES = 48
MOST_ROW_OPERATIONS = 8


@dataclass(eq=False)
class Kernel:
    shape: tuple[Size, ...]
    products: list[Product] = field(default_factory=list)
    """Two in a gated matmul."""
    nodes: list[Node] = field(default_factory=list)
    """The pointwise ones and those on rows, each after its arguments. Row values have a last axis of size 1."""
    outputs: list[Node] = field(default_factory=list)
    """The values that something else uses."""

    def values(self) -> list[Node]:
        return [product.result for product in self.products] + self.nodes

    def members(self) -> list[Node]:
        return list(dict.fromkeys([product.node for product in self.products] + self.values()))

    def joined(self, other: Kernel) -> Kernel | None:
        """Both as one, if a primitive can be that."""
        both = Kernel(self.shape, self.products + other.products, self.nodes + other.nodes)
        rows = sum(node.target in ROWS for node in both.nodes)
        if self.shape != other.shape or len(both.nodes) > MOST_NODES or rows > MOST_ROW_OPERATIONS:
            return None
        match both.products:
            case [Convolution()]:
                # Its rows are its channels, and not its last axis.
                return both if rows == 0 else None
            case [] | [_]:
                return both
            case [Matmul() as first, second] if first.pairs_with(second):
                return both
        return None

    def program(self, symbols: Symbols) -> Program:
        """Its results are the outputs."""
        values: dict[Node, Any] = {}

        def value_of(node: Node) -> Any:
            if node not in values:
                number = node.meta.get("literal", number_of(node))
                values[node] = expression_of(node) if number is None else evaluate(number, symbols)
            return values[node]

        for number, product in enumerate(self.products):
            values[product.result] = product.expression(value_of, number)
        for node in self.nodes:
            values[node] = lower(node, value_of)
        return program_of([values[output] for output in self.outputs])

    def has_rows(self) -> bool:
        return any(node.target in ROWS for node in self.nodes)

    def is_row_value(self, node: Node) -> bool:
        return shape_of(node) != self.shape
