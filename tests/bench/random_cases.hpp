// Seeded random command lines for the driver.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace epifuse::bench {

enum class Variety {
    full,      ///< Any types, layouts, quantisation and chain. oneDNN refuses most of these.
    programs,  ///< As `full`, with run-time sizes, tiles, and mostly a program in the place of the chain.
    everyday,  ///< The usual types, layouts and quantisation, with any shape and chain.
};

enum class Size {
    small,   ///< A few tiles, with every kind of tail.
    medium,  ///< The same for AMX, whose tiles are larger.
    large,   ///< Along one or two axes, past the blocks that suit the caches. It takes tens of milliseconds.
};

/// The arguments of one case that Epifuse covers, with a random shape, layouts, types, attributes and
/// epilogue. `driver` is a driver's name, or "winograd" for the convolutions that can use it. "gated" and
/// "standalone" need `Variety::programs`. A seed gives the same case anywhere.
std::vector<std::string> random_case(std::string_view driver, std::uint64_t seed,
                                     Variety variety = Variety::full, Size size = Size::small);

}  // namespace epifuse::bench
