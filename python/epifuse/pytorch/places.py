"""Where the values of a segment lie: in its inputs, in its outputs or in the arena."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch.fx import Node
from torch.fx.node import map_arg

from .. import _native
from .._layouts import Layout, Sizes, dense_strides
from .._requests import Request, prepare
from .arena import Buffer, place_in_arena
from .constants import layout_of
from .facts import RESHAPES, Symbols, evaluate, number_of


class Place(NamedTuple):
    buffer: Buffer
    # A tensor without memory, from which PyTorch works out the strides and the offsets of views.
    geometry: Any = None

    @property
    def layout(self) -> Layout:
        return layout_of(self.geometry)

    @property
    def byte(self) -> int:
        offset: int = 0 if self.geometry is None else self.geometry.storage_offset() * self.geometry.element_size()
        return self.buffer.start + offset


class Places:
    """With the calls that use them, since those decide how long each must live."""

    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.known: dict[Node, Place] = {}
        self.in_arena: list[Buffer] = []
        self.calls: list[tuple[_native.Primitive, Sequence[tuple[int, Place]]]] = []

    def make(self, sizes: Sizes, strides: Sizes, dtype: torch.dtype, number: int | None = None) -> Place:
        """In the buffer with that number, or else in the arena."""
        geometry = torch.empty_strided(sizes, strides, dtype=dtype, device="meta")
        if number is not None:
            return Place(Buffer(number), geometry)
        self.in_arena.append(Buffer(nbytes=math.prod(sizes) * dtype.itemsize, first_use=len(self.calls)))
        return Place(self.in_arena[-1], geometry)

    def call(self, primitive: _native.Primitive, arguments: Sequence[tuple[int, Place]]) -> None:
        for _, place in arguments:
            place.buffer.last_use = len(self.calls)
        self.calls.append((primitive, arguments))

    def reshaped(self, place: Place, sizes: Sequence[int]) -> Place:
        try:
            return Place(place.buffer, place.geometry.view(sizes))
        except RuntimeError:
            # The strides are not those that PyTorch traced.
            given = place.layout
            copy = self.make(given.sizes, dense_strides(given.sizes, range(len(given.sizes))), place.geometry.dtype)
            self.call(
                prepare(Request("reorder", (given, copy.layout))).primitive, [(_native.SRC, place), (_native.DST, copy)]
            )
            return Place(copy.buffer, copy.geometry.view(sizes))

    def of(self, node: Node) -> Place:
        """A node that has none yet is a view."""
        if node not in self.known:
            source, *rest = node.args
            assert isinstance(source, Node) and callable(node.target)
            place = self.of(source)
            args, kwargs = map_arg((rest, node.kwargs), lambda each: evaluate(number_of(each), self.symbols))
            if node.target in RESHAPES:
                self.known[node] = self.reshaped(place, args[0])
            else:
                self.known[node] = Place(place.buffer, node.target(place.geometry, *args, **kwargs))
        return self.known[node]

    def sequence(self) -> _native.Sequence:
        arena_bytes = place_in_arena(self.in_arena)
        calls = [
            (primitive, [(key, place.buffer.number, place.byte) for key, place in arguments])
            for primitive, arguments in self.calls
        ]
        return _native.Sequence(calls, arena_bytes)
