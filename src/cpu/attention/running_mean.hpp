// A panel's weighted mean of values, while keys are still to come.
//
// Each query has a *reference* score, and a key's weight is exp(score - reference). The reference is the
// largest score of some earlier block. It moves only if a score is far above it, which is seldom.
#pragma once

#include "cpu/attention/product.hpp"

namespace epifuse::cpu {

using PerQuery = std::array<float, widest_query_panel>;

/// Lies in memory of `floats(shape)`, which it does not own.
class RunningMean {
public:
    static Dim floats(const SumsShape& shape) {
        return 2 * widest_query_panel + shape.rows * shape.row_floats;
    }

    RunningMean(float* memory, const SumsShape& shape, Dim queries)
        : memory_(memory), shape_(shape), queries_(queries) {}

    float* references() const { return memory_; }
    float* sums() const { return memory_ + 2 * widest_query_panel; }

    void clear() const;
    /// Makes sure that scores up to these give no weight that overflows.
    void make_room_for(const PerQuery& largest) const;
    /// False if all are 0.
    bool add_weights(const PerQuery& totals) const;
    /// Takes in the keys of another, which is used up.
    void merge(const RunningMean& other) const;
    /// Turns the sums into the means. A query without weights gets zeros.
    void finish() const;

private:
    float* totals() const { return memory_ + widest_query_panel; }
    void raise_references(const float* scores, float slack) const;
    void scale_sums(const PerQuery& factors) const;

    float* memory_;
    SumsShape shape_;
    Dim queries_;  ///< The live ones.
};

}  // namespace epifuse::cpu
