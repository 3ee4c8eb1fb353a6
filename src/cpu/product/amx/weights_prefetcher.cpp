#include "cpu/product/amx/weights_prefetcher.hpp"

#include <utility>

#include "cpu/runtime/cache_probe.hpp"
#include "jit/x64/host.hpp"

namespace epifuse::cpu {

StepRows::StepRows(const Contraction& p, const AmxTiling& t, const WeightsReader& weights)
    : are_in_one_stretch(p.packed && (p.taps() == 1 || t.block_depth >= p.k.size)) {
    const WeightsSource& source = weights.source();
    const Dim step_depth = t.step_words * t.weights.word.depth;
    if (are_in_one_stretch) {
        stride = 2 * cache_line;
        count = ceil_div(source.bytes(step_depth * t.panel), stride);
    } else {
        const Dim together = p.k.step() == 1 && !p.k.blocks.empty() ? p.k.blocks.front().size : 1;
        count = ceil_div(step_depth, together);
        stride = t.weights.is_staged ? source.bytes(p.k.offset(together)) : weights.step();
    }
    const double panel_bytes = real(p.taps()) * real(p.k.size) * real(source.bytes(t.panel * p.weight_sets));
    panels_in_level2 = p.has_batched_weights()
                           ? 0
                           : static_cast<Dim>(real(x64::host_caches().level2_bytes) * 0.9 / panel_bytes);
}

void WeightsPrefetcher::begin(Dim units, std::span<x64::AmxStep> steps, x64::AmxCall& call) {
    call.prefetched_pairs = ceil_div(rows_.count, units);
    call.prefetch_stride = rows_.stride;
    call.prefetch_unit_stride = call.prefetched_pairs * rows_.stride;
    if (!rows_.are_in_one_stretch) return;
    for (Dim step = 0; step < std::ssize(steps); ++step)
        steps[step].next_weights = step * call.prefetch_unit_stride;
    call.prefetch_unit_stride *= std::ssize(steps);
}

// A prefetch takes a place in the queue that the tiles' loads need. So it costs up to a quarter where the
// weights are in level 2 already, and saves as much where they are not.
void WeightsPrefetcher::aim_at(const std::byte* first, Dim steps, x64::AmxCall& call) {
    // The panels are read in order, so if an early one has stayed, the later ones have too.
    if (first && std::exchange(may_be_warm_, false)) is_warm_ = is_in_own_cache(first);
    next_ = first;
    if (!first || is_warm_)
        call.next_weights_end = nullptr;
    else if (rows_.are_in_one_stretch)
        call.next_weights_end = first + steps * rows_.count * rows_.stride;
    else
        call.next_weights_end = std::bit_cast<const std::byte*>(INTPTR_MAX);
}

}  // namespace epifuse::cpu
