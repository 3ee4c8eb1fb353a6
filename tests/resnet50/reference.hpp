// A narrow ResNet-50 with random weights, as plain loops in double precision. Batch norm is not folded,
// and no code is shared with the example or the library.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace resnet50_test {

struct Parameter {
    std::vector<int> shape;
    std::vector<float> values;
};
using Parameters = std::map<std::string, Parameter>;

inline constexpr int side = 224;
inline constexpr int classes = 10;

/// The logits for a 3 x side x side input. Parameters that are missing are drawn and added, so the first call
/// makes the network.
std::vector<double> reference_logits(Parameters& parameters, const std::vector<float>& input);

/// The bytes of a safetensors file.
std::string serialize(const Parameters& parameters);

}  // namespace resnet50_test
