#include "cpu/product/amx/prefetcher.hpp"

#include <utility>

#include "cpu/runtime/cache_probe.hpp"
#include "jit/x64/host.hpp"

namespace epifuse::cpu {

PrefetchedWeights::PrefetchedWeights(const Contraction& p, const AmxTiling& t, const WeightsReader& weights) {
    const WeightsSource& source = weights.source();
    // Short pieces of plain rows would cost more than they save.
    const bool are_taps_in_order = std::ranges::none_of(p.positions, &Position::has_reversed_taps);
    if (p.packed && (p.taps() == 1 || (t.block_depth >= p.k.size && are_taps_in_order))) {
        pairs = ceil_div(source.bytes(t.step_words * t.weights.word.depth * t.panel), stride);
    } else if (!t.weights.is_staged && p.taps() == 1) {
        pairs = t.step_words;
        stride = weights.step();
    }
    const double panel_bytes = real(p.taps()) * real(p.k.size) * real(source.bytes(t.panel * p.weight_sets));
    panels_in_level2 = p.has_batched_weights()
                           ? 0
                           : static_cast<Dim>(real(x64::host_caches().level2_bytes) * 0.9 / panel_bytes);
}

void Prefetcher::aim(const std::byte* first, Dim their_steps, Dim steps) {
    if (!first || weights_.pairs == 0) return pause();
    // The panels are read in order, so if an early one has stayed, the later ones have too.
    if (std::exchange(asks_the_cache_, false)) are_warm_ = is_in_own_cache(first);
    if (are_warm_) return pause();
    const Dim pairs = their_steps * weights_.pairs;
    call_.prefetched = first;
    call_.prefetched_end =
        std::bit_cast<const std::byte*>(std::bit_cast<Dim>(first) + pairs * weights_.stride);
    call_.prefetched_pairs = ceil_div(pairs, std::max<Dim>(steps, 1));
    call_.prefetch_stride = weights_.stride;
}

}  // namespace epifuse::cpu
