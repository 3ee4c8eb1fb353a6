#include "bench/reference/dynamic_src.hpp"

#include <numeric>
#include <span>

#include "bench/reference/sums.hpp"

namespace epifuse::bench {
namespace {

constexpr double largest_code = 127;
constexpr double least_magnitude = 0x1p-120;

void quantize(std::span<double> group) {
    double largest = least_magnitude;
    for (const double x : group) {
        if (!std::isfinite(x))
            return std::fill(group.begin(), group.end(), std::numeric_limits<double>::quiet_NaN());
        largest = std::max(largest, std::abs(x));
    }
    const double factor = to_f32(largest_code / largest);
    const double scale = to_f32(largest / largest_code);
    for (double& x : group) x = std::nearbyint(to_f32(x * factor)) * scale;
}

/// Into how many runs the scales and zero points cut K. Each run is summed in integers.
double run_count(const Problem& problem) {
    const std::int64_t length = problem.reduction_length();
    if (length == 0) return 1;
    std::int64_t run = problem.dynamic_src_length();
    const std::size_t k_axis = problem.weights().dims.size() - 2;
    for (const int tensor : {key::scales(key::weights), key::zero_points(key::weights)}) {
        const auto found = problem.quantization.find(tensor);
        if (found != problem.quantization.end() && found->second.dims[k_axis] > 1)
            run = std::gcd(run, found->second.group_along(k_axis));
    }
    // The manual promises integer sums only for groups of 8. Other elements are dequantised one by one.
    if (run < length && run % 8 != 0) run = 1;
    return static_cast<double>(length) / static_cast<double>(run);
}

}  // namespace

Values as_quantized(Values src, const Problem& problem) {
    const std::size_t length = problem.dynamic_src_length();
    for (std::size_t start = 0; start < src.size(); start += length)
        quantize(std::span(src).subspan(start, length));
    return src;
}

Expected sums_with_dynamic_src(const Problem& problem, const Inputs& inputs, const Values& sums) {
    const double runs = run_count(problem);
    const auto length = static_cast<double>(problem.reduction_length());
    // A run is converted, multiplied by two scales, and added.
    const double share = (runs + 3) * 0x1p-24;
    // A product of two scales may be subnormal, and then loses up to 2^-150 for each unit of the integer sum.
    const double underflow = length * largest_code * 0x1p9 * 0x1p-150;
    const Values magnitudes = summed_magnitudes(problem, inputs);
    Expected results;
    for (std::size_t index = 0; index < sums.size(); ++index) {
        const double sum = sums[index];
        const double magnitude = magnitudes[index];
        if (std::isnan(sum) || magnitude == 0) {
            results.push_back(Interval::of(sum));
            continue;
        }
        const double own_error = length * 0x1p-52 * magnitude;
        const double error = share * (runs == 1 ? std::abs(sum) : magnitude) + underflow + own_error;
        results.push_back({sum - error, sum + error});
    }
    return results;
}

}  // namespace epifuse::bench
