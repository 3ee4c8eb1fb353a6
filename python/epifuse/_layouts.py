"""Where the elements of a strided tensor lie, and other libraries' arrays as such tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ._native import Array, Desc, Error, Type

Sizes = tuple[int, ...]


class Layout(NamedTuple):
    sizes: Sizes
    strides: Sizes
    type: Type

    def desc(self) -> Desc:
        # The library has no tensors without axes.
        return Desc(self.sizes or (1,), self.type, self.strides or (1,))

    def with_rank(self, rank: int) -> Layout:
        """With leading axes of size 1."""
        added = rank - len(self.sizes)
        return Layout((1,) * added + self.sizes, (0,) * added + self.strides, self.type)

    def along(self, axis: int, rank: int) -> Layout:
        """A vector, as it broadcasts along that axis of a tensor."""
        after = rank - 1 - axis
        return Layout(self.sizes + (1,) * after, self.strides + (0,) * after, self.type)


def dense_strides(sizes: Sequence[int], order: Sequence[int]) -> Sizes:
    """`order` lists the axes, the outermost first."""
    strides = [0] * len(sizes)
    stride = 1
    for axis in reversed(order):
        strides[axis] = stride
        stride *= max(sizes[axis], 1)
    return tuple(strides)


def channels_last(rank: int) -> Sizes:
    return (0, *range(2, rank), 1)


def row_major(sizes: Sizes, element: Type) -> Layout:
    return Layout(sizes, dense_strides(sizes, range(len(sizes))), element)


class View(NamedTuple):
    layout: Layout
    address: int
    owner: object
    """Keeps the elements alive."""


def view_of(array: object, name: str, *, to_write: bool = False) -> View:
    try:
        held = Array.to_write(array) if to_write else Array.to_read(array)
    except TypeError:
        wanted = "a writable" if to_write else "an"
        raise TypeError(
            f"{name} must be {wanted} array on the CPU that has DLPack or a buffer, not this {type(array).__name__}"
        ) from None
    if held.type is None:
        raise Error(
            f"{name} has elements of {getattr(array, 'dtype', 'another type')}; "
            "expected float32, bfloat16, float16, float8, int32, int8, uint8 or bool"
        )
    return View(Layout(tuple(held.sizes), tuple(held.strides), held.type), held.address, held)
