#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <limits>
#include <random>
#include <vector>

#include <epifuse/epifuse.hpp>

namespace speed {

using Work = std::function<void()>;

inline double seconds_of(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The best time of each. They take turns, so that noise hits all alike, and run a few times in a row, so
/// that each finds its own data in the cache.
inline std::vector<double> race(const std::vector<Work>& contenders, int rounds, int runs_in_a_row = 3) {
    std::vector<double> best(contenders.size(), std::numeric_limits<double>::infinity());
    for (int round = 0; round < rounds; ++round)
        for (std::size_t i = 0; i < contenders.size(); ++i)
            for (int run = 0; run < runs_in_a_row; ++run)
                best[i] = std::min(best[i], seconds_of(contenders[i]));
    return best;
}

inline epifuse::engine cpu() { return {epifuse::engine::kind::cpu, 0}; }

/// Row-major f32 between -`limit` and `limit`.
inline epifuse::memory random_tensor(const epifuse::memory::dims& sizes,
                                     const epifuse::engine& device = cpu(), float limit = 0.25f) {
    static std::minstd_rand bits;
    epifuse::memory tensor({sizes, epifuse::memory::data_type::f32, epifuse::memory::dims{}}, device);
    auto* const data = tensor.map_data<float>();
    std::generate_n(data, tensor.get_desc().get_size() / sizeof(float),
                    [&] { return std::uniform_real_distribution<float>(-limit, limit)(bits); });
    tensor.unmap_data(data);
    return tensor;
}

inline epifuse::memory reordered(const epifuse::memory& from, const epifuse::memory::desc& desc) {
    epifuse::memory to(desc, from.get_engine());
    epifuse::stream queue(from.get_engine());
    epifuse::reorder(from, to).execute(queue, from, to);
    queue.wait();
    return to;
}

}  // namespace speed
