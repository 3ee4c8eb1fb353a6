// The eltwise functions in double precision, their error bounds, and inputs to try them on.
#pragma once

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <numbers>
#include <ostream>
#include <string>
#include <vector>

#include <epifuse/algorithm.hpp>

namespace epifuse::test {

struct EltwiseCase {
    std::string name;
    algorithm function;
    float alpha = 0;
    float beta = 0;

    friend std::ostream& operator<<(std::ostream& out, const EltwiseCase& c) {
        return out << c.name << ':' << c.alpha << ':' << c.beta;
    }
};

/// Each function with parameters that reach each of its forms.
inline std::vector<EltwiseCase> eltwise_cases() {
    using enum algorithm;
    std::vector<EltwiseCase> cases = {
        {"abs", eltwise_abs},           {"exp", eltwise_exp},
        {"gelu_erf", eltwise_gelu_erf}, {"gelu_tanh", eltwise_gelu_tanh},
        {"log", eltwise_log},           {"logistic", eltwise_logistic},
        {"mish", eltwise_mish},         {"round", eltwise_round},
        {"sqrt", eltwise_sqrt},         {"square", eltwise_square},
        {"tanh", eltwise_tanh},         {"erf", eltwise_erf},
        {"sin", eltwise_sin},           {"cos", eltwise_cos},
    };
    for (const float alpha : {0.f, 0.1f, 3.f, -0.5f}) cases.push_back({"relu", eltwise_relu, alpha});
    for (const float alpha : {1.f, 0.f, -2.f, 1000.f}) cases.push_back({"elu", eltwise_elu, alpha});
    for (const float alpha : {1.f, -1.f, 1.702f, -50.f, 1e25f, 0.9f, -0.3f, 1e-3f, 1e-25f, 0.f}) {
        cases.push_back({"soft_relu", eltwise_soft_relu, alpha});
        cases.push_back({"swish", eltwise_swish, alpha});
    }
    for (const auto& [alpha, beta] :
         {std::pair{1.f / 6, 0.5f}, {-2.f, -0.f}, {0.f, 0.25f}, {0.f, -1.f}, {3.f, 7.f}}) {
        cases.push_back({"linear", eltwise_linear, alpha, beta});
        cases.push_back({"clip", eltwise_clip, alpha, beta});
        cases.push_back({"hardsigmoid", eltwise_hardsigmoid, alpha, beta});
        cases.push_back({"hardswish", eltwise_hardswish, alpha, beta});
    }
    for (const float beta : {0.f, 0.5f, -0.5f, 1.f, 2.f, 3.f, 16.f, -1.f, -2.f, -3.f, 18.f, 1.7f, -0.01f,
                             1000.5f, -3e6f, INFINITY})
        cases.push_back({"pow", eltwise_pow, 1, beta});
    for (const float alpha : {-3.f, 2e-38f, 3e38f, 0.f})
        for (const float beta : {0.f, 0.5f, 2.f, -1.f, 21.f, 1.7f})
            cases.push_back({"pow", eltwise_pow, alpha, beta});
    return cases;
}

/// The formula, or its limit where the formula would multiply zero by infinity.
inline double exact_eltwise(const EltwiseCase& c, double x) {
    const double alpha = c.alpha;
    const double beta = c.beta;
    if (std::isnan(x)) return c.function == algorithm::eltwise_pow && beta == 0 ? alpha : x;
    const auto times = [](double a, double b) {
        return (a == 0 || b == 0) && !std::isnan(a + b) ? 0 : a * b;
    };
    const auto logistic = [](double z) { return 1 / (1 + std::exp(-z)); };
    const auto softplus = [](double z) { return std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z))); };
    const double line = times(alpha, x) + beta;
    switch (c.function) {
        case algorithm::eltwise_abs: return std::abs(x);
        case algorithm::eltwise_clip: return std::min(std::max(x, alpha), beta);
        case algorithm::eltwise_elu: return x > 0 ? x : alpha * std::expm1(x);
        case algorithm::eltwise_erf: return std::erf(x);
        case algorithm::eltwise_sin: return std::abs(x) > 0x1p22 ? NAN : std::sin(x);
        case algorithm::eltwise_cos: return std::abs(x) > 0x1p22 ? NAN : std::cos(x);
        case algorithm::eltwise_exp: return std::exp(x);
        case algorithm::eltwise_gelu_erf: return times(x, std::erfc(-x / std::numbers::sqrt2) / 2);
        case algorithm::eltwise_gelu_tanh:
            return times(x, logistic(2 * std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
        case algorithm::eltwise_hardsigmoid: return std::clamp(line, 0.0, 1.0);
        case algorithm::eltwise_hardswish: return times(x, std::clamp(line, 0.0, 1.0));
        case algorithm::eltwise_linear: return line;
        case algorithm::eltwise_log: return std::log(x);
        case algorithm::eltwise_logistic: return logistic(x);
        case algorithm::eltwise_mish: return times(x, std::tanh(softplus(x)));
        case algorithm::eltwise_pow: return times(alpha, std::pow(x, beta));
        case algorithm::eltwise_relu: return x > 0 ? x : times(alpha, x);
        case algorithm::eltwise_round: return std::nearbyint(x);
        case algorithm::eltwise_soft_relu: return softplus(times(alpha, x)) / alpha;
        case algorithm::eltwise_sqrt: return std::sqrt(x);
        case algorithm::eltwise_square: return x * x;
        case algorithm::eltwise_swish: return times(x, logistic(times(alpha, x)));
        case algorithm::eltwise_tanh: return std::tanh(x);
        default: std::abort();
    }
}

/// The distance between neighbours around `value`, in a type with f32's range and that many significant bits.
inline double step_at(double value, int digits) {
    return std::ldexp(1.0, std::max(std::ilogb(value), FLT_MIN_EXP - 1) + 1 - digits);
}

enum class Tolerance {
    f32,
    /// Before a narrow store. With the half step that rounding adds, this is within one step of f16, or 4e-7.
    reduced,
    bf16,
};

inline double allowed_error(algorithm function, double exact, Tolerance bound) {
    if (bound == Tolerance::reduced) return std::max(0x1p-12 * std::abs(exact), 2.3e-7);
    if (bound == Tolerance::bf16) return std::max(step_at(exact, 8), 4e-7);
    switch (function) {
        case algorithm::eltwise_exp:
        case algorithm::eltwise_log:
        case algorithm::eltwise_logistic:
        case algorithm::eltwise_tanh: return 4 * step_at(exact, 24);
        case algorithm::eltwise_pow: return 2e-5 * std::abs(exact);
        default: return std::max(4 * step_at(exact, 24), 4e-7);
    }
}

/// The error as a share of the bound. Infinite for a wrong special value: NaN, a limit, or +0 at 0.
inline double share_of_bound(const EltwiseCase& c, float x, float result, Tolerance bound) {
    const double exact = exact_eltwise(c, x);
    if (std::isnan(exact) || std::isnan(result))
        return std::isnan(exact) && std::isnan(result) ? 0 : INFINITY;
    if (std::bit_cast<std::uint32_t>(x) == 0 && exact == 0)
        return std::bit_cast<std::uint32_t>(result) == 0 ? 0 : INFINITY;
    const bool is_exact_limit =
        std::isinf(x) && (bound != Tolerance::bf16 || exact == 0 || std::abs(exact) == 1);
    if (is_exact_limit || std::isinf(exact)) return result == exact ? 0 : INFINITY;
    // The relative bounds are for normal results.
    if (std::abs(exact) < FLT_MIN && std::abs(result) <= 1.0001 * FLT_MIN) return 0;
    // Overflow rounds as if infinity were 2^128.
    const auto in_range = [](double value) { return std::clamp(value, -0x1p128, 0x1p128); };
    return std::abs(in_range(result) - in_range(exact)) / allowed_error(c.function, in_range(exact), bound);
}

struct WorstError {
    double share = 0;
    float x = 0;
    float result = 0;

    friend std::ostream& operator<<(std::ostream& out, const WorstError& worst) {
        return out << worst.share << " of the bound, giving " << worst.result << " for " << worst.x;
    }
};

inline WorstError worst_error(const EltwiseCase& c, const std::vector<float>& inputs,
                              const std::vector<float>& results, Tolerance bound) {
    WorstError worst;
    for (std::size_t i = 0; i < inputs.size(); ++i)
        if (const double share = share_of_bound(c, inputs[i], results[i], bound); share > worst.share)
            worst = {share, inputs[i], results[i]};
    return worst;
}

/// Special values, and every stride-th float. The sweep is 16 times denser for magnitudes from 2^-4 to 2^7,
/// where the functions bend, and takes in where this case's alpha and beta move the bends.
inline std::vector<float> sweep(const EltwiseCase& c, std::uint32_t stride) {
    std::vector<float> inputs;
    const auto add = [&](float x) { inputs.insert(inputs.end(), {x, -x}); };
    const auto add_range = [&](float low, float high, std::uint32_t step) {
        for (auto bits = std::bit_cast<std::uint32_t>(low); bits < std::bit_cast<std::uint32_t>(high);
             bits += step)
            add(std::bit_cast<float>(bits));
    };
    for (const float x : {0.f, FLT_TRUE_MIN, FLT_MIN, 0.5f, 1.f, 2.f, 2.5f, 14.f, 87.33654f, 88.72284f, 1e4f,
                          FLT_MAX, INFINITY})
        for (const float near : {std::nextafter(x, 0.f), x, std::nextafter(x, INFINITY)}) add(near);
    for (const std::uint32_t nan : {0x7fc00000, 0x7fffffff, 0x7f800001}) add(std::bit_cast<float>(nan));
    add_range(0, INFINITY, stride);

    const std::uint32_t dense = stride / 16 | 1;
    if (c.function == algorithm::eltwise_pow && std::abs(c.beta) > 32) {
        add_range(std::exp2(-130 / std::abs(c.beta)), std::exp2(130 / std::abs(c.beta)), dense / 256 | 1);
    } else {
        const bool is_stretched = c.alpha != 0 && (c.function == algorithm::eltwise_swish ||
                                                   c.function == algorithm::eltwise_soft_relu);
        const float unit = is_stretched ? 1 / std::abs(c.alpha) : 1;
        add_range(0x1p-4f * unit, 0x1p7f * unit, dense);
    }
    return inputs;
}

}  // namespace epifuse::test
