"""Packed weights. They are made once for each parameter, shared by all graphs, and made again when it changes."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import torch
from torch.fx import Node
from torch.fx.node import map_arg

from .._layouts import Layout, View
from .._native import sample
from .._weights import Weights, parts_of
from .facts import TYPES, shape_of, strides_of, traced


def layout_of(tensor: torch.Tensor) -> Layout:
    return Layout(tuple(tensor.shape), tensor.stride(), TYPES[tensor.dtype])


class Recipe:
    """How a constant follows from parameters."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.parameters: list[Node] = []
        self.text = self._describe(node)
        self.spans = [
            traced(each).element_size()
            * (1 + sum((n - 1) * step for n, step in zip(shape_of(each), strides_of(each), strict=True)))
            for each in self.parameters
        ]

    @staticmethod
    def of(node: Node) -> Recipe:
        if "recipe" not in node.meta:
            node.meta["recipe"] = Recipe(node)
        recipe: Recipe = node.meta["recipe"]
        return recipe

    def _describe(self, node: Node) -> str:
        if node.op != "placeholder":
            return f"{node.target}{map_arg((node.args, node.kwargs), self._describe)}"
        self.parameters.append(node)
        return f"{traced(node).dtype}{shape_of(node)}{strides_of(node)}"

    def compute(self, parameters: Sequence[torch.Tensor]) -> View:
        with torch.no_grad():
            tensor = _compute(self.node, dict(zip(self.parameters, parameters, strict=True)))
        return View(layout_of(tensor), tensor.data_ptr(), tensor)


def _compute(node: Node, parameters: Mapping[Node, torch.Tensor]) -> Any:
    if node in parameters:
        return parameters[node]
    assert callable(node.target)
    args, kwargs = map_arg((node.args, node.kwargs), lambda each: _compute(each, parameters))
    return node.target(*args, **kwargs)


class _Entry:
    stamp: object = None
    # With the addresses of their parts.
    packed: tuple[Weights, list[int]]


_entries: dict[Hashable, _Entry] = {}


class Constant:
    def __init__(self, recipe: Recipe, places: Sequence[int], form: Hashable, pack: Callable[[View], Weights]) -> None:
        """`places` are those of the parameters among a segment's inputs. Equal forms have equal `pack`s."""
        self.recipe = recipe
        self.places = places
        self.name = (recipe.text, form)
        self.pack = pack
        # A graph serves every module of its class, so the parameters may be others in the next call.
        self.last: tuple[list[tuple[int, int]], weakref.ref[_Entry]] | None = None

    def _entry_of(self, parameters: list[torch.Tensor]) -> _Entry:
        # A weak reference to the tensor itself would make torch.utils.swap_tensors refuse it.
        identities = [(id(each.untyped_storage()), each.storage_offset()) for each in parameters]
        if (last := self.last) and last[0] == identities and (entry := last[1]()):
            return entry
        key = (self.name, *identities)
        if key not in _entries:
            _entries[key] = _Entry()
            for each in parameters:
                weakref.finalize(each.untyped_storage(), _entries.pop, key, None)
        self.last = identities, weakref.ref(_entries[key])
        return _entries[key]

    def get(self, inputs: Sequence[torch.Tensor]) -> tuple[Weights, list[int]]:
        parameters = [inputs[place] for place in self.places]
        entry = self._entry_of(parameters)
        # PyTorch counts the changes in place, but not those through `.data`, nor those of an inference tensor.
        stamp = [
            (address := each.data_ptr(), each.is_inference() or each._version, sample(address, span))
            for each, span in zip(parameters, self.recipe.spans, strict=True)
        ]
        if stamp != entry.stamp:
            weights = self.pack(self.recipe.compute(parameters))
            entry.packed, entry.stamp = (weights, [part.address for _, part in parts_of(weights)]), stamp
        return entry.packed
