"""What is known of a graph's values before any of them exists."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable, Mapping
from typing import Any

import sympy
import torch
from torch.fx import Graph, Node
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols

from .._layouts import Sizes
from .._native import Type

aten: Any = torch.ops.aten

FLOATS = {torch.float32: Type.f32, torch.bfloat16: Type.bf16, torch.float16: Type.f16}
TYPES = FLOATS | {torch.bool: Type.u8, torch.uint8: Type.u8, torch.int8: Type.s8, torch.int32: Type.s32}

RESHAPES = {aten.view.default, aten._unsafe_view.default}
VIEWS = RESHAPES | {
    *(
        each.default
        for each in (aten.t, aten.permute, aten.expand, aten.unsqueeze, aten.squeeze, aten.alias, aten.detach)
    ),
    *(aten.transpose.int, aten.select.int, aten.slice.Tensor, aten.squeeze.dim, aten.squeeze.dims, aten.unbind.int),
    *(aten.split.Tensor, aten.split_with_sizes.default),
}
# PyTorch runs these as well on channels-last images. It gets the strides that it traced for all else.
TAKE_ANY_STRIDES = {
    *(aten.max_pool2d_with_indices, aten.avg_pool2d, aten._adaptive_avg_pool2d, aten.mean, aten.cat, aten.index),
    *(aten.upsample_nearest2d, aten.upsample_bilinear2d, aten._unsafe_index, aten.constant_pad_nd),
}

# A size is an int, or a formula of the sizes that the graph gets at each call.
Size = Any
Symbols = Mapping[sympy.Symbol, int]


def frozen(number: Any) -> Size:
    """Comparing PyTorch's symbolic numbers would narrow the sizes that the graph is valid for."""
    if not isinstance(number, torch.SymInt | torch.SymFloat):
        return number
    formula = number.node.expr
    return int(formula) if formula.is_Integer else formula


def symbols_in(sizes: Iterable[Size]) -> set[sympy.Symbol]:
    return {symbol for size in sizes if isinstance(size, sympy.Basic) for symbol in size.free_symbols}


@functools.lru_cache(maxsize=4096)
def _substitute(formula: sympy.Expr, values: frozenset[tuple[sympy.Symbol, int]]) -> int | float:
    number = formula.xreplace({symbol: sympy.Integer(value) for symbol, value in values})
    return int(number) if number.is_Integer else float(number)


def evaluate(size: Size, symbols: Symbols) -> Any:
    if not isinstance(size, sympy.Basic):
        return size
    return symbols[size] if size.is_Symbol else _substitute(size, frozenset(symbols.items()))


def evaluate_all(sizes: Iterable[Size], symbols: Symbols) -> Sizes:
    return tuple(evaluate(size, symbols) for size in sizes)


def traced(node: Node) -> Any:
    """A stand-in for the node's value. Of a norm or attention, for the first of its results."""
    value = node.meta.get("val")
    return value[0] if node.meta.get("is_first_result") else value


def shape_of(node: Node) -> tuple[Size, ...]:
    return tuple(map(frozen, traced(node).shape))


def strides_of(node: Node) -> tuple[Size, ...]:
    return tuple(map(frozen, traced(node).stride()))


def number_of(node: Node) -> Size | None:
    value = traced(node)
    return frozen(value) if isinstance(value, int | float | torch.SymInt | torch.SymFloat) else None


def source_of(view: Node) -> Node:
    source = view.args[0]
    assert isinstance(source, Node)
    return source


def arguments_of(node: Node) -> dict[str, Any]:
    """By name, with the defaults."""
    assert isinstance(node.target, torch._ops.OpOverload)
    parameters = node.target._schema.arguments
    given = dict(zip((each.name for each in parameters), node.args, strict=False)) | dict(node.kwargs)
    return {each.name: given.get(each.name, each.default_value) for each in parameters}


class Facts:
    def __init__(self, graph: Graph, parameters: Iterable[int]) -> None:
        """`parameters` are the numbers of the inputs that belong to the model."""
        self.graph = graph
        inputs = graph.find_nodes(op="placeholder")
        self.parameters = {inputs[number] for number in parameters}
        sizes = (node for node in inputs if isinstance(traced(node), torch.SymInt))
        # An unbacked size may be 0, and a kernel then leaves its sums along that axis unwritten.
        self.symbols = {
            number_of(node): node
            for node in sizes
            if isinstance(number_of(node), sympy.Symbol) and not free_unbacked_symbols(traced(node))
        }

    def are_known(self, sizes: Iterable[Size]) -> bool:
        """False for those that depend on the elements of a tensor."""
        return symbols_in(sizes) <= self.symbols.keys()

    def is_known_number(self, node: Node) -> bool:
        return number_of(node) is not None and self.are_known([number_of(node)])

    def is_view(self, node: Node) -> bool:
        if node.target is operator.getitem:
            return self.is_view(source_of(node))
        return (
            node.target in VIEWS
            and all(map(self.is_known_number, node.all_input_nodes[1:]))
            and self.obstacle(source_of(node), any_type=True) is None
        )

    def obstacle(self, node: Node, *, any_type: bool = False) -> str | None:
        """Why no kernel can read or write this value."""
        value = traced(node)
        if not isinstance(value, torch.Tensor) or value.layout != torch.strided or value.is_neg() or value.is_conj():
            return "it is no ordinary tensor"
        if value.device.type != "cpu":
            return "it is not on the CPU"
        if value.dtype not in TYPES and not any_type:
            return f"the kernels have no {str(value.dtype).removeprefix('torch.')}"
        if not self.are_known(shape_of(node) + strides_of(node)):
            return "its sizes depend on the data"
        return "it has no elements" if 0 in shape_of(node) else "it has over 10 axes" if value.dim() > 10 else None

    def is_constant(self, node: Node) -> bool:
        """Whether it follows from the model's parameters alone, in a few steps."""
        waiting, seen = [node], 0
        while waiting and seen < 16:
            last, seen = waiting.pop(), seen + 1
            if self.obstacle(last) or last.meta.get("is_first_result") or symbols_in(shape_of(last) + strides_of(last)):
                return False
            if last not in self.parameters and not (is_pure(last) and last.all_input_nodes):
                return False
            waiting += last.all_input_nodes
        return not waiting


def is_pure(node: Node) -> bool:
    """Whether equal arguments always give it equal results."""
    target = node.target
    return (
        isinstance(target, torch._ops.OpOverload)
        and target.namespace == "aten"
        and torch.Tag.nondeterministic_seeded not in target.tags
        and "empty" not in target.name()
    )
