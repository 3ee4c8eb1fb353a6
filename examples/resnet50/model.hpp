#pragma once

#include <optional>
#include <string>
#include <vector>

#include "files/safetensors.hpp"

namespace resnet50 {

using files::Shape;
using files::Tensor;

/// A convolution with its batch norm folded in, or the classifier.
struct Layer {
    Tensor weights;  ///< Output channels, input channels, and a convolution's height and width.
    Tensor bias;
    std::int64_t stride = 1;

    std::int64_t outputs() const { return weights.shape[0]; }
};

/// relu(expand(relu(filter(relu(reduce(x))))) + shortcut(x)); without a shortcut layer, x itself is added.
struct Bottleneck {
    Layer reduce, filter, expand;
    std::optional<Layer> shortcut;
};

struct Model {
    Layer stem;
    std::vector<Bottleneck> blocks;
    Layer classifier;
};

/// Reads ResNet-50 under the tensor names of timm and torchvision. The file sets the widths and the classes.
Model load_model(const std::string& path);

}  // namespace resnet50
