/// @file
/// Weights in the quantised formats of GGUF, GPTQ and AWQ, packed for a matmul straight from their bytes.
#pragma once

#include <cstddef>
#include <unordered_map>

#include <epifuse/arguments.hpp>
#include <epifuse/attributes.hpp>

namespace epifuse {

namespace detail {
struct packed_parts {
    memory::dim group_size = 0;
    memory weights;
    memory scales;
    memory zero_points;
    memory channel_order;
};
}  // namespace detail

/// A tensor as a file holds it. It needs no alignment, and is not used after the call that takes it.
struct tensor_bytes {
    const void* data = nullptr;  ///< The first byte.
    std::size_t size = 0;        ///< How many there are.
};

/// The block formats of GGUF that can be packed, with the numbers that a file gives them.
enum class gguf_type { q4_0 = 2, q4_1 = 3, q8_0 = 8, q4_k = 12, q6_k = 14, mxfp4 = 39 };

/// A layer of a GPTQ checkpoint. The names are those of its tensors and its configuration.
struct gptq_layer {
    tensor_bytes qweight;  ///< 32-bit words of neighbours along K.
    tensor_bytes qzeros;   ///< 32-bit words of neighbours along N.
    tensor_bytes scales;   ///< A row of N for each group.
    tensor_bytes g_idx;    ///< The group of each input channel, as s32. Without act-order it may be empty.
    memory::dim group_size = 128;  ///< -1 stands for all of K.
    int bits = 4;                  ///< 4 or 8.
    /// False for the `checkpoint_format` "gptq", which stores each zero point less one, and true for
    /// "gptq_v2".
    bool is_v2 = false;
    memory::data_type scales_type = memory::data_type::f16;  ///< f16, bf16 or f32.
};

/// A 4-bit layer of an AWQ checkpoint, in its version "gemm".
struct awq_layer {
    tensor_bytes qweight;                                    ///< 32-bit words of neighbours along N.
    tensor_bytes qzeros;                                     ///< The same, with a row for each group.
    tensor_bytes scales;                                     ///< A row of N for each group.
    memory::dim group_size = 128;                            ///< -1 stands for all of K.
    memory::data_type scales_type = memory::data_type::f16;  ///< f16, bf16 or f32.
};

/// Packed weights with their scales and zero points. They are valid only in this process. Copies share them.
///
/// `dims` are those of the matmul's weights: {K, N}, with K the input channels. Any axes before those count
/// matrices, such as experts, which follow each other in each tensor's bytes.
class EPIFUSE_API quantized_weights {
public:
    quantized_weights() = default;  ///< Empty.
    /// From a tensor of a GGUF file, which has a row of blocks for each of the N output channels.
    quantized_weights(const engine& aengine, const memory::dims& dims, gguf_type type, tensor_bytes blocks);
    /// From GPTQ, with or without act-order.
    quantized_weights(const engine& aengine, const memory::dims& dims, const gptq_layer& layer);
    /// From AWQ.
    quantized_weights(const engine& aengine, const memory::dims& dims, const awq_layer& layer);

    /// For the request.
    memory::desc get_desc() const;
    /// Gives the attributes all that these weights need: scales, zero points, a channel order, and the leave
    /// to multiply a floating-point src by integers.
    void describe_in(primitive_attr& attr) const;
    /// Adds the memories to the arguments of an execution. For a gated matmul, add the first
    /// weights, and then the second under `EPIFUSE_ARG_WEIGHTS_1`.
    void add_to(std::unordered_map<int, memory>& args, int key = EPIFUSE_ARG_WEIGHTS) const;

    memory::dim get_group_size() const {
        return parts_.group_size;
    }                                                      ///< The neighbours along K that share a scale.
    memory get_weights() const { return parts_.weights; }  ///< Packed.
    memory get_scales() const { return parts_.scales; }    ///< Row-major, with a row of N for each group.
    memory get_zero_points() const { return parts_.zero_points; }  ///< Likewise, or empty.
    /// For `EPIFUSE_ARG_SRC_ORDER`. It is empty unless act-order has moved the weights' rows.
    memory get_channel_order() const { return parts_.channel_order; }

private:
    detail::packed_parts parts_;
};

}  // namespace epifuse
