"""ATen's pointwise operations and operations on rows, as expressions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch.fx import Node

from .. import _functions as f
from .._expressions import Expression, expression_of
from .facts import FLOATS, Facts, arguments_of, aten, number_of, shape_of, traced


class Unsupported(Exception):
    """Its text says why the node stays with PyTorch."""


class Channelwise(NamedTuple):
    """An input with a value for each channel, which is axis 1 of the result."""

    node: Node


def scaled(x: Any, alpha: Any) -> Any:
    return x if isinstance(alpha, int | float) and alpha == 1 else x * alpha


def _affine(x: Expression, weight: Any, bias: Any) -> Expression:
    x = x if weight is None else x * weight
    return x if bias is None else x + bias


def _clamp(x: Expression, low: Any, high: Any) -> Expression:
    if isinstance(low, int | float) and isinstance(high, int | float) and low <= high:
        return f.clip(x, low, high)
    x = x if low is None else f.maximum(x, low)
    return x if high is None else f.minimum(x, high)


def _batch_norm(x: Expression, *given: Any) -> Expression:
    weight, bias, mean, variance = (
        None if each is None else expression_of(Channelwise(each.source)) for each in given[:4]
    )
    # The kernel computes these two once for each channel.
    scale = _affine(f.rsqrt(variance + given[5]), weight, None)
    return x * scale + _affine(-(scale * mean), None, bias)


def _softplus(x: Expression, beta: float, threshold: float) -> Expression:
    if not 1e-20 < beta < 1e20:
        raise Unsupported("its beta is out of range")
    return f.where(x * beta > threshold, x, f.softplus(x, beta))


def _elu(x: Expression, alpha: float, scale: float, input_scale: float) -> Expression:
    if input_scale != 1:
        raise Unsupported("it scales its input")
    return expression_of(scaled(f.elu(x, alpha), scale))


def _same(x: Expression, *_: Any) -> Expression:
    return x


# Each takes the operation's arguments in the order of its schema.
Lowering = Callable[..., Expression]
_ARITHMETIC: dict[str, Lowering] = {
    "add.Tensor add.Scalar": lambda x, y, alpha: x + scaled(y, alpha),
    "sub.Tensor sub.Scalar": lambda x, y, alpha: x - scaled(y, alpha),
    "rsub.Tensor rsub.Scalar": lambda x, y, alpha: y - scaled(x, alpha),
    "mul.Tensor mul.Scalar": lambda x, y: x * y,
    "div.Tensor div.Scalar": lambda x, y: x / y,
    "addcmul": lambda x, y, z, value: x + scaled(y, value) * z,
    "addcdiv": lambda x, y, z, value: x + scaled(y, value) / z,
    "pow.Tensor_Scalar": lambda x, exponent: x**exponent,
    "neg": lambda x: -x,
    "abs": abs,
    "reciprocal": lambda x: 1 / x,
    "round": f.rint,
    "clamp clamp.Tensor hardtanh": _clamp,
    "clamp_min clamp_min.Tensor maximum": f.maximum,
    "clamp_max clamp_max.Tensor minimum": f.minimum,
    "leaky_relu": lambda x, slope: f.where(x > 0, x, x * slope),
    "_prelu_kernel": lambda x, slopes: f.where(x > 0, x, x * slopes),
    "gelu": lambda x, approximate: f.gelu_tanh(x) if approximate == "tanh" else f.gelu(x),
    "elu": _elu,
    "softplus": _softplus,
    "_native_batch_norm_legit_no_training": _batch_norm,
    **{name: getattr(f, name) for name in ("sqrt", "rsqrt", "exp", "log", "erf", "tanh", "sigmoid", "relu")},
    **{name: getattr(f, name) for name in ("silu", "mish", "hardsigmoid", "hardswish")},
}
_CHOICES: dict[str, Lowering] = {
    "where.self": f.where,
    "masked_fill.Scalar masked_fill.Tensor": lambda x, mask, value: f.where(mask, value, x),
    "clone _to_copy": _same,
}
_LOGIC: dict[str, Lowering] = {
    "logical_not bitwise_not": lambda x: ~x,
    "logical_and bitwise_and.Tensor": lambda x, y: x & y,
    "logical_or bitwise_or.Tensor": lambda x, y: x | y,
}
_COMPARISONS: dict[str, Lowering] = {
    f"{name}.Tensor {name}.Scalar": getattr(Expression, f"__{name}__") for name in ("lt", "le", "gt", "ge", "eq", "ne")
}
_ROW_VALUES: dict[str, Lowering] = {
    "mean.dim": lambda x, *_: f.row_mean(x),
    "sum.dim_IntList": lambda x, *_: f.row_sum(x),
    "amax": lambda x, *_: f.row_max(x),
    "amin": lambda x, *_: f.row_min(x),
}
_OF_ROWS: dict[str, Lowering] = {
    "_softmax": lambda x, *_: f.softmax(x),
    "_log_softmax": lambda x, *_: f.log_softmax(x),
    "_safe_softmax": lambda x, *_: f.where(f.row_max(x) == -math.inf, 0, f.softmax(x)),
    "native_layer_norm": lambda x, _, weight, bias, epsilon: _affine(f.layer_norm(x, epsilon), weight, bias),
}


def _by_overload(table: dict[str, Lowering]) -> dict[object, Lowering]:
    split = ((name.partition("."), lowering) for names, lowering in table.items() for name in names.split())
    return {getattr(getattr(aten, name), overload or "default"): lowering for (name, _, overload), lowering in split}


CHOICES, LOGIC, COMPARISONS = map(_by_overload, (_CHOICES, _LOGIC, _COMPARISONS))
ROW_VALUES = _by_overload(_ROW_VALUES)
ROWS = ROW_VALUES | _by_overload(_OF_ROWS)
LOWERINGS = _by_overload(_ARITHMETIC) | CHOICES | LOGIC | COMPARISONS | ROWS


def tensors_of(node: Node) -> list[Node]:
    """The arguments that a kernel reads."""
    return [each for each in node.all_input_nodes if number_of(each) is None and "literal" not in each.meta]


def _check_types(node: Node) -> None:
    result = traced(node).dtype
    given = {traced(each).dtype for each in tensors_of(node)}
    if node.target in COMPARISONS:
        if given != {torch.float32}:
            raise Unsupported("it compares in another type than float32")
    elif node.target in LOGIC:
        if result != torch.bool:
            raise Unsupported("it works on the bits of integers")
    elif result not in FLOATS and not (node.target in CHOICES and given == {result} == {torch.bool}):
        raise Unsupported("its result is no floating-point number")


def _check_row(node: Node) -> None:
    arguments = arguments_of(node)
    rank = len(shape_of(node))
    axes = [-1] * len(arguments["normalized_shape"]) if "normalized_shape" in arguments else arguments["dim"]
    axes = [axes] if isinstance(axes, int) else list(axes or [])
    if rank == 0 or axes not in ([-1], [rank - 1]) or not arguments.get("keepdim", True):
        raise Unsupported("it does not work along the last axis alone, or it drops that")
    if arguments.get("dtype") is not None:
        raise Unsupported("it converts its input")


def lower(node: Node, value_of: Callable[[Node], Any]) -> Expression:
    arguments = (value_of(each) if isinstance(each, Node) else each for each in arguments_of(node).values())
    return LOWERINGS[node.target](*arguments)


def check(node: Node, facts: Facts) -> None:
    """Raises unless a kernel can compute it."""
    tensors = tensors_of(node)
    for each in (node, *tensors):
        if obstacle := facts.obstacle(each):
            raise Unsupported(obstacle)
    numbers = [each for each in node.all_input_nodes if number_of(each) is not None]
    if not all(map(facts.is_known_number, numbers)):
        raise Unsupported("one of its numbers depends on the data")
    if not tensors or not shape_of(node) or node.args[0] not in tensors and node.target is not aten.where.self:
        raise Unsupported("it works on single numbers")
    _check_types(node)
    if node.target in ROWS:
        _check_row(node)
    lower(node, lambda each: expression_of(each) if each in tensors else 1.0)
