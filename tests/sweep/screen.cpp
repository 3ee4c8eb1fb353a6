#include "screen.hpp"

#include <immintrin.h>

// glibc has these in libmvec, but says so only under -ffast-math.
extern "C" {
#pragma omp declare simd notinbranch
double exp(double) noexcept;
#pragma omp declare simd notinbranch
double expm1(double) noexcept;
#pragma omp declare simd notinbranch
double log(double) noexcept;
#pragma omp declare simd notinbranch
double log1p(double) noexcept;
#pragma omp declare simd notinbranch
double erf(double) noexcept;
#pragma omp declare simd notinbranch
double sin(double) noexcept;
#pragma omp declare simd notinbranch
double cos(double) noexcept;
}

namespace epifuse::test {
namespace {

using Doubles [[gnu::vector_size(32)]] = double;
using Bits [[gnu::vector_size(32)]] = long;
using Floats [[gnu::vector_size(16)]] = float;

inline double at_least(double x, double low) { return x < low ? low : x; }
inline double at_most(double x, double high) { return x > high ? high : x; }
inline double within(double x, double low, double high) { return at_most(at_least(x, low), high); }

/// Beyond these the vector functions turn to scalar code, and no f32 can tell the difference.
inline double tame(double x) { return within(x, -300, 300); }
inline double logistic(double x) { return 1 / (1 + exp(tame(-x))); }
/// NaN below zero. At zero it is wrong, which only sends that input to the reference.
inline double logarithm(double x) { return log(at_least(std::abs(x), 1e-300)) + (x < 0 ? NAN : 0); }

}  // namespace

void estimate_values(const EltwiseCase& c, std::span<const float> inputs, double* values) {
    const double alpha = c.alpha;
    const double beta = c.beta;
    const auto map = [values, x = inputs.data(), count = inputs.size()](auto formula) {
#pragma omp simd
        for (std::size_t i = 0; i < count; ++i) values[i] = formula(x[i]);
    };
    using enum algorithm;
    switch (c.function) {
        case eltwise_abs: return map([](double x) { return std::abs(x); });
        case eltwise_clip: return map([=](double x) { return within(x, alpha, beta); });
        case eltwise_elu:
            return map([=](double x) { return at_least(x, 0) + alpha * expm1(within(x, -300, 0)); });
        case eltwise_erf: return map([](double x) { return erf(x); });
        case eltwise_sin:
            return map(
                [](double x) { return sin(within(x, -0x1p22, 0x1p22)) + (std::abs(x) > 0x1p22 ? NAN : 0); });
        case eltwise_cos:
            return map(
                [](double x) { return cos(within(x, -0x1p22, 0x1p22)) + (std::abs(x) > 0x1p22 ? NAN : 0); });
        case eltwise_exp: return map([](double x) { return exp(tame(x)); });
        case eltwise_gelu_erf:
            return map([](double x) { return x * (1 + erf(x / std::numbers::sqrt2)) / 2; });
        case eltwise_gelu_tanh:
            return map([scale = 2 * std::sqrt(2 / std::numbers::pi)](double x) {
                return x * logistic(scale * (x + 0.044715 * x * x * x));
            });
        case eltwise_hardsigmoid: return map([=](double x) { return within(alpha * x + beta, 0, 1); });
        case eltwise_hardswish: return map([=](double x) { return x * within(alpha * x + beta, 0, 1); });
        case eltwise_linear: return map([=](double x) { return alpha * x + beta; });
        case eltwise_log: return map([](double x) { return logarithm(x); });
        case eltwise_logistic: return map([](double x) { return logistic(x); });
        case eltwise_mish:
            return map([](double x) {
                const double e = exp(tame(x));
                return x * (e * (e + 2) / (e * (e + 2) + 2));
            });
        case eltwise_pow:
            return map(
                [=](double x) { return alpha * exp(beta * logarithm(std::abs(x))) + (x < 0 ? NAN : 0); });
        case eltwise_relu: return map([=](double x) { return at_least(x, 0) + alpha * at_most(x, 0); });
        case eltwise_round: return map([](double x) { return std::nearbyint(x); });
        case eltwise_soft_relu:
            return map([=](double x) {
                return (at_least(alpha * x, 0) + log1p(exp(tame(-std::abs(alpha * x))))) / alpha;
            });
        case eltwise_sqrt: return map([](double x) { return std::sqrt(x); });
        case eltwise_square: return map([](double x) { return x * x; });
        case eltwise_swish: return map([=](double x) { return x * logistic(alpha * x); });
        case eltwise_tanh:
            return map([](double x) {
                const double e = expm1(tame(2 * x));
                return e / (e + 2);
            });
        default: std::abort();
    }
}

float estimate_shares(algorithm function, Tolerance bound, const double* values,
                      std::span<const float> results, float* shares) {
    // Every bound is the larger of a floor, and a multiple of either the value or the power of two below it.
    const double floor = allowed_error(function, 0x1p-200, bound);
    const double factor = allowed_error(function, 0x1p100, bound) / 0x1p100;
    const bool is_stepped = allowed_error(function, 0x1.8p100, bound) == factor * 0x1p100;
    constexpr std::int64_t magnitude = INT64_MAX;
    const std::int64_t kept_bits = is_stepped ? 0x7ff0000000000000 : magnitude;
    // The compiler makes branches of the plain form of this loop.
    const auto in_range = [](Doubles x) { return x > 0x1p128 ? 0x1p128 : x < -0x1p128 ? -0x1p128 : x; };
    const auto keep = [](Doubles x, std::int64_t bits) { return (Doubles)((Bits)x & bits); };
    Floats largest{};
    for (std::size_t i = 0; i < results.size(); i += 4) {
        const Doubles exact = in_range(_mm256_loadu_pd(values + i));
        const Doubles got = in_range(_mm256_cvtps_pd(_mm_loadu_ps(&results[i])));
        const Doubles allowed = factor * keep(exact, kept_bits);
        const Doubles share = keep(got - exact, magnitude) / (allowed < floor ? floor : allowed);
        const Bits both_tiny = (keep(exact, magnitude) < 0x1p-126) & (keep(got, magnitude) <= 0x1p-126);
        const Bits both_nan = (exact != exact) & (got != got);  // NOLINT(misc-redundant-expression)
        const Floats four = _mm256_cvtpd_ps((both_tiny | both_nan) ? 0.0 : share < 1e30 ? share : 1e30);
        _mm_storeu_ps(shares + i, four);
        largest = four > largest ? four : largest;
    }
    return std::max({largest[0], largest[1], largest[2], largest[3]});
}

}  // namespace epifuse::test
