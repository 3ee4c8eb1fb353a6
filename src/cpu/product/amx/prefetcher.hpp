// Brings the weights that the tiles will read next into the level-2 cache, a few lines in each step.
//
// A prefetch takes a place in the queue that the tiles' loads need. It costs up to a quarter where the data
// is in level 2 already, and saves as much where it is not. So the caches are asked first.
#pragma once

#include "cpu/product/amx/amx_tiling.hpp"
#include "cpu/product/weights_reader.hpp"

namespace epifuse::cpu {

/// How the weights lie in the caller's tensor.
struct PrefetchedWeights {
    PrefetchedWeights(const Contraction& problem, const AmxTiling& tiling, const WeightsReader& weights);

    /// A step reads so many pairs of cache lines, a stride apart. None unless a panel's block is evenly
    /// spaced.
    Dim pairs = 0;
    Dim stride = 2 * cache_line;
    /// So many panels can stay in the level-2 cache from call to call.
    Dim panels_in_level2;
};

/// One thread's.
class Prefetcher {
public:
    Prefetcher(const PrefetchedWeights& weights, Dim panels, x64::AmxCall& call)
        : weights_(weights), panels_(panels), call_(call) {}

    /// Before each block of rows. The block before may have left the weights in the cache.
    void begin() { asks_the_cache_ = !are_warm_ && panels_ <= weights_.panels_in_level2; }
    /// Spreads the weights of `their_steps` from `first` over the `steps` that follow. `first` may be null.
    void aim(const std::byte* first, Dim their_steps, Dim steps);
    void pause() { call_.prefetched_end = nullptr; }

private:
    const PrefetchedWeights& weights_;
    Dim panels_;
    x64::AmxCall& call_;
    bool asks_the_cache_ = false;
    bool are_warm_ = false;
};

}  // namespace epifuse::cpu
