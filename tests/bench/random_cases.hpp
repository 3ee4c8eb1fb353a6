// Seeded random command lines for the driver.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace epifuse::bench {

enum class Variety {
    full,      ///< All that Epifuse covers. oneDNN refuses most of these.
    everyday,  ///< The usual types, layouts and quantisation, with any shape and chain.
};

/// The arguments of one small case that Epifuse covers, with a random shape, layouts, types, attributes and
/// chain of post-ops. `driver` is "matmul", "ip", "reorder" or "conv". A seed gives the same case anywhere.
std::vector<std::string> random_case(std::string_view driver, std::uint64_t seed,
                                     Variety variety = Variety::full);

}  // namespace epifuse::bench
