"""Gathers a graph's nodes into kernels, in one walk.

A kernel is *open* while only its own nodes have used its values, and later nodes may then join it. The first use from
outside closes it, which gives it its place in the schedule.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from torch.fx import Node

from . import pointwise
from .facts import Facts, aten, shape_of, source_of, traced
from .kernels import Kernel
from .options import Options
from .pointwise import LOWERINGS, ROW_VALUES, ROWS, Unsupported, tensors_of
from .products import PRODUCTS, Attention, Product, nodes_only_for_packing, product_of
from .simplification import merge_equal_nodes, note_literals, stand_for_first_result, uses_only_first_result


@dataclass
class Schedule:
    facts: Facts
    options: Options
    steps: list[Kernel | Node] = field(default_factory=list)
    """Views and sizes are no steps: whoever uses one makes it."""
    reasons: dict[Node, str] = field(default_factory=dict)
    """For each step that PyTorch runs."""
    kernels: dict[Node, Kernel] = field(default_factory=dict)
    """By each of their members."""

    def is_view(self, node: Node) -> bool:
        return node not in self.kernels and self.facts.is_view(node)

    def base_of(self, node: Node) -> Node:
        while self.is_view(node):
            node = source_of(node)
        return node


def _rounds_on_purpose(node: Node, user: Node) -> bool:
    """Kernels keep f32 between their nodes. A cast to 16 bits and back must still round."""
    return (
        node.target is aten._to_copy.default
        and traced(node).dtype.itemsize == 2
        and traced(user).dtype != traced(node).dtype
    )


class _Fusion:
    def __init__(self, facts: Facts, options: Options) -> None:
        self.facts = facts
        self.schedule = Schedule(facts, options)
        self.open: list[Kernel] = []

    def run(self) -> Schedule:
        for_packing = nodes_only_for_packing(self.facts)
        for node in list(self.facts.graph.nodes):
            if not node._erased and node.op != "placeholder" and node not in for_packing:
                self.add(node)
        for kernel in dict.fromkeys(self.schedule.kernels.values()):
            members = set(kernel.members())
            kernel.outputs = [value for value in kernel.values() if not members.issuperset(value.users)]
        return self.schedule

    def add(self, node: Node) -> None:
        if (
            node in self.schedule.kernels
            or self.facts.is_view(node)
            or self.facts.is_known_number(node)
            or "literal" in node.meta
        ):
            return
        try:
            product = self.recognize(node)
        except Unsupported as reason:
            node.meta.pop("is_first_result", None)
            self.close_sources(node.all_input_nodes)
            self.schedule.steps.append(node)
            self.schedule.reasons[node] = str(reason)
            return
        if node.meta["is_first_result"]:
            stand_for_first_result(self.facts.graph, node)
        self.start(product) if product else self.join(node)

    def recognize(self, node: Node) -> Product | None:
        if node.target not in PRODUCTS and node.target not in LOWERINGS:
            raise Unsupported("Epifuse has no kernel for it")
        node.meta["is_first_result"] = isinstance(node.meta["val"], tuple | list)
        if not node.users or node.meta["is_first_result"] and not uses_only_first_result(node):
            raise Unsupported("its further results are used")
        if node.target in PRODUCTS:
            return product_of(node, self.facts)
        pointwise.check(node, self.facts)
        return None

    def open_kernel_of(self, node: Node) -> Kernel | None:
        kernel = self.schedule.kernels.get(node)
        return kernel if kernel in self.open else None

    def close_sources(self, nodes: list[Node]) -> None:
        for node in nodes:
            if kernel := self.open_kernel_of(self.schedule.base_of(node)):
                self.open.remove(kernel)
                self.schedule.steps.append(kernel)

    def begin(self, kernel: Kernel) -> None:
        self.open.append(kernel)
        self.schedule.kernels.update(dict.fromkeys(kernel.members(), kernel))

    def start(self, product: Product) -> None:
        self.close_sources(product.sources())
        self.begin(Kernel(shape_of(product.result), [product]))
        if isinstance(product, Attention):
            self.close_sources([product.node])

    def shape_of_kernel_for(self, node: Node) -> tuple[object, ...]:
        if node.target in ROW_VALUES:
            return shape_of(source_of(node))
        # What is computed from a row value stays with its row.
        for argument in tensors_of(node) if node.target not in ROWS else []:
            kernel = self.open_kernel_of(argument)
            if kernel and kernel.is_row_value(argument) and shape_of(argument) == shape_of(node):
                return kernel.shape
        return shape_of(node)

    def join(self, node: Node) -> None:
        arguments = tensors_of(node)
        self.close_sources(
            [each for each in arguments if self.schedule.is_view(each) or _rounds_on_purpose(each, node)]
        )
        if node.target is aten._native_batch_norm_legit_no_training.default:
            self.close_sources(arguments[1:])
        joined = Kernel(self.shape_of_kernel_for(node), nodes=[node])
        # The latest product's sums are the likeliest to have no other use.
        for kernel in [each for each in reversed(self.open) if each in map(self.open_kernel_of, arguments)]:
            if both := kernel.joined(joined):
                self.open.remove(kernel)
                joined = both
        self.close_sources(arguments)
        self.begin(joined)


def fuse(facts: Facts, options: Options) -> Schedule:
    merge_equal_nodes(
        facts,
        lambda node: (
            facts.is_view(node) or node.target in (aten._to_copy.default, aten.scalar_tensor.default, aten.where.self)
        ),
    )
    note_literals(facts.graph)
    return _Fusion(facts, options).run()
