"""The calls on arrays. They copy none, and return a new f32 NumPy array unless they are given `out`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._convolutions import Geometry, PerAxis
from ._expressions import Expression, Operand, accumulator, program_of
from ._functions import index, where
from ._layouts import Layout, Sizes, channels_last, view_of
from ._native import DST, KEYS, SECOND_WEIGHTS, SRC, VALUES, WEIGHTS, Desc, Error
from ._requests import Epilogue, Open, Request, Window, prepare, reordered, run
from ._weights import Weights, parts_of

Function = Callable[[Expression], Operand]


class _Call:
    """Collects the arguments of one primitive."""

    def __init__(self) -> None:
        self.addresses: list[tuple[int, int]] = []
        self.owners: list[object] = []

    def read(self, key: int, array: object, name: str) -> Layout:
        view = view_of(array, name)
        self.addresses.append((key, view.address))
        self.owners.append(view.owner)
        return view.layout

    def read_packed(self, key: int, weights: Weights) -> None:
        self.addresses += [(each, part.address) for each, part in parts_of(weights, key)]

    def read_matrix(self, key: int, matrix: object, name: str) -> Layout | Open:
        if not isinstance(matrix, Weights):
            return self.read(key, matrix, name)
        if len(matrix.shape) != 2:
            raise Error(f"{name} was packed for a convolution")
        self.read_packed(key, matrix)
        return Open(matrix.shape, matrix._codes.desc.type, matrix._quantization)

    def finish(
        self,
        kind: str,
        tensors: Sequence[Layout | Open | Desc],
        result: Operand | None,
        sizes: Sizes,
        out: object,
        window: Window | None = None,
    ) -> Any:
        if out is None:
            order = channels_last(len(sizes)) if window else tuple(range(len(sizes)))
            out = np.empty([sizes[axis] for axis in order], np.float32).transpose(np.argsort(order))
        dst = view_of(out, "out", to_write=True)
        if "bool" in str(getattr(out, "dtype", "")):
            raise Error("out has elements of bool, which would get other values than 0 and 1; use uint8")
        if dst.layout.sizes != sizes:
            raise Error(f"out has the sizes {dst.layout.sizes}, but the result has {sizes}")
        program = program_of([] if result is None else [result])
        inputs = [view_of(source, "an operand of the epilogue") for source in program.sources]
        epilogue = Epilogue(program.steps, tuple(each.layout for each in inputs), next(iter(program.results), None))
        primitive, keys = prepare(Request(kind, (*tensors, dst.layout), epilogue, window))
        operands = zip(keys, (each.address for each in inputs), strict=True)
        run(primitive, [*self.addresses, *operands, (DST, dst.address)])
        return out


def _applied(epilogue: Callable[..., Operand], *sums: Expression) -> Operand:
    result = epilogue(*sums)
    if result is None:
        raise TypeError("the epilogue must return an expression, but returned None")
    return result


def _multiply(a: object, factors: Sequence[object], result: Operand | None, out: object) -> Any:
    call = _Call()
    src = call.read(SRC, a, "a")
    weights, *others = (
        call.read_matrix(key, b, "b") for key, b in zip((WEIGHTS, SECOND_WEIGHTS), factors, strict=False)
    )
    if others and (
        others != [weights] or isinstance(weights, Open) and weights.quantization and weights.quantization.has_order
    ):
        raise Error("the weights of a gated matmul must have the same sizes, strides and type, and no act-order")
    if min(len(src.sizes), len(weights.sizes)) < 2:
        raise Error(f"a and b need two axes or more, but have the sizes {src.sizes} and {weights.sizes}")
    rank = max(len(src.sizes), len(weights.sizes))
    src, weights = src.with_rank(rank), weights.with_rank(rank)
    batch = (theirs if ours == 1 else ours for ours, theirs in zip(src.sizes[:-2], weights.sizes, strict=False))
    sizes = (*batch, src.sizes[-2], weights.sizes[-1])
    return call.finish("gated_matmul" if others else "matmul", (src, weights), result, sizes, out)


def matmul(a: object, b: object, *, epilogue: Function | None = None, out: object = None) -> Any:
    """epilogue(a @ b). The axes before the last two broadcast. `b` may be `Weights`."""
    return _multiply(a, [b], _applied(epilogue, accumulator()) if epilogue else None, out)


def gated_matmul(
    a: object, gate: object, up: object, *, epilogue: Callable[[Expression, Expression], Operand], out: object = None
) -> Any:
    """epilogue(a @ gate, a @ up), in one kernel."""
    return _multiply(a, [gate, up], _applied(epilogue, accumulator(0), accumulator(1)), out)


def convolution(
    x: object,
    weights: object,
    *,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
    transposed: bool = False,
    output_padding: PerAxis = 0,
    winograd: bool = True,
    epilogue: Function | None = None,
    out: object = None,
) -> Any:
    """As PyTorch's. The axes are (batch, channels, spatial...), and channels last in memory is the fastest.

    `weights` may come from `pack_convolution`. `winograd` allows that algorithm where it is faster.
    """
    geometry = Geometry(stride, padding, dilation, transposed, output_padding, groups)
    call = _Call()
    src = call.read(SRC, x, "x")
    window = geometry.window(len(src.sizes))
    described: Layout | Desc
    if isinstance(weights, Weights):
        if weights._is_transposed != transposed:
            raise Error(f"transposed is {transposed}, but the weights were packed with {weights._is_transposed}")
        call.read_packed(WEIGHTS, weights)
        sizes, described = geometry.result_sizes(src.sizes, weights.shape), weights._codes.desc
    else:
        given = call.read(WEIGHTS, weights, "weights")
        sizes, described = geometry.result_sizes(src.sizes, given.sizes), geometry.in_groups(given)
    result = _applied(epilogue, accumulator()) if epilogue else None
    return call.finish(geometry.kind(winograd), (src, described), result, sizes, out, window)


def pack_convolution(
    weights: object, *, groups: int = 1, transposed: bool = False, image: Sizes | None = None
) -> Weights:
    """Packs weights for `convolution`. With the usual `image`'s height and width, they may use Winograd's algorithm."""
    view = view_of(weights, "weights")
    shape, element = view.layout.sizes, view.layout.type
    geometry = Geometry(
        padding=0 if transposed else [taps // 2 for taps in shape[2:]], transposed=transposed, groups=groups
    )
    window = geometry.window(len(shape))
    given = geometry.in_groups(view.layout)
    src = (1, shape[0] if transposed else shape[1] * groups, *(image or shape[2:]))
    tensors = (Open(src, element), Open(given.sizes, element), Open(geometry.result_sizes(src, shape), element))
    request = Request(geometry.kind(image is not None), tensors, window=window)
    codes = reordered(given.desc(), view.address, prepare(request).primitive.desc_of(WEIGHTS))
    return Weights(shape, codes, _is_transposed=transposed)


def causal_mask(score: Operand) -> Expression:
    return where(index(3) <= index(2), score, -math.inf)


def attention(
    queries: object,
    keys: object,
    values: object,
    *,
    scale: float | None = None,
    causal: bool = False,
    scores: Function | None = None,
    out: object = None,
) -> Any:
    """softmax(scores(queries @ keys.T * scale)) @ values, with the axes (batch, heads, tokens, channels).

    The scale is 1 / sqrt(channels) unless it is given. With `causal`, query i sees the keys up to i.
    """
    call = _Call()
    tensors = (call.read(SRC, queries, "queries"), call.read(KEYS, keys, "keys"), call.read(VALUES, values, "values"))
    if any(len(each.sizes) != 4 for each in tensors):
        raise Error(f"queries, keys and values need four axes, but have the sizes {[each.sizes for each in tensors]}")
    score: Operand = accumulator() * (max(tensors[0].sizes[3], 1) ** -0.5 if scale is None else scale)
    if scores:
        score = _applied(scores, score)
    sizes = (*tensors[0].sizes[:3], tensors[2].sizes[3])
    return call.finish("attention", tensors, causal_mask(score) if causal else score, sizes, out)
