"""Writes the graph that runs: PyTorch's operations, and one call for each run of kernels between them."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node

from .constants import Recipe
from .facts import (
    RESHAPES,
    TAKE_ANY_STRIDES,
    Size,
    aten,
    evaluate,
    number_of,
    shape_of,
    source_of,
    strides_of,
    symbols_in,
    traced,
)
from .fusion import Schedule
from .kernels import Kernel
from .planning import Run
from .segments import Segment


def with_strides(tensor: torch.Tensor, strides: Sequence[int]) -> torch.Tensor:
    if tensor.stride() == tuple(strides):
        return tensor
    return torch.empty_strided(tensor.shape, strides, dtype=tensor.dtype, device=tensor.device).copy_(tensor)


def _pinned_values(schedule: Schedule) -> set[Node]:
    """Kernels give their results the strides that suit the next kernel, but for these."""
    pinned: set[Node] = set()
    for node in reversed(schedule.facts.graph.nodes):
        takes_any = getattr(node.target, "overloadpacket", None) in TAKE_ANY_STRIDES or node.target is operator.getitem
        if node in schedule.reasons and not takes_any or node in pinned and schedule.is_view(node):
            pinned.update(node.all_input_nodes)
    return pinned


def _sources_of(kernel: Kernel, schedule: Schedule) -> tuple[list[Node], frozenset[Any]]:
    """The tensors that it reads, behind their views, and the symbols that it depends on."""
    members = kernel.members()
    packed = [product.factors[1] for product in kernel.products if product.is_packed]
    tensors = [parameter for node in packed for parameter in Recipe.of(node).parameters]
    sizes: list[Size] = [size for node in kernel.outputs for size in shape_of(node) + strides_of(node)]
    sizes += kernel.shape
    used = [each for node in kernel.nodes for each in node.all_input_nodes]
    waiting = [each for product in kernel.products for each in product.sources()] + [
        each for each in used if each not in members
    ]
    while waiting:
        node = waiting.pop()
        if number_of(node) is not None:
            sizes.append(number_of(node))
        elif schedule.is_view(node):
            waiting += node.all_input_nodes
        elif "literal" not in node.meta:
            tensors.append(node)
            sizes += shape_of(node) + strides_of(node)
    return tensors, frozenset(symbols_in(sizes))


class _Assembly:
    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self.facts = schedule.facts
        self.pinned = _pinned_values(schedule)
        self.graph = Graph()
        self.made = {node: self.graph.node_copy(node) for node in self.facts.graph.find_nodes(op="placeholder")}
        self.sources = {step: _sources_of(step, schedule) for step in schedule.steps if isinstance(step, Kernel)}

    def run(self) -> Graph:
        # A run also ends where the symbols change, so that a growing cache of keys has only attention planned anew.
        runs = itertools.groupby(
            self.schedule.steps, lambda step: self.sources[step][1] if isinstance(step, Kernel) else None
        )
        for symbols, steps in runs:
            if symbols is None:
                for step in steps:
                    self.value_of(step)
            else:
                self.add_run([step for step in steps if isinstance(step, Kernel)], list(symbols))
        return self.graph

    def call(self, function: Callable[..., Any], *args: Any) -> Node:
        return self.graph.call_function(function, args)

    def values_of(self, symbols: Iterable[Any]) -> tuple[Node, ...]:
        return tuple(self.made[self.facts.symbols[symbol]] for symbol in symbols)

    def size(self, formula: Size) -> Any:
        if not (symbols := list(symbols_in([formula]))):
            return evaluate(formula, {})
        if formula.is_Symbol:
            return self.values_of(symbols)[0]

        def size_from(*values: int) -> Any:
            return evaluate(formula, dict(zip(symbols, values, strict=True)))

        return self.call(size_from, *self.values_of(symbols))

    def value_of(self, node: Any) -> Any:
        if node not in self.made:
            self.made[node] = self.size(number_of(node)) if self.facts.is_known_number(node) else self.copy(node)
        return self.made[node]

    def copy(self, node: Node) -> Node:
        copied = self.graph.node_copy(node, self.value_of)
        if node.target in RESHAPES:
            copied.target = aten.reshape.default
        producer = source_of(node) if node.target is operator.getitem else node
        may_differ = getattr(producer.target, "overloadpacket", None) in TAKE_ANY_STRIDES
        if (
            may_differ
            and node in self.pinned
            and isinstance(traced(node), torch.Tensor)
            and self.facts.are_known(strides_of(node))
        ):
            return self.call(with_strides, copied, tuple(map(self.size, strides_of(node))))
        return copied

    def add_run(self, kernels: list[Kernel], symbols: list[Any]) -> None:
        own = [node for kernel in kernels for node in kernel.outputs]
        inputs = list(dict.fromkeys(node for kernel in kernels for node in self.sources[kernel][0] if node not in own))

        def is_used_outside(node: Node) -> bool:
            return any(
                is_used_outside(user)
                if self.schedule.is_view(user)
                else not self.facts.is_known_number(user) and self.schedule.kernels.get(user) not in kernels
                for user in node.users
            )

        outputs = list(filter(is_used_outside, own))
        segment = Segment(Run(kernels, inputs, outputs, self.pinned, self.schedule.options), symbols)

        def epifuse_kernels(values: Sequence[int], *tensors: torch.Tensor) -> list[torch.Tensor]:
            return segment.call(values, *tensors)

        results = self.call(epifuse_kernels, self.values_of(symbols), *map(self.value_of, inputs))
        for number, node in enumerate(outputs):
            self.made[node] = self.call(operator.getitem, results, number)


def assemble(traced_module: GraphModule, schedule: Schedule) -> GraphModule:
    return GraphModule(traced_module, _Assembly(schedule).run())
