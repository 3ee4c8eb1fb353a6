// Random matmuls as language models have them: weights quantised in groups along K, and experts.
#pragma once

#include "random_cases.hpp"

namespace epifuse::bench {

std::vector<std::string> random_language_layer(std::uint64_t seed, Size size);

}  // namespace epifuse::bench
