// Compares an output with what was expected of it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bench/data/tensor.hpp"
#include "bench/reference/epilogue.hpp"

namespace epifuse::bench {

struct Faults {
    std::int64_t count = 0;
    std::vector<std::string> first;  ///< Descriptions of the first few.
};

/// These add to `faults`, where they call the tensor `name`.
void find_wrong_values(Faults& faults, std::string_view name, const Tensor& output, const Expected& expected);
/// Elements whose bits are not the same in two runs. `difference` says what the second had.
void find_changed_values(Faults& faults, std::string_view name, const Tensor& first, const Tensor& second,
                         std::string_view difference);
/// Padding that is not zero, and writes between or around the elements.
void find_stray_bytes(Faults& faults, std::string_view name, const Tensor& output);

/// Why a pass would prove little, or nothing if it would not: nearly all outputs are NaN, zero or saturated.
std::string reason_to_mistrust(const Expected& expected, DataType type);

}  // namespace epifuse::bench
