"""ATen's matmuls, convolutions and attention, with which a kernel starts."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch.fx import Node

from .._expressions import Expression, accumulator
from .._operations import causal_mask
from .facts import FLOATS, RESHAPES, Facts, arguments_of, aten, shape_of, traced
from .pointwise import Channelwise, Unsupported, scaled

ValueOf = Callable[[Node], Any]


@dataclass
class Product:
    node: Node
    result: Node
    """The node itself, or a view of it whose sizes the kernel takes."""
    factors: tuple[Node, ...]
    """src comes first."""
    is_packed: bool = False
    """Whether the second factor is a constant."""

    def expression(self, value_of: ValueOf, number: int) -> Expression:
        """Its value, from the accumulator with that number."""
        raise NotImplementedError

    def sources(self) -> list[Node]:
        """What it reads in each call."""
        given = [each for each in arguments_of(self.node).values() if isinstance(each, Node)]
        if self.is_packed:
            given.remove(self.factors[1])
        return given


class Matmul(Product):
    def expression(self, value_of: ValueOf, number: int) -> Expression:
        if self.node.target is not aten.addmm.default:
            return accumulator(number)
        given = arguments_of(self.node)
        sums: Expression = scaled(accumulator(number), given["alpha"])
        return sums + scaled(value_of(given["self"]), given["beta"]) if given["beta"] != 0 else sums

    def pairs_with(self, other: Product) -> bool:
        """Whether both make one gated matmul."""
        if not (isinstance(other, Matmul) and self.is_packed and other.is_packed):
            return False
        return self.factors[0] is other.factors[0] and shape_of(self.factors[1]) == shape_of(other.factors[1])


class Convolution(Product):
    def expression(self, value_of: ValueOf, number: int) -> Expression:
        bias = arguments_of(self.node)["bias"]
        return accumulator() if bias is None else accumulator() + Channelwise(bias)


class Attention(Product):
    def expression(self, value_of: ValueOf, number: int) -> Expression:
        """Of the scores."""
        given = arguments_of(self.node)
        scale = value_of(given["scale"]) if isinstance(given["scale"], Node) else given["scale"]
        score = accumulator() * (shape_of(self.factors[0])[-1] ** -0.5 if scale is None else scale)
        if given["attn_mask"] is not None:
            score += value_of(given["attn_mask"])
        return causal_mask(score) if given["is_causal"] else score


def _splits_outer_axes(node: Node, view: Node) -> bool:
    """Such as the view that gives a linear layer its batch and its tokens back."""
    kept = len(shape_of(node)) - 1
    if view.target not in RESHAPES or len(shape_of(view)) <= kept or shape_of(view)[-kept:] != shape_of(node)[-kept:]:
        return False
    # A bias with rows would have to be split too.
    return node.target is not aten.addmm.default or shape_of(arguments_of(node)["self"])[:-1] in ((), (1,))


def _matmul(node: Node, facts: Facts) -> Product:
    given = arguments_of(node)
    if any(isinstance(given.get(name), Node) for name in ("alpha", "beta")):
        raise Unsupported("its alpha or beta varies")
    src, weights = given.get("mat1", given["self"]), given["mat2"]
    view, *others = node.users
    takes_view = not others and facts.is_view(view) and not facts.obstacle(view) and _splits_outer_axes(node, view)
    is_packed = node.target is not aten.bmm.default and facts.is_constant(weights)
    return Matmul(node, view if takes_view else node, (src, weights), is_packed)


def _convolution(node: Node, facts: Facts) -> Product:
    given = arguments_of(node)
    if len(node.all_input_nodes) > len({given["input"], given["weight"], given["bias"]} - {None}):
        raise Unsupported("its strides, padding or groups vary")
    if min(given["padding"]) < 0:
        raise Unsupported("its padding is negative")
    if given["transposed"] and math.prod(given["stride"]) > 4096:
        raise Unsupported("its strides may be past the limits of a deconvolution")
    return Convolution(node, node, (given["input"], given["weight"]), facts.is_constant(given["weight"]))


def _attention(node: Node, _facts: Facts) -> Product:
    given = arguments_of(node)
    queries, keys, values = factors = (given["query"], given["key"], given["value"])
    channels = shape_of(queries)[-1]
    if given["dropout_p"] != 0:
        raise Unsupported("it has dropout")
    if not isinstance(channels, int) or channels > 4096:
        raise Unsupported("the size of its heads varies, or is over 4,096")
    if shape_of(queries)[0] != shape_of(keys)[0] or shape_of(keys)[:3] != shape_of(values)[:3]:
        raise Unsupported("its keys or values broadcast")
    return Attention(node, node, factors)


PRODUCTS = {
    aten.mm.default: _matmul,
    aten.addmm.default: _matmul,
    aten.bmm.default: _matmul,
    aten.convolution.default: _convolution,
    aten._scaled_dot_product_flash_attention_for_cpu.default: _attention,
}


def product_of(node: Node, facts: Facts) -> Product:
    """Raises unless a kernel can compute it."""
    for each in (node, *node.all_input_nodes):
        if not facts.is_known_number(each) and (obstacle := facts.obstacle(each)):
            raise Unsupported(obstacle)
    if traced(node).dtype not in FLOATS:
        raise Unsupported("it multiplies integers")
    return PRODUCTS[node.target](node, facts)


def nodes_only_for_packing(facts: Facts) -> set[Node]:
    """Such as the cast of a weight under autocast. They run when the weights are packed, and in no call."""
    nodes: set[Node] = set()
    packed_uses: set[tuple[Node, Node]] = set()
    for node in reversed(facts.graph.nodes):
        if node.users and all(user in nodes or (node, user) in packed_uses for user in node.users):
            nodes.add(node)
        elif node.target in PRODUCTS and node.users:
            with contextlib.suppress(Unsupported):
                product = product_of(node, facts)
                if product.is_packed and product.factors[1] not in product.sources():
                    packed_uses.add((product.factors[1], node))
    return nodes
