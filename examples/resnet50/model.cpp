#include "model.hpp"

#include <array>
#include <cmath>
#include <span>

#include <fmt/format.h>

#include "files/input_file.hpp"
#include "image.hpp"

namespace resnet50 {

using files::read_safetensors;
using files::refuse;

namespace {

constexpr std::array blocks_in_stage{3, 4, 6, 3};
constexpr double batch_norm_epsilon = 1e-5;
constexpr std::int64_t any_size = -1;

/// Hands out each tensor of a file once, so that what remains shows a file of some larger network.
class Checkpoint {
public:
    explicit Checkpoint(const std::string& path) : path_(path), tensors_(read_safetensors(path)) {}

    /// The first size of `expected` may be `any_size`.
    Tensor take(const std::string& name, Shape expected) {
        auto node = tensors_.extract(name);
        if (!node) refuse(path_, "is not timm's ResNet-50: it has no tensor {}", name);
        Tensor& tensor = node.mapped();
        if (expected[0] == any_size) expected[0] = tensor.shape.empty() ? 1 : tensor.shape[0];
        if (tensor.shape != expected)
            refuse(path_, "is not timm's ResNet-50: {} has the shape [{}], not [{}]", name,
                   fmt::join(tensor.shape, ", "), fmt::join(expected, ", "));
        return std::move(tensor);
    }

    /// Batch norm is `(x - mean) * scale + shift` for each channel, so it can go into the weights and a bias.
    Layer take_folded(const std::string& convolution, const std::string& norm, const Shape& expected,
                      std::int64_t stride) {
        Tensor weights = take(convolution + ".weight", expected);
        const Shape channels{weights.shape[0]};
        Tensor bias = take(norm + ".bias", channels);
        const Tensor gain = take(norm + ".weight", channels), mean = take(norm + ".running_mean", channels),
                     variance = take(norm + ".running_var", channels);

        const std::size_t filter_size = weights.values.size() / bias.values.size();
        for (std::size_t channel = 0; channel < bias.values.size(); ++channel) {
            const double scale =
                gain.values[channel] / std::sqrt(variance.values[channel] + batch_norm_epsilon);
            for (float& weight : std::span(weights.values).subspan(channel * filter_size, filter_size))
                weight = static_cast<float>(weight * scale);
            bias.values[channel] = static_cast<float>(bias.values[channel] - mean.values[channel] * scale);
        }
        return {std::move(weights), std::move(bias), stride};
    }

    void expect_no_more() const {
        if (!tensors_.empty())
            refuse(path_, "is not timm's ResNet-50: it also has the tensor {}", tensors_.begin()->first);
    }

private:
    std::string path_;
    std::map<std::string, Tensor> tensors_;
};

Bottleneck take_block(Checkpoint& file, std::size_t stage, int index, std::int64_t inputs) {
    const auto name = [&](const char* part) { return fmt::format("layer{}.{}.{}", stage + 1, index, part); };
    const std::int64_t stride = stage > 0 && index == 0 ? 2 : 1;
    Bottleneck block;
    if (index == 0)
        block.shortcut =
            file.take_folded(name("downsample.0"), name("downsample.1"), {any_size, inputs, 1, 1}, stride);
    const std::int64_t outputs = block.shortcut ? block.shortcut->outputs() : inputs;
    block.reduce = file.take_folded(name("conv1"), name("bn1"), {any_size, inputs, 1, 1}, 1);
    const std::int64_t width = block.reduce.outputs();
    block.filter = file.take_folded(name("conv2"), name("bn2"), {width, width, 3, 3}, stride);
    block.expand = file.take_folded(name("conv3"), name("bn3"), {outputs, width, 1, 1}, 1);
    return block;
}

}  // namespace

Model load_model(const std::string& path) {
    Checkpoint file(path);
    Model model;
    model.stem = file.take_folded("conv1", "bn1", {any_size, image_channels, 7, 7}, 2);
    std::int64_t channels = model.stem.outputs();
    for (std::size_t stage = 0; stage < blocks_in_stage.size(); ++stage) {
        for (int index = 0; index < blocks_in_stage[stage]; ++index) {
            model.blocks.push_back(take_block(file, stage, index, channels));
            channels = model.blocks.back().expand.outputs();
        }
    }
    model.classifier.weights = file.take("fc.weight", {any_size, channels});
    model.classifier.bias = file.take("fc.bias", {model.classifier.outputs()});
    file.expect_no_more();
    return model;
}

}  // namespace resnet50
