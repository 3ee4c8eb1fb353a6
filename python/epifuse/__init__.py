"""Matmul, convolution and attention with any epilogue fused into the kernel, and a backend for torch.compile."""

from collections.abc import Callable, Mapping

from ._expressions import Expression
from ._functions import (
    clip,
    cos,
    elu,
    erf,
    exp,
    gelu,
    gelu_tanh,
    hardsigmoid,
    hardswish,
    index,
    layer_norm,
    log,
    log_softmax,
    maximum,
    minimum,
    mish,
    relu,
    rint,
    rms_norm,
    rotate_half,
    row_max,
    row_mean,
    row_min,
    row_sum,
    rsqrt,
    sigmoid,
    silu,
    sin,
    softmax,
    softplus,
    sqrt,
    tanh,
    where,
)
from ._native import Error
from ._operations import attention, convolution, gated_matmul, matmul, pack_convolution
from ._weights import Weights, from_awq, from_gguf, from_gptq, pack, quantize

__all__ = [
    "Error",
    "Expression",
    "Weights",
    "attention",
    "clip",
    "convolution",
    "cos",
    "elu",
    "erf",
    "exp",
    "explain",
    "from_awq",
    "from_gguf",
    "from_gptq",
    "gated_matmul",
    "gelu",
    "gelu_tanh",
    "hardsigmoid",
    "hardswish",
    "index",
    "layer_norm",
    "log",
    "log_softmax",
    "matmul",
    "maximum",
    "minimum",
    "mish",
    "pack",
    "pack_convolution",
    "quantize",
    "relu",
    "rint",
    "rms_norm",
    "rotate_half",
    "row_max",
    "row_mean",
    "row_min",
    "row_sum",
    "rsqrt",
    "sigmoid",
    "silu",
    "sin",
    "softmax",
    "softplus",
    "sqrt",
    "tanh",
    "where",
]


def explain(
    model: Callable[..., object], /, *args: object, options: Mapping[str, object] | None = None, **kwargs: object
) -> str:
    """Compiles a PyTorch model, runs it once without gradients, and says what was fused, and what was left and why."""
    from .pytorch.report import explain_model

    return explain_model(model, args, kwargs, options)
