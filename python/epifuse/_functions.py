"""What an epilogue can call on expressions, arrays and numbers. A row is the last axis, or a convolution's channels."""

from ._expressions import Expression, Operand


def index(axis: int) -> Expression:
    """An element's coordinate along that axis."""
    return Expression("index", numbers=(axis,))


def where(condition: Operand, x: Operand, y: Operand) -> Expression:
    return Expression("where", condition, x, y)


def maximum(x: Operand, y: Operand) -> Expression:
    return Expression("maximum", x, y)


def minimum(x: Operand, y: Operand) -> Expression:
    return Expression("minimum", x, y)


def clip(x: Operand, low: float, high: float) -> Expression:
    return Expression("clip", x, numbers=(low, high))


def rint(x: Operand) -> Expression:
    """The nearest whole number, ties to even."""
    return Expression("round", x)


def sqrt(x: Operand) -> Expression:
    return Expression("sqrt", x)


def rsqrt(x: Operand) -> Expression:
    return 1 / sqrt(x)


def exp(x: Operand) -> Expression:
    return Expression("exp", x)


def log(x: Operand) -> Expression:
    return Expression("log", x)


def sin(x: Operand) -> Expression:
    """NaN beyond 2^22, as is `cos`."""
    return Expression("sin", x)


def cos(x: Operand) -> Expression:
    return Expression("cos", x)


def erf(x: Operand) -> Expression:
    return Expression("erf", x)


def tanh(x: Operand) -> Expression:
    return Expression("tanh", x)


def sigmoid(x: Operand) -> Expression:
    return Expression("sigmoid", x)


def relu(x: Operand, slope: float = 0) -> Expression:
    return Expression("relu", x, numbers=(slope,))


def elu(x: Operand, alpha: float = 1) -> Expression:
    return Expression("elu", x, numbers=(alpha,))


def gelu(x: Operand) -> Expression:
    return Expression("gelu", x)


def gelu_tanh(x: Operand) -> Expression:
    return Expression("gelu_tanh", x)


def silu(x: Operand) -> Expression:
    return Expression("silu", x, numbers=(1,))


def mish(x: Operand) -> Expression:
    return Expression("mish", x)


def softplus(x: Operand, beta: float = 1) -> Expression:
    return Expression("softplus", x, numbers=(beta,))


def hardsigmoid(x: Operand) -> Expression:
    """x / 6 + 1 / 2, limited to [0, 1]."""
    return Expression("hardsigmoid", x, numbers=(1 / 6, 0.5))


def hardswish(x: Operand) -> Expression:
    return Expression("hardswish", x, numbers=(1 / 6, 0.5))


def row_sum(x: Operand) -> Expression:
    return Expression("row_sum", x)


def row_mean(x: Operand) -> Expression:
    return Expression("row_mean", x)


def row_max(x: Operand) -> Expression:
    return Expression("row_max", x)


def row_min(x: Operand) -> Expression:
    return Expression("row_min", x)


def softmax(x: Operand) -> Expression:
    return Expression("softmax", x)


def log_softmax(x: Operand) -> Expression:
    return Expression("log_softmax", x)


def layer_norm(x: Operand, epsilon: float = 1e-5) -> Expression:
    """Without a gain or a bias."""
    return Expression("layer_norm", x, numbers=(epsilon,))


def rms_norm(x: Operand, epsilon: float = 1e-6) -> Expression:
    return Expression("rms_norm", x, numbers=(epsilon,))


def rotate_half(x: Operand, half: int) -> Expression:
    """Cuts a row into pairs of runs (a, b), each `half` long, and gives (-b, a) for each."""
    return Expression("rotate_half", x, numbers=(half,))
