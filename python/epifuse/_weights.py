"""Weights that are packed ahead, and perhaps quantised."""

from __future__ import annotations

from dataclasses import dataclass

from . import _native
from ._expressions import expression_of, program_of
from ._functions import maximum
from ._layouts import Layout, Sizes, View, dense_strides, row_major, view_of
from ._native import DST, SCALES, SRC, SRC_ORDER, WEIGHTS, ZERO_POINTS, Desc, Error, Memory, Type
from ._requests import Epilogue, Open, Output, Quantization, Request, prepare, reordered, run

GGUF_TYPES = {"q4_0": 2, "q4_1": 3, "q8_0": 8, "q4_k": 12, "q6_k": 14, "mxfp4": 39}


@dataclass(frozen=True)
class Weights:
    """A copy of a layer's weights in the form that the kernels read. It is valid only within this process."""

    shape: Sizes
    """Of the array that they were made from."""
    _codes: Memory
    _quantization: Quantization | None = None
    _scales: Memory | None = None
    _zero_points: Memory | None = None
    _order: Memory | None = None
    _is_transposed: bool = False

    @property
    def nbytes(self) -> int:
        return sum(part.desc.nbytes for _, part in parts_of(self))


def parts_of(weights: Weights, key: int = WEIGHTS) -> list[tuple[int, Memory]]:
    keys = (key, SCALES | key, ZERO_POINTS | key, SRC_ORDER)
    parts = (weights._codes, weights._scales, weights._zero_points, weights._order)
    return [(each, part) for each, part in zip(keys, parts, strict=True) if part is not None]


def _packed_desc(sizes: Sizes, element: Type) -> Desc:
    """It depends on nothing else of a matmul."""
    if len(sizes) != 2:
        raise Error(f"a matmul's packed weights have two axes, K and N, but these have the sizes {sizes}")
    src = row_major((1, sizes[0]), Type.s8 if element in (Type.s8, Type.u8, Type.s4) else element)
    request = Request("matmul", (src, Open(sizes, element), row_major((1, sizes[1]), Type.f32)))
    return prepare(request).primitive.desc_of(WEIGHTS)


def pack_view(matrix: View) -> Weights:
    sizes = matrix.layout.sizes
    return Weights(sizes, reordered(matrix.layout.desc(), matrix.address, _packed_desc(sizes, matrix.layout.type)))


def pack(matrix: object) -> Weights:
    """Packs a K by N matrix for `matmul`."""
    return pack_view(view_of(matrix, "the matrix"))


def _find_scales(matrix: View, group: int, largest_code: int) -> Memory:
    (rows, columns), (row_stride, column_stride), element = matrix.layout
    grouped = Layout((rows // group, group, columns), (group * row_stride, row_stride, column_stride), element)
    scales = row_major((rows // group, 1, columns), Type.f32)
    # A group of zeros must not be divided by 0.
    program = program_of([maximum(abs(expression_of(matrix)) / largest_code, 2**-100)])
    # Without a dst to write, this layout only orders the loops.
    order = sorted(range(3), key=lambda axis: -grouped.strides[axis])
    loops = Layout(grouped.sizes, dense_strides(grouped.sizes, order), Type.f32)
    epilogue = Epilogue(program.steps, (grouped,), None, (Output(scales, program.results[0], is_row_value=True),))
    primitive, keys = prepare(Request("elementwise", (loops,), epilogue))
    memory = Memory(scales.desc())
    run(primitive, zip(keys, (matrix.address, memory.address), strict=True))
    return memory


def quantize_view(matrix: View, how: Quantization, element: Type) -> Weights:
    scales = _find_scales(matrix, how.group, 127 if element == Type.s8 else 7)
    attributes = _native.Attributes()
    attributes.set_scales(DST, 0b11, (how.group, 1), Type.f32)
    codes = Memory(_packed_desc(matrix.layout.sizes, element))
    addresses = [(SRC, matrix.address), (DST, codes.address), (SCALES | DST, scales.address)]
    run(_native.reorder(matrix.layout.desc(), codes.desc, attributes), addresses)
    return Weights(matrix.layout.sizes, codes, how, scales)


def quantize(matrix: object, bits: int = 8, *, group: int | None = None, quantize_input: bool = True) -> Weights:
    """Rounds a K by N matrix to 8 or 4 bits, and packs it. Each `group` neighbours along K share a scale, or all do.

    With `quantize_input`, a matmul rounds its other factor to 8 bits too, and multiplies integers, which is faster.
    """
    view = view_of(matrix, "the matrix")
    sizes = view.layout.sizes
    if bits not in (4, 8):
        raise Error(f"bits is {bits}, expected 8 or 4")
    if len(sizes) != 2 or 0 in sizes:
        raise Error(f"the matrix has the sizes {sizes}, expected two axes with elements")
    group = sizes[0] if group is None else group
    if group < 1 or sizes[0] % group != 0:
        raise Error(f"the group size {group} does not divide K = {sizes[0]}")
    how = Quantization(group, Type.f32, quantizes_src=quantize_input)
    return quantize_view(view, how, Type.s8 if bits == 8 else Type.s4)


def _from_parts(parts: _native._Parts, quantize_input: bool) -> Weights:
    codes, scales, zero_points, order, group = parts
    zeros = zero_points.desc.type if zero_points else None
    how = Quantization(group, scales.desc.type, zeros, order is not None, quantize_input)
    return Weights(tuple(codes.desc.sizes), codes, how, scales, zero_points, order)


def from_gguf(blocks: object, shape: tuple[int, int], kind: str, *, quantize_input: bool = True) -> Weights:
    """Packs the bytes of a GGUF tensor. `shape` is K and N, and `kind` is its type, such as "q4_0"."""
    if kind.lower() not in GGUF_TYPES:
        raise Error(f"the GGUF type is {kind!r}, expected one of {', '.join(GGUF_TYPES)}")
    return _from_parts(_native.pack_gguf(shape, GGUF_TYPES[kind.lower()], blocks), quantize_input)


def from_gptq(
    qweight: object,
    qzeros: object,
    scales: object,
    shape: tuple[int, int],
    *,
    g_idx: object = None,
    group: int = 128,
    bits: int = 4,
    v2: bool = False,
    quantize_input: bool = True,
) -> Weights:
    """Packs a layer of a GPTQ checkpoint. `shape` is K and N."""
    element = view_of(scales, "scales").layout.type
    parts = _native.pack_gptq(shape, qweight, qzeros, scales, g_idx, group, bits, v2, element)
    return _from_parts(parts, quantize_input)


def from_awq(
    qweight: object,
    qzeros: object,
    scales: object,
    shape: tuple[int, int],
    *,
    group: int = 128,
    quantize_input: bool = True,
) -> Weights:
    """Packs a 4-bit layer of an AWQ checkpoint. `shape` is K and N."""
    element = view_of(scales, "scales").layout.type
    return _from_parts(_native.pack_awq(shape, qweight, qzeros, scales, group, element), quantize_input)
