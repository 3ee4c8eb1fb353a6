// Random layers of the kinds that models have, wide enough for the paths that take several panels at once.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace epifuse::bench {

/// The arguments of one matmul or gated matmul in bf16 or int8, the latter often with scales in groups along
/// K.
std::vector<std::string> random_layer(std::uint64_t seed);

}  // namespace epifuse::bench
