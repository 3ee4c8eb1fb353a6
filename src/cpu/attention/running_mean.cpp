#include "cpu/attention/running_mean.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "ir/softmax.hpp"

namespace epifuse::cpu {
namespace {

/// How far a score may be above its reference.
constexpr float widest_slack = 8;

/// A factor of 0 gives 0, also for the NaN that a masked key's value may have left.
float scaled(float sum, float factor) {
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(sum * factor) & (factor == 0 ? 0 : ~0U));
}

}  // namespace

void RunningMean::clear() const {
    // A finite reference gives a score of -infinity the weight 0, and the highest does that for all scores.
    std::fill_n(references(), widest_query_panel, FLT_MAX);
    std::fill_n(references(), queries_, -FLT_MAX);
    std::fill(totals(), memory_ + floats(shape_), 0.f);
}

[[gnu::target("avx2")]] void RunningMean::scale_sums(const PerQuery& factors) const {
    const Dim length = shape_.row_floats;
    for (Dim row = 0; row < shape_.rows; ++row) {
        float* const line = sums() + row * length;
        if (shape_.has_row_for_each_query) {
#pragma omp simd
            for (Dim i = 0; i < length; ++i) line[i] = scaled(line[i], factors[row]);
        } else {
#pragma omp simd
            for (Dim i = 0; i < length; ++i) line[i] = scaled(line[i], factors[i]);
        }
    }
}

void RunningMean::raise_references(const float* scores, float slack) const {
    PerQuery factors;
    factors.fill(1);
    bool has_factors = false;
    for (Dim query = 0; query < queries_; ++query) {
        const float rise = scores[query] - references()[query];
        if (!(rise > slack)) continue;
        references()[query] = scores[query];
        if (totals()[query] == 0) continue;
        factors[query] = rise > widest_slack - ir::least_exponent ? 0 : std::exp(-rise);
        totals()[query] *= factors[query];
        has_factors = true;
    }
    if (has_factors) scale_sums(factors);
}

void RunningMean::make_room_for(const PerQuery& largest) const {
    raise_references(largest.data(), widest_slack);
}

bool RunningMean::add_weights(const PerQuery& added) const {
    for (Dim query = 0; query < queries_; ++query) totals()[query] += added[query];
    return std::any_of(added.begin(), added.begin() + queries_, [](float total) { return total != 0; });
}

void RunningMean::merge(const RunningMean& other) const {
    raise_references(other.references(), 0);
    other.raise_references(references(), 0);
    const Dim count = floats(shape_) - widest_query_panel;
    std::transform(totals(), totals() + count, other.totals(), totals(), std::plus());
}

void RunningMean::finish() const {
    PerQuery factors{};
    for (Dim query = 0; query < queries_; ++query)
        factors[query] = totals()[query] == 0 ? 0 : 1 / totals()[query];
    scale_sums(factors);
}

}  // namespace epifuse::cpu
