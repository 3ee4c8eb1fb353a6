// Random scales, zero points and rounding that Epifuse covers.
#pragma once

#include <string>
#include <vector>

#include "random_shapes.hpp"

namespace epifuse::bench {

struct TypeNames {
    std::string src;      ///< "undef" for a standalone epilogue without an accumulator.
    std::string weights;  ///< Empty for a reorder or a standalone epilogue.
    std::string dst;
};

/// The --attr- options that go with these types, apart from post-ops.
std::vector<std::string> random_quantization(RandomChoices& random, std::string_view driver,
                                             const Shape& shape, const TypeNames& types);

}  // namespace epifuse::bench
