/// @file
/// The names of operations.
#pragma once

namespace epifuse {

/// An operation. In the formulas, `a` is alpha and `b` is beta.
enum class algorithm {
    undef = 0,  ///< None.

    convolution_direct = 0x1,    ///< The sum of products, as written.
    convolution_winograd = 0x2,  ///< Fewer multiplications and larger errors, for f32 3x3 layers of stride 1.
    convolution_auto = 0x3,      ///< Whichever of those two is estimated to be faster.

    deconvolution_direct = 0xa,    ///< The sum of products, as written.
    deconvolution_winograd = 0xb,  ///< Refused as unimplemented.

    eltwise_relu = 0x20,  ///< x > 0 ? x : a x
    eltwise_tanh,         ///< tanh x
    eltwise_elu,          ///< x > 0 ? x : a (exp x - 1)
    eltwise_square,       ///< x x
    eltwise_abs,          ///< |x|
    eltwise_sqrt,         ///< sqrt x
    eltwise_linear,       ///< a x + b
    eltwise_soft_relu,    ///< log(1 + exp(a x)) / a
    eltwise_hardsigmoid,  ///< a x + b, limited to [0, 1]
    eltwise_logistic,     ///< 1 / (1 + exp(-x))
    eltwise_exp,          ///< exp x
    eltwise_gelu_tanh,    ///< x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2
    eltwise_swish,        ///< x logistic(a x)
    eltwise_log,          ///< log x
    eltwise_clip,         ///< x, limited to [a, b]
    eltwise_clip_v2,      ///< The same as `eltwise_clip`.
    eltwise_pow,          ///< a x^b
    eltwise_gelu_erf,     ///< x (1 + erf(x / sqrt 2)) / 2
    eltwise_round,        ///< The nearest integer, ties to even.
    eltwise_mish,         ///< x tanh(log(1 + exp x))
    eltwise_hardswish,    ///< x hardsigmoid(x)

    // Going forward, each of these is the function that it is named after.
    eltwise_relu_use_dst_for_bwd = 0x100,
    eltwise_tanh_use_dst_for_bwd,
    eltwise_elu_use_dst_for_bwd,
    eltwise_sqrt_use_dst_for_bwd,
    eltwise_logistic_use_dst_for_bwd,
    eltwise_exp_use_dst_for_bwd,
    eltwise_clip_v2_use_dst_for_bwd,

    // oneDNN lacks these.
    eltwise_erf = 0x1000,  ///< erf x
    eltwise_sin,           ///< sin x, or NaN if |x| > 2^22
    eltwise_cos,           ///< cos x, or NaN if |x| > 2^22

    binary_add = 0x1fff0,  ///< x + y
    binary_mul,            ///< x y
    binary_max,            ///< The larger, or NaN if either is.
    binary_min,            ///< The smaller, or NaN if either is.
    binary_div,            ///< x / y
    binary_sub,            ///< x - y
    binary_ge,             ///< x >= y, as 1 or 0
    binary_gt,             ///< x > y, as 1 or 0
    binary_le,             ///< x <= y, as 1 or 0
    binary_lt,             ///< x < y, as 1 or 0
    binary_eq,             ///< x == y, as 1 or 0
    binary_ne,             ///< x != y, as 1 or 0
    binary_select,         ///< condition != 0 ? x : y

    softmax_accurate = 0x30000,  ///< exp(x - largest) / the sum of those
    softmax_log,                 ///< Its logarithm.
};

/// The direction of a layer. Both forward kinds compute the same, and there is no backward pass.
enum class prop_kind {
    undef = 0,
    forward_training = 64,
    forward_inference = 96,
    forward = forward_training,
};

}  // namespace epifuse
