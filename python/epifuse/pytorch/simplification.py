"""Rewrites that let more of a graph fuse."""

from __future__ import annotations

import operator
from collections.abc import Callable

from torch.fx import Graph, Node
from torch.fx.node import map_arg

from .facts import VIEWS, Facts, aten, is_pure, source_of


def _returned(facts: Facts) -> set[Node]:
    """With all that they are views of."""
    nodes = set(facts.graph.output_node().all_input_nodes)
    for node in reversed(facts.graph.nodes):
        if node in nodes and (
            node.target is operator.getitem or node.target in VIEWS or getattr(node.target, "is_view", False)
        ):
            nodes.add(source_of(node))
    return nodes


def merge_equal_nodes(facts: Facts, is_cheap_to_keep: Callable[[Node], bool]) -> None:
    """Each linear layer has views and casts of its own, which hide that two have the same input."""
    # Two results must not become one tensor.
    returned = _returned(facts)
    first: dict[str, Node] = {}
    for node in list(facts.graph.nodes):
        if node in returned or not is_pure(node) or not is_cheap_to_keep(node):
            continue
        # As text, 1 differs from 1.0 and from True.
        key = repr((node.target, map_arg((node.args, node.kwargs), lambda each: each.name)))
        if first.setdefault(key, node) is not node:
            node.replace_all_uses_with(first[key])
            facts.graph.erase_node(node)


def uses_only_first_result(node: Node) -> bool:
    return all(user.target is operator.getitem and user.args[1] == 0 for user in node.users)


def stand_for_first_result(graph: Graph, node: Node) -> None:
    """Only for a node that a kernel will compute."""
    for user in list(node.users):
        user.replace_all_uses_with(node)
        graph.erase_node(user)


def note_literals(graph: Graph) -> None:
    """A tensor that is made from one number becomes a constant of the kernels that read it."""
    for node in graph.find_nodes(op="call_function", target=aten.scalar_tensor.default):
        value = node.meta["val"]
        has_views = any(user.target in VIEWS for user in node.users)
        if (
            not has_views
            and isinstance(node.args[0], int | float)
            and value.dtype.is_floating_point
            and value.device.type == "cpu"
        ):
            node.meta["literal"] = node.args[0]
