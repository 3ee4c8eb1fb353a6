// Compares a dst with what was expected of it.
#pragma once

#include <string>
#include <vector>

#include "bench/data/tensor.hpp"
#include "bench/reference/epilogue.hpp"

namespace epifuse::bench {

struct Faults {
    std::int64_t count = 0;
    std::vector<std::string> first;  ///< Descriptions of the first few.
};

Faults find_wrong_values(const Tensor& dst, const Expected& expected);
/// Padding that is not zero, and writes between or around the elements.
Faults find_stray_bytes(const Tensor& dst);

/// Why a pass would prove little, or nothing if it would not: nearly all outputs are NaN, zero or saturated.
std::string reason_to_mistrust(const Expected& expected, DataType type);

}  // namespace epifuse::bench
