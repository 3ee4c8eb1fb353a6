#pragma once

#include <functional>
#include <vector>

#include "image.hpp"
#include "model.hpp"

namespace resnet50 {

/// The type of weights and activations. Biases, sums and logits are always f32.
enum class Precision { f32, bf16 };

/// Gives an image's logits. It owns its activations, so it serves one call at a time.
using Network = std::function<std::vector<float>(const Image&)>;

/// Creates every primitive, and packs the weights. The network does not refer to `model` afterwards.
Network build_network(const Model& model, Precision precision);

}  // namespace resnet50
