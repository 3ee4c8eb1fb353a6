// Everything that follows a primitive's sum, with each operand lined up against dst.
#pragma once

#include "core/attributes.hpp"

namespace epifuse {

/// A tensor that arrives at execution.
struct Operand {
    std::string name;
    int argument;   ///< Its key in the argument map.
    Layout layout;  ///< Broadcasts to dst.
};

struct Epilogue {
    Layout dst;
    /// Two in a gated matmul, and perhaps none in a standalone epilogue.
    int accumulators = 1;
    /// The accumulator, where it is a tensor in memory, as a reorder's src is.
    std::optional<Operand> source{};
    std::optional<Operand> src_zero_point{};
    std::optional<Operand> weights_zero_point{};
    std::optional<Operand> src_scale{};
    std::optional<Operand> weights_scale{};
    std::optional<Operand> bias{};
    Program program{};  ///< The user's, or the post-ops as one.
    int row_axis = 0;   ///< Of dst, along which the program's row values are taken.
    std::optional<Operand> dst_scale{};
    /// Even by a single one, since that is all that a phase of a deconvolution may see of many.
    bool divides_by_dst_scale = false;
    std::optional<Operand> dst_zero_point{};

    /// A dynamic mode makes `dst_scale` an output, with one value for each `scale_block` columns.
    quantization_mode dst_scale_mode = quantization_mode::static_sazp;
    int scale_block = 1;
    /// Rounding is stochastic if there is a seed.
    std::optional<Operand> seed{};
    fp8_overflow overflow = fp8_overflow::saturate;
    bool narrows_as_onednn = false;

    bool has_dynamic_scales() const { return dst_scale_mode != quantization_mode::static_sazp; }
    bool has_many_dst_scales() const { return dst_scale && varying_axes(dst_scale->layout.dims()) != 0; }
    /// dst gets the bits of the source.
    bool only_copies() const {
        return source && source->layout.type == dst.type && program.empty() && !src_zero_point &&
               !src_scale && !weights_scale && !bias && !dst_scale && !dst_zero_point;
    }
};

Operand operand_of(const Program& program, int tensor);

/// In a gated matmul, the key of the second accumulator's counterpart to a tensor. Most serve both.
int second_key(int key);
Operand for_accumulator(Operand operand, int number);

}  // namespace epifuse
