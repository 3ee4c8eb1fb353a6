// Spreads the prefetches of the next panel's weights over the steps of this one.
#pragma once

#include "cpu/product/amx/amx_tiling.hpp"
#include "cpu/product/weights_reader.hpp"

namespace epifuse::cpu {

/// How a step's weights lie in the caller's tensor: in that many rows, a stride apart.
struct StepRows {
    StepRows(const Contraction& problem, const AmxTiling& tiling, const WeightsReader& weights);

    Dim count;
    Dim stride;
    /// A panel's block is one stretch of memory, which is best fetched from end to end.
    bool are_in_one_stretch;
    /// So many panels can stay in the level-2 cache from call to call.
    Dim panels_in_level2;
};

/// One thread's.
class WeightsPrefetcher {
public:
    WeightsPrefetcher(const StepRows& rows, Dim panels)
        : rows_(rows), may_be_warm_(panels <= rows.panels_in_level2) {}

    /// For a block whose panels each have that many `units`. `steps` come with the offsets of their own
    /// weights.
    void begin(Dim units, std::span<x64::AmxStep> steps, x64::AmxCall& call);
    /// The next panel starts at `first`, and has that many steps. Null if there is none.
    void aim_at(const std::byte* first, Dim steps, x64::AmxCall& call);
    /// Gives the call's units their shares.
    void share_out(x64::AmxCall& call) {
        call.next_weights = next_;
        next_ += call.units * call.prefetch_unit_stride;
    }

private:
    const StepRows& rows_;
    bool may_be_warm_;
    bool is_warm_ = false;
    const std::byte* next_ = nullptr;
};

}  // namespace epifuse::cpu
