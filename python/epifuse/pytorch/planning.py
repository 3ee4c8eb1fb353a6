"""Turns a run of kernels into primitives, for the sizes and strides of one call."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch.fx import Node

from .. import _native
from .._convolutions import Geometry
from .._layouts import Layout, Sizes, View, channels_last, dense_strides
from .._native import DST, KEYS, SCALES, SECOND_WEIGHTS, SRC, VALUES, WEIGHTS
from .._requests import Epilogue, Open, Output, Request, prepare, reordered
from .._weights import Weights, pack_view, quantize_view
from .arena import Buffer
from .constants import Constant, Recipe
from .facts import TYPES, Symbols, arguments_of, evaluate_all, shape_of, strides_of, traced
from .kernels import Kernel
from .options import Options
from .places import Place, Places
from .pointwise import Channelwise
from .products import Attention, Convolution, Matmul, Product

Arguments = list[tuple[int, Place]]


class Run(NamedTuple):
    """Kernels that follow each other."""

    kernels: list[Kernel]
    inputs: list[Node]
    outputs: list[Node]
    pinned: set[Node]
    """The values that must have the strides that PyTorch traced."""
    options: Options


class Plan(NamedTuple):
    """The sequence takes the addresses of the inputs, of the outputs, and of the constants' parts."""

    sequence: _native.Sequence
    outputs: list[tuple[Sizes, Sizes, torch.dtype]]
    constants: list[Constant]


def _order_of(strides: Sizes) -> list[int]:
    return sorted(range(len(strides)), key=lambda axis: -strides[axis])


def _pack_window(geometry: Geometry, desc: _native.Desc, given: View) -> Weights:
    return Weights(given.layout.sizes, reordered(geometry.in_groups(given.layout).desc(), given.address, desc))


class Planner:
    def __init__(self, run: Run, inputs: Sequence[torch.Tensor], symbols: Symbols) -> None:
        self.run = run
        self.symbols = symbols
        self.places = Places(symbols)
        for number, (node, given) in enumerate(zip(run.inputs, inputs, strict=True)):
            expected = evaluate_all(shape_of(node), symbols), traced(node).dtype
            if (tuple(given.shape), given.dtype) != expected:
                raise _native.Error(
                    f"{node.target} gave {tuple(given.shape), given.dtype}, but was traced as {expected}"
                )
            self.places.known[node] = self.places.make(tuple(given.shape), given.stride(), given.dtype, number)
        self.buffer_count = len(run.inputs) + len(run.outputs)
        self.constants: list[Constant] = []

    def plan(self) -> Plan:
        for kernel in self.run.kernels:
            self.add_kernel(kernel)
        outputs = [self.places.of(node).geometry for node in self.run.outputs]
        described = [(tuple(each.shape), each.stride(), each.dtype) for each in outputs]
        return Plan(self.places.sequence(), described, self.constants)

    def add_kernel(self, kernel: Kernel) -> None:
        sizes = evaluate_all(kernel.shape, self.symbols)
        program = kernel.program(self.symbols)
        operands = [self.places.of(each.node if isinstance(each, Channelwise) else each) for each in program.sources]
        inputs = tuple(
            place.layout.along(1, len(sizes)) if isinstance(source, Channelwise) else place.layout
            for source, place in zip(program.sources, operands, strict=True)
        )
        # A view may take a copy, which comes before this kernel's outputs start to live.
        factors = self.factors_of(kernel.products[0], sizes) if kernel.products else []
        order = self.order_of_axes(kernel, sizes, inputs)
        results = [self.make_output(node, order) for node in kernel.outputs]
        stored = [
            Output(place.layout, step, kernel.is_row_value(node))
            for node, place, step in zip(kernel.outputs, results, program.results, strict=True)
        ]

        arguments: Arguments = []
        dst, dst_step = Layout(sizes, dense_strides(sizes, order), _native.Type.f32), None
        if whole := [number for number, output in enumerate(stored) if not output.is_row_value]:
            dst, dst_step, _ = stored.pop(whole[-1])
            arguments.append((DST, results.pop(whole[-1])))
        request = Request("elementwise", (dst,), Epilogue(program.steps, inputs, dst_step, tuple(stored)))
        match kernel.products:
            case [Matmul(), *_]:
                request = self.as_matmul(request, kernel.products, factors, arguments)
            case [Convolution() as product]:
                request = self.as_convolution(request, product, factors, arguments)
            case [Attention()]:
                request = request._replace(kind="attention", tensors=(*(each.layout for each in factors), dst))
                arguments += zip((SRC, KEYS, VALUES), factors, strict=True)
        primitive, keys = prepare(request)
        self.places.call(primitive, [*arguments, *zip(keys, operands + results, strict=True)])

    def factors_of(self, product: Product, sizes: Sizes) -> list[Place]:
        """Those that are not packed."""
        given = [self.places.of(node) for node in product.factors[: 1 if product.is_packed else None]]
        if product.result is product.node:
            return given
        src, *weights = given
        if weights and len(weights[0].layout.sizes) > 2:
            weights = [self.places.reshaped(weights[0], sizes[:-2] + weights[0].layout.sizes[1:])]
        return [self.places.reshaped(src, sizes[:-1] + src.layout.sizes[-1:]), *weights]

    def order_of_axes(self, kernel: Kernel, sizes: Sizes, inputs: Sequence[Layout]) -> Sequence[int]:
        match kernel.products:
            case [Convolution()]:
                return channels_last(len(sizes))
            case [] if not kernel.has_rows() and not any(node.kwargs.get("memory_format") for node in kernel.nodes):
                for each in inputs:
                    if each.sizes == sizes and 0 not in each.strides:
                        return _order_of(each.strides)
            case [Matmul(), *_]:
                return range(len(sizes))
        return _order_of(evaluate_all(strides_of(kernel.values()[-1]), self.symbols))

    def make_output(self, node: Node, order: Sequence[int]) -> Place:
        sizes = evaluate_all(shape_of(node), self.symbols)
        strides = (
            evaluate_all(strides_of(node), self.symbols) if node in self.run.pinned else dense_strides(sizes, order)
        )
        number = len(self.run.inputs) + self.run.outputs.index(node) if node in self.run.outputs else None
        self.places.known[node] = self.places.make(sizes, strides, traced(node).dtype, number)
        return self.places.known[node]

    def constant(self, node: Node, form: Hashable, pack: Callable[[View], Weights], keys: Sequence[int]) -> Arguments:
        recipe = Recipe.of(node)
        self.constants.append(Constant(recipe, [self.run.inputs.index(each) for each in recipe.parameters], form, pack))
        first, self.buffer_count = self.buffer_count, self.buffer_count + len(keys)
        return [(key, Place(Buffer(first + number))) for number, key in enumerate(keys)]

    def as_matmul(
        self, request: Request, products: Sequence[Product], factors: Sequence[Place], arguments: Arguments
    ) -> Request:
        """It adds to `arguments`, as `as_convolution` does."""
        src = factors[0].layout
        arguments += zip((SRC, WEIGHTS), factors, strict=False)
        if not products[0].is_packed:
            return request._replace(
                kind="matmul", tensors=(src, factors[1].layout.with_rank(len(src.sizes)), *request.tensors)
            )
        matrix = products[0].factors[1]
        weights, pack = Open(shape_of(matrix), TYPES[traced(matrix).dtype]), pack_view
        if narrow := self.run.options.quantization(weights.sizes[0]):
            how, element = narrow
            weights, pack = Open(weights.sizes, element, how), lambda matrix: quantize_view(matrix, how, element)
        for key, product in zip((WEIGHTS, SECOND_WEIGHTS), products, strict=False):
            arguments += self.constant(product.factors[1], weights, pack, (key, SCALES | key) if narrow else (key,))
        kind = "matmul" if len(products) == 1 else "gated_matmul"
        return request._replace(kind=kind, tensors=(src, weights.with_rank(len(src.sizes)), *request.tensors))

    def as_convolution(
        self, request: Request, product: Product, factors: Sequence[Place], arguments: Arguments
    ) -> Request:
        given = arguments_of(product.node)
        geometry = Geometry._make(given[name] for name in Geometry._fields)
        src, node = factors[0].layout, product.factors[1]
        arguments += zip((SRC, WEIGHTS), factors, strict=False)
        weights: Layout | Open
        if product.is_packed:
            as_traced = geometry.in_groups(Layout(shape_of(node), strides_of(node), TYPES[traced(node).dtype]))
            weights = Open(as_traced.sizes, as_traced.type)
        else:
            weights = geometry.in_groups(factors[1].layout)
        kind = geometry.kind(self.run.options.winograd)
        request = Request(kind, (src, weights, *request.tensors), request.epilogue, geometry.window(len(src.sizes)))
        if product.is_packed:
            desc = prepare(request).primitive.desc_of(WEIGHTS)
            arguments += self.constant(
                node, (desc, geometry.transposed), partial(_pack_window, geometry, desc), (WEIGHTS,)
            )
        return request
