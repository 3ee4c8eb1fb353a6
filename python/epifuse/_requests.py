"""Primitives, from descriptions that are cheap to compare. Equal requests share one."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from . import _native
from ._expressions import Step
from ._layouts import Layout, Sizes
from ._native import DST, WEIGHTS, Desc, Type


class Output(NamedTuple):
    layout: Layout
    step: int
    is_row_value: bool = False


class Epilogue(NamedTuple):
    steps: tuple[Step, ...] = ()
    inputs: tuple[Layout, ...] = ()
    dst_step: int | None = None
    outputs: tuple[Output, ...] = ()
    """Beside dst."""


class Quantization(NamedTuple):
    group: int
    """The neighbours along K that share a scale."""
    scales: Type
    zero_points: Type | None = None
    has_order: bool = False
    quantizes_src: bool = True


class Open(NamedTuple):
    """Weights in whatever layout the primitive reads best."""

    sizes: Sizes
    type: Type
    quantization: Quantization | None = None

    def with_rank(self, rank: int) -> Open:
        """Leading axes of size 1 change no byte of packed weights."""
        return self._replace(sizes=(1,) * (rank - len(self.sizes)) + self.sizes)


class Window(NamedTuple):
    strides: Sizes
    dilations: Sizes
    """1 is a dense window."""
    before: Sizes
    after: Sizes


class Request(NamedTuple):
    kind: str
    """The function of `_native` that makes it."""
    tensors: tuple[Layout | Open | Desc, ...]
    """As that function takes them."""
    epilogue: Epilogue = Epilogue()
    window: Window | None = None


class Prepared(NamedTuple):
    primitive: _native.Primitive
    keys: Sequence[int]
    """Of the epilogue's inputs, and then of its outputs."""


def _describe(tensor: Layout | Open | Desc, attributes: _native.Attributes) -> Desc:
    if isinstance(tensor, Layout):
        return tensor.desc()
    if not isinstance(tensor, Open):
        return tensor
    if how := tensor.quantization:
        mask, groups = 0b11 << len(tensor.sizes) - 2, (how.group, 1)
        is_one_group = how.group == tensor.sizes[-2]
        attributes.set_scales(WEIGHTS, mask, groups, how.scales)
        if how.zero_points:
            attributes.set_zero_points(WEIGHTS, mask, groups, how.zero_points)
        if how.has_order:
            attributes.order_src()
        if how.quantizes_src:
            attributes.quantize_src(0 if is_one_group else how.group)
        attributes.allow_integer_weights()
    return Desc.open(tensor.sizes, tensor.type)


@functools.lru_cache(maxsize=1024)
def prepare(request: Request) -> Prepared:
    attributes = _native.Attributes()
    arguments: list[object] = [_describe(tensor, attributes) for tensor in request.tensors]
    if window := request.window:
        arguments += [window.strides, [each - 1 for each in window.dilations], window.before, window.after]
    steps, inputs, dst_step, outputs = request.epilogue
    described = [(output.layout.desc(), output.step, output.is_row_value) for output in outputs]
    keys = attributes.set_program(steps, [each.desc() for each in inputs], dst_step, described) if steps else []
    return Prepared(getattr(_native, request.kind)(*arguments, attributes), keys)


def run(primitive: _native.Primitive, addresses: Iterable[tuple[int, int]]) -> None:
    """`addresses` come with their keys."""
    keys, buffers = zip(*addresses, strict=True)
    _native.Sequence([(primitive, [(key, number, 0) for number, key in enumerate(keys)])], 0).run(buffers)


def reordered(source: Desc, address: int, desc: Desc) -> _native.Memory:
    memory = _native.Memory(desc)
    run(_native.reorder(source, desc, _native.Attributes()), [(_native.SRC, address), (DST, memory.address)])
    return memory
