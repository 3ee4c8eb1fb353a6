// What each format is first turned into: tensors that a reorder can read.
#pragma once

#include <functional>

#include <epifuse/quantized_weights.hpp>

#include "core/layout.hpp"

namespace epifuse::formats {

struct Tensor {
    Layout layout{};  ///< Of the type `undef` if there is no such tensor.
    const std::byte* data = nullptr;
};

/// An element stands for (weight - zero point) * scale.
struct Unpacked {
    Dim group_size;
    Tensor weights{};
    /// With the weights' sizes, but for groups in the place of K.
    Tensor scales{};
    Tensor zero_points{};
    /// For each matrix, the channel of src that each row of the weights multiplies.
    Tensor channel_order{};
};

/// Gives room for a tensor, which lasts until the weights are packed.
using Allocate = std::function<std::byte*(const Layout& layout)>;

/// The sizes of some matrices of weights.
struct Shape {
    /// Refuses sizes that are no such thing.
    Shape(std::string_view format, Dims given);

    /// With other sizes for the last two axes.
    Dims with(Dim rows, Dim columns) const;
    /// Each column is contiguous.
    Layout by_columns(Dim rows, DataType type) const;
    /// Refuses a tensor that has another size than that of each matrix says.
    const std::byte* checked(std::string_view name, tensor_bytes tensor, Dim bytes_in_a_matrix) const;

    std::string_view format;
    Dims dims;
    Dim matrices;
    Dim k;
    Dim n;
};

Unpacked unpack(const Dims& dims, gguf_type type, tensor_bytes blocks, const Allocate& allocate);
Unpacked unpack(const Dims& dims, const gptq_layer& layer, const Allocate& allocate);
Unpacked unpack(const Dims& dims, const awq_layer& layer, const Allocate& allocate);

}  // namespace epifuse::formats
