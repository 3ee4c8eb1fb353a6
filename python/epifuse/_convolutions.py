"""From PyTorch's way to describe a convolution to the library's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ._layouts import Layout, Sizes
from ._native import Error
from ._requests import Window

PerAxis = int | Sequence[int]


def _for_each_axis(name: str, given: PerAxis, count: int) -> Sizes:
    values = tuple(given) if isinstance(given, Sequence) else (given,)
    if len(values) not in (1, count):
        raise Error(f"{name} has {len(values)} entries, expected 1 or {count}")
    return values * (count // len(values))


class Geometry(NamedTuple):
    stride: PerAxis = 1
    padding: PerAxis = 0
    dilation: PerAxis = 1
    transposed: bool = False
    output_padding: PerAxis = 0
    groups: int = 1

    def kind(self, winograd: bool) -> str:
        return "deconvolution" if self.transposed else "convolution" if winograd else "direct_convolution"

    def window(self, rank: int) -> Window:
        if not 3 <= rank <= 5:
            raise Error(f"a convolution's tensors have 3 to 5 axes, not {rank}")
        names = ("stride", "dilation", "padding", "output_padding")
        strides, dilations, before, extra = (_for_each_axis(name, getattr(self, name), rank - 2) for name in names)
        if min(strides + dilations) < 1:
            raise Error(f"the strides {strides} and the dilations {dilations} must be at least 1")
        after = tuple(each - more for each, more in zip(before, extra, strict=True)) if self.transposed else before
        return Window(strides, dilations, before, after)

    def in_groups(self, weights: Layout) -> Layout:
        """With the axes (groups, outputs, inputs, taps...)."""
        if self.groups < 1 or weights.sizes[0] % self.groups != 0:
            raise Error(f"{self.groups} groups do not divide the first axis of the weights {weights.sizes}")
        in_a_group = weights.sizes[0] // self.groups
        axes = [(self.groups, in_a_group * weights.strides[0]), (in_a_group, weights.strides[0])]
        axes += zip(weights.sizes[1:], weights.strides[1:], strict=True)
        if self.transposed:
            axes[1], axes[2] = axes[2], axes[1]
        sizes, strides = zip(*axes[self.groups == 1 :], strict=True)
        return Layout(sizes, strides, weights.type)

    def result_sizes(self, src: Sizes, weights: Sizes) -> Sizes:
        if len(weights) != len(src):
            raise Error(f"the input {src} and the weights {weights} must have the same number of axes")
        sizes = [src[0], weights[1] * self.groups if self.transposed else weights[0]]
        for size, taps, stride, dilation, before, after in zip(
            src[2:], weights[2:], *self.window(len(src)), strict=True
        ):
            reach = (taps - 1) * dilation + 1
            if self.transposed:
                sizes.append((size - 1) * stride + reach - before - after)
            else:
                sizes.append((size + before + after - reach) // stride + 1)
        # The library then says why the window does not fit.
        return (*sizes[:2], *(max(size, 1) for size in sizes[2:]))
