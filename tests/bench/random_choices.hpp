// The random parts that cases of all drivers are made of.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>

#include "bench/problem/dims.hpp"

namespace epifuse::bench {

/// Draw in separate statements, or within braces: the order of a call's arguments depends on the compiler.
class RandomChoices {
public:
    explicit RandomChoices(std::uint64_t seed) : engine_(seed) {}

    /// The standard's distributions differ between libraries; its engines do not.
    int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
    bool one_in(int count) { return between(1, count) == 1; }
    std::string pick(std::initializer_list<const char*> words) {
        return words.begin()[between(0, static_cast<int>(words.size()) - 1)];
    }

    /// From 1 to `most`; often 1, and often next to a multiple of a vector's length.
    int size(int most);
    /// From 1 to `most`, with every order of magnitude as likely; often a round number, or next to one.
    int magnitude(int most);
    int mask(std::size_t rank) { return between(0, (1 << rank) - 1); }
    /// Any but e8m0.
    std::string type() {
        return one_in(3) ? pick({"f16", "f8_e5m2", "f8_e4m3", "f4_e2m1", "s4", "u4"})
                         : pick({"f32", "f32", "bf16", "s32", "s8", "u8"});
    }
    /// Plain, permuted or blocked.
    std::string tag(std::size_t rank);
    /// From now on no tag is blocked, as run-time sizes demand.
    void avoid_blocks() { may_block_ = false; }
    bool avoids_blocks() const { return !may_block_; }
    /// With gaps, and the axes in any order.
    std::string strides(const Dims& dims);
    /// Perhaps none.
    std::string post_ops(const Dims& dst);

private:
    std::string axis_order(std::size_t rank);
    std::string post_op(const Dims& dst);

    std::mt19937_64 engine_;
    bool may_block_ = true;
};

}  // namespace epifuse::bench
