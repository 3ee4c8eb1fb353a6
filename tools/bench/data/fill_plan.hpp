// Chooses how large the inputs are: sums must be exact, and land where the epilogue is interesting.
#pragma once

#include "bench/data/spread.hpp"
#include "bench/problem/problem.hpp"

namespace epifuse::bench {

struct FillOptions {
    std::uint64_t seed = 0;
    /// Keeps int8 weights even and within 64. Without VNNI, oneDNN halves them and saturates pairs of
    /// products.
    bool suits_onednn = false;
    /// Keeps the argument of log, sqrt and pow positive, since NaN takes other paths than numbers do.
    bool for_timing = false;
    /// The typical size of the sums, where something after the epilogue has a preference.
    std::optional<double> magnitude = {};
};

struct FillPlan {
    Spread src;
    Spread weights;
    double src_scale = 1;  ///< The size of scales that the driver chooses.
    double weights_scale = 1;
    double dst_scale = 1;
    double magnitude = 1;   ///< The typical size of the scaled sum, and so of the bias and operands.
    bool whole = false;     ///< Small whole numbers only, so that comparisons meet equal values.
    bool positive = false;  ///< Whether the bias and operands must be above zero.
};

FillPlan plan_fill(const Problem& problem, const FillOptions& options);

/// The zero point of src or weights; where it varies, the middle of those that the driver chooses.
double typical_zero_point(const Problem& problem, int tensor, const Spread& spread);

}  // namespace epifuse::bench
