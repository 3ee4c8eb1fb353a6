#include "counts.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <utility>

namespace epifuse::emulator {
namespace {

using Fields = std::array<std::int64_t, sizeof(Counts) / sizeof(std::int64_t)>;

std::array<std::atomic<std::int64_t>, std::tuple_size_v<Fields>> totals;

}  // namespace

void publish_own_counts() {
    const auto own = std::bit_cast<Fields>(std::exchange(own_counts, {}));
    for (std::size_t field = 0; field < own.size(); ++field)
        if (own[field] != 0) totals[field].fetch_add(own[field], std::memory_order_relaxed);
}

Counts take_counts() {
    Fields all{};
    for (std::size_t field = 0; field < all.size(); ++field) all[field] = totals[field].exchange(0);
    return std::bit_cast<Counts>(all);
}

}  // namespace epifuse::emulator
