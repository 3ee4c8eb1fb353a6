#include "bench/data/dynamic_src.hpp"

#include "bench/data/spread.hpp"

namespace epifuse::bench {
namespace {

using Run = std::span<double>;

/// That of the largest magnitude, or 0 if all are zero.
int top_exponent(Run run) {
    double largest = 0;
    for (const double x : run) largest = std::max(largest, std::abs(x));
    return largest == 0 ? 0 : std::ilogb(largest);
}

void scale_by_power_of_two(Run run, int exponent) {
    for (double& x : run) x = std::ldexp(x, exponent);
}

/// The scale becomes a power of two, and every value a whole number of half steps.
void make_ties(Run group, std::uint64_t bits) {
    const double step = std::ldexp(1.0, top_exponent(group) - 6);
    for (double& x : group) x = std::clamp(std::round(2 * x / step) / 2, -127.0, 127.0) * step;
    double& largest = group[bits % group.size()];
    largest = std::copysign(127 * step, largest);
}

void plant_extremes(Values& src, const Problem& problem, std::uint64_t bits) {
    constexpr std::size_t least_rows = 8;
    const std::size_t length = problem.reduction_length();
    const std::size_t rows = src.size() / length;
    if (rows < least_rows) return;
    const auto row = [&](std::size_t number) {
        return Run(src).subspan((bits % rows + number) % rows * length, length);
    };
    std::ranges::fill(row(0), 0);
    // Under the least magnitude that a scale is made from.
    scale_by_power_of_two(row(1), -123 - top_exponent(row(1)));

    // A NaN would hide all the other rows of a reduction.
    const std::vector<NamedTensor>& tensors = problem.program.tensors;
    if (std::any_of(tensors.begin(), tensors.end(), [](const NamedTensor& tensor) { return tensor.reduced; }))
        return;
    row(2)[hash(bits, 0) % length] = std::numeric_limits<double>::quiet_NaN();
    row(3)[hash(bits, 1) % length] = -std::numeric_limits<double>::infinity();
}

}  // namespace

void vary_dynamic_src(Values& src, const Problem& problem, std::uint64_t seed) {
    if (src.empty()) return;
    const std::size_t length = problem.dynamic_src_length();
    for (std::size_t start = 0; start < src.size(); start += length) {
        const Run group = Run(src).subspan(start, length);
        const std::uint64_t bits = hash(seed, start);
        scale_by_power_of_two(group, -static_cast<int>(bits % 3));
        if ((bits >> 62) == 0) make_ties(group, bits >> 8);
    }
    plant_extremes(src, problem, hash(~seed, 0));
    const auto round = info(problem.src().type).round;
    for (double& x : src) x = round(x);
}

}  // namespace epifuse::bench
