// What a library promises about its results.
#pragma once

namespace epifuse::bench {

/// A result may be off by the largest of the three.
struct ErrorBound {
    double ulps = 0;
    double relative = 0;
    double absolute = 0;
};

struct Accuracy {
    ErrorBound elementary;  ///< exp, log, tanh and logistic.
    ErrorBound power;
    ErrorBound other_functions;
    /// Whether NaN, infinity, s32 saturation, s32 results of more than 24 bits, dynamic scales out of range
    /// and stochastic rounding to subnormals are as documented. If not, an element that meets one may hold
    /// anything.
    bool exact_at_extremes;
    /// Whether it multiplies by the reciprocals of dst scales even where there is more than one.
    bool inverts_every_dst_scale;
    /// If not, fp8 overflows to NaN or infinity whatever was asked for.
    bool can_saturate_fp8;
    bool rounds_fp8_through_f16;
};

/// Below the smallest normal f32, no bound in ulps holds.
inline constexpr double smallest_normal = 0x1p-126;

inline constexpr Accuracy epifuse_accuracy = {
    .elementary = {.ulps = 4},
    .power = {.relative = 2e-5},
    .other_functions = {.ulps = 4, .absolute = 4e-7},
    .exact_at_extremes = true,
    .inverts_every_dst_scale = false,
    .can_saturate_fp8 = true,
    .rounds_fp8_through_f16 = false,
};

/// oneDNN states no bounds. These are close enough to show that it computes the same functions.
inline constexpr ErrorBound onednn_function_bound = {.relative = 4e-5, .absolute = 4e-6};
inline constexpr Accuracy onednn_accuracy = {
    .elementary = onednn_function_bound,
    .power = onednn_function_bound,
    .other_functions = onednn_function_bound,
    .exact_at_extremes = false,
    .inverts_every_dst_scale = true,
    .can_saturate_fp8 = false,
    .rounds_fp8_through_f16 = true,
};

}  // namespace epifuse::bench
