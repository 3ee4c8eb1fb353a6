#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace files {

using Shape = std::vector<std::int64_t>;

struct Tensor {
    Shape shape;
    std::vector<float> values;  ///< Row-major.
};

/// The f32 tensors of a safetensors file, by name. I64 tensors are left out, and other types refused.
std::map<std::string, Tensor> read_safetensors(const std::string& path);

/// The class names in a Hugging Face config.json, which is the other JSON that comes with weights.
std::vector<std::string> read_labels(const std::string& path);

}  // namespace files
