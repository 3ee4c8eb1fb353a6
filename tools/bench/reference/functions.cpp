#include "bench/reference/functions.hpp"

#include <functional>
#include <numbers>
#include <stdexcept>

namespace epifuse::bench {
namespace {

algorithm forward_function(algorithm alg) {
    switch (alg) {
        case algorithm::eltwise_relu_use_dst_for_bwd: return algorithm::eltwise_relu;
        case algorithm::eltwise_tanh_use_dst_for_bwd: return algorithm::eltwise_tanh;
        case algorithm::eltwise_elu_use_dst_for_bwd: return algorithm::eltwise_elu;
        case algorithm::eltwise_sqrt_use_dst_for_bwd: return algorithm::eltwise_sqrt;
        case algorithm::eltwise_logistic_use_dst_for_bwd: return algorithm::eltwise_logistic;
        case algorithm::eltwise_exp_use_dst_for_bwd: return algorithm::eltwise_exp;
        case algorithm::eltwise_clip_v2_use_dst_for_bwd:
        case algorithm::eltwise_clip_v2: return algorithm::eltwise_clip;
        default: return alg;
    }
}

double minimum(double x, double y) { return std::isnan(x) || x < y ? x : y; }
double maximum(double x, double y) { return std::isnan(x) || x > y ? x : y; }
double limited(double x, double low, double high) { return minimum(maximum(x, low), high); }

/// x * factor, where a factor of zero wins over an infinite x: the limit of every function that uses it.
double times(double x, double factor) { return factor == 0 && std::isinf(x) ? 0 : x * factor; }

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return maximum(x, 0) + std::log1p(std::exp(-std::abs(x))); }
double gelu_erf(double x) { return times(x, std::erfc(-x / std::numbers::sqrt2) / 2); }
double mish(double x) { return times(x, std::tanh(softplus(x))); }

double gelu_tanh(double x) {
    const double inner = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
    return times(x, logistic(2 * inner));  // (1 + tanh u) / 2, without the cancellation.
}

/// The f32 values within `bound` of `exact`.
Interval within(const ErrorBound& bound, double exact) {
    if (!std::isfinite(exact)) return Interval::of(exact);
    const double size = std::abs(exact);
    const double error = std::max({bound.ulps * step_near(DataType::f32, exact), bound.relative * size,
                                   bound.absolute, size < smallest_normal ? smallest_normal : 0});
    return {to_f32(exact - error), to_f32(exact + error)};
}

Interval power(const Interval& x, double alpha, double beta, const ErrorBound& bound) {
    if (beta == 0) return within(bound, alpha);
    const auto function = [&](double value) {
        const Interval y = within(bound, alpha * std::pow(value, beta));
        // libm has a number for -inf to a fractional power, where the limit is NaN.
        return value == -infinity && beta != std::trunc(beta) ? Interval::anything() : y;
    };
    return image(x, function, {0.0, -0.0});
}

/// `peak` is where the wave first reaches 1.
Interval wave(const Interval& x, double peak, const ErrorBound& bound) {
    constexpr double pi = std::numbers::pi;
    constexpr double largest = 0x1p22;
    const Interval inside{std::max(x.low, -largest), std::min(x.high, largest),
                          x.nan || x.low < -largest || x.high > largest};
    const double turn = peak + std::ceil((inside.low - peak) / pi) * pi;
    return image(inside, [&](double value) { return within(bound, std::cos(value - peak)); },
                 {turn, turn + pi});
}

Interval approximated(const PostOp& op, const Interval& x, const Accuracy& accuracy) {
    const double a = op.alpha;
    const double b = op.beta;
    const auto bounded = [&](const ErrorBound& bound, auto function, std::initializer_list<double> turns) {
        return image(
            x, [&](double value) { return within(bound, function(value)); }, turns);
    };
    const auto elementary = [&](double (*function)(double)) {
        return bounded(accuracy.elementary, function, {0});
    };
    const auto other = [&](auto function, std::initializer_list<double> turns) {
        return bounded(accuracy.other_functions, function, turns);
    };
    const auto hardsigmoid = [&](double value) { return limited(times(value, a) + b, 0, 1); };

    switch (forward_function(op.alg)) {
        case algorithm::eltwise_exp: return elementary(std::exp);
        case algorithm::eltwise_log: return elementary(std::log);
        case algorithm::eltwise_tanh: return elementary(std::tanh);
        case algorithm::eltwise_logistic: return elementary(logistic);
        case algorithm::eltwise_pow: return power(x, a, b, accuracy.power);
        case algorithm::eltwise_sin: return wave(x, std::numbers::pi / 2, accuracy.other_functions);
        case algorithm::eltwise_cos: return wave(x, 0, accuracy.other_functions);
        case algorithm::eltwise_erf: return other([](double v) { return std::erf(v); }, {});
        case algorithm::eltwise_sqrt: return other([](double v) { return std::sqrt(v); }, {0});
        case algorithm::eltwise_elu:
            return other([&](double v) { return v > 0 ? v : a * std::expm1(v); }, {0});
        case algorithm::eltwise_soft_relu: return other([&](double v) { return softplus(a * v) / a; }, {});
        case algorithm::eltwise_hardsigmoid: return other(hardsigmoid, {});
        case algorithm::eltwise_hardswish:
            return other([&](double v) { return times(v, hardsigmoid(v)); },
                         {-b / a, -b / (2 * a), (1 - b) / a});
        // The turning point of each of these is its one minimum.
        case algorithm::eltwise_gelu_erf: return other(gelu_erf, {-0.751791524693564});
        case algorithm::eltwise_gelu_tanh: return other(gelu_tanh, {-0.752461422071016});
        case algorithm::eltwise_mish: return other(mish, {-1.192431214515495});
        case algorithm::eltwise_swish:
            return other([&](double v) { return times(v, logistic(times(v, a))); }, {-1.278464542761074 / a});
        default: throw std::logic_error("the reference lacks an eltwise function");
    }
}

}  // namespace

bool is_approximated(const PostOp& op) {
    const algorithm alg = forward_function(op.alg);
    return op.kind == PostOp::Kind::eltwise && alg != algorithm::eltwise_relu &&
           alg != algorithm::eltwise_abs && alg != algorithm::eltwise_linear &&
           alg != algorithm::eltwise_square && alg != algorithm::eltwise_clip &&
           alg != algorithm::eltwise_round;
}

Interval leaky(const Interval& x, double slope) {
    return image(x, [&](double v) { return v >= 0 ? Interval::of(v) : as_product(times(v, slope)); }, {0});
}

Interval eltwise(const PostOp& op, const Interval& x, const Accuracy& accuracy) {
    switch (forward_function(op.alg)) {
        case algorithm::eltwise_relu: return leaky(x, op.alpha);
        case algorithm::eltwise_abs: return image(x, [](double v) { return std::abs(v); }, {0});
        case algorithm::eltwise_square: return image(x, [](double v) { return as_product(v * v); }, {0});
        case algorithm::eltwise_round: return image(x, [](double v) { return std::nearbyint(v); });
        case algorithm::eltwise_clip:
            return image(x, [&](double v) { return limited(v, op.alpha, op.beta); });
        case algorithm::eltwise_linear: {
            const Interval y = add(multiply(x, op.alpha), op.beta);
            // With alpha 0, an infinite x has the limit beta as well as the formula's NaN.
            return op.alpha == 0 && x.has_numbers() ? y.with(op.beta) : y;
        }
        default: return approximated(op, x, accuracy);
    }
}

Interval binary(algorithm alg, const Interval& x, double y) {
    // A comparison changes its answer at y, and nowhere else.
    const auto compare = [&](auto holds) {
        return image(x, [&](double v) { return holds(v, y) ? 1.0 : 0.0; }, {y});
    };
    switch (alg) {
        case algorithm::binary_add: return add(x, y);
        case algorithm::binary_sub: return add(x, -y);
        case algorithm::binary_mul: return multiply(x, y);
        case algorithm::binary_div: return divide(x, y);
        case algorithm::binary_min: return image(x, [&](double v) { return minimum(v, y); });
        case algorithm::binary_max: return image(x, [&](double v) { return maximum(v, y); });
        case algorithm::binary_ge: return compare(std::greater_equal());
        case algorithm::binary_gt: return compare(std::greater());
        case algorithm::binary_le: return compare(std::less_equal());
        case algorithm::binary_lt: return compare(std::less());
        case algorithm::binary_eq: return compare(std::equal_to());
        case algorithm::binary_ne: return compare(std::not_equal_to());
        default: throw std::logic_error("the reference lacks a binary operation");
    }
}

Interval binary(algorithm alg, const Interval& x, const Interval& y) {
    // A zero may have either sign, which a division tells apart. A comparison turns at the ends of x.
    return image(y, [&](double value) { return binary(alg, x, value); }, {0.0, -0.0, x.low, x.high});
}

}  // namespace epifuse::bench
