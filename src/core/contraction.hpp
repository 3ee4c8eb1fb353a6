// The one description of matmul, inner product and convolution:
//     acc[position, group, n] = sum over taps and k of src[position's window, group, k] * weights[tap, group,
//     k, n]
#pragma once

#include <algorithm>
#include <memory>

#include <epifuse/arguments.hpp>

#include "core/experts.hpp"

namespace epifuse {

/// How an output position along one axis reads the input.
struct Window {
    Dim taps = 1;
    Dim stride = 1;
    Dim spacing = 1;  ///< Between taps.
    Dim padding = 0;  ///< Before the input.

    Dim input(Dim output, Dim tap) const { return output * stride - padding + tap * spacing; }
    /// What these outputs read, padding included.
    Range inputs(Range outputs) const {
        return {input(outputs.begin, 0), input(outputs.end - 1, taps - 1) + 1};
    }
    /// The taps of `output` that fall inside an input of that size.
    Range taps_inside(Dim output, Dim input_size) const {
        const Dim first = input(output, 0);
        if (first >= 0 && input(output, taps - 1) < input_size) return {0, taps};
        const Dim end = std::min(taps, ceil_div(std::max<Dim>(input_size - first, 0), spacing));
        return {std::min(end, ceil_div(std::max<Dim>(-first, 0), spacing)), end};
    }

    bool operator==(const Window&) const = default;
};

/// One axis of output positions: a batch axis, M, or a spatial axis.
struct Position {
    Dim size;
    AxisSet dst_axes;  ///< The axes of dst that it walks: none for an inner product's spatial axes.
    Axis src;
    /// Walks the taps if there are several. Otherwise it walks the outputs, with stride 0 unless it is a
    /// batch axis.
    Axis weights;
    Window window{};
    /// Each output has its own weights, even if only their scales or zero points differ.
    bool weights_vary = false;

    /// As in a phase of a deconvolution.
    bool has_reversed_taps() const { return weights.stride < 0; }
    bool has_borders() const {
        const Range read = window.inputs({0, size});
        return read.begin < 0 || read.end > src.size;
    }
};

/// A scale or zero point that is applied to src or to the weights before they are multiplied.
struct Factor {
    Operand operand;  ///< Along the axes that the tensor shares with dst.
    Axis k;
};

struct Factors {
    std::optional<Factor> scale;
    std::optional<Factor> zero_point;

    bool any() const { return scale || zero_point; }
};

/// Which axes of the weights are what. The others are batch axes or groups.
struct WeightsAxes {
    int k;
    int n;
    int first_tap;  ///< The axes from here on are spatial.
    bool is_depthwise = false;
};

/// Weights that a kernel reads from start to end: strip after strip of columns, and in each, tap after tap
/// and row after row. Without `blocks` there is one strip.
inline Layout layout_in_strips(const Layout& weights, const WeightsAxes& axes,
                               const std::vector<AxisBlock>& blocks) {
    std::vector<int> order = natural_order(weights.rank());
    std::erase_if(order, [&](int axis) { return axis == axes.k || axis == axes.n; });
    order.push_back(axes.k);
    order.insert(blocks.empty() ? order.end() : order.begin() + axes.first_tap - 2, axes.n);
    return dense_layout(weights.dims(), weights.type, order, blocks);
}

/// Weights in the layout that the CPU gives `format_tag::any`: one panel of columns after the other.
struct PackedWeights {
    Dim panel;
    Dim padded_k;  ///< The rows of each tap in a panel. Those past K are zero.
    /// The byte where the column sums of 8-bit integers start, if they are of the same K.
    std::optional<Dim> sums_offset;
    /// Unless 0, a transform for Winograd tiles with that side starts at the byte below.
    int winograd_tile = 0;
    Dim transformed_offset = 0;
};

inline std::optional<PackedWeights> packed_weights(const Layout& weights) {
    if (!weights.packing || !weights.has_elements()) return std::nullopt;
    return PackedWeights{weights.axes[weights.packing->n_axis].block_size(),
                         weights.axes[weights.packing->k_axis].padded_size(), weights.appendix_offset(),
                         weights.packing->winograd_tile, weights.appendix_offset()};
}

struct Contraction {
    DataType src_type;
    DataType weights_type;
    /// Outermost first. The last one gives a tile its rows, and weights never vary along it.
    std::vector<Position> positions{};
    int dst_channel_axis = 0;

    Axis src_channels{};  ///< Of all groups.
    Axis groups{};        ///< These three are axes of the weights.
    Axis k{};
    Axis n{};
    /// `n` walks the channels of all groups, and `groups` has size 1. In a request, each channel is then its
    /// own group. A back end may also arrange small groups that way.
    bool is_depthwise = false;
    Dim columns_in_a_group = 1;  ///< If it is depthwise.
    std::optional<PackedWeights> packed{};
    /// A deconvolution: each window leads from an element of src to those of dst.
    bool is_transposed = false;
    algorithm convolution = algorithm::convolution_direct;
    int weights_argument = EPIFUSE_ARG_WEIGHTS;
    /// Two in a gated matmul, which are alike in all but their buffers.
    int weight_sets = 1;
    /// The rows' size is one of many that the same primitive gets, so its code should serve others too.
    bool rows_vary = false;
    /// src has a zero point for each channel, so it belongs inside the sum.
    bool has_zero_point_per_k = false;
    /// What cannot wait until after the sum. If there is any, all zero points are here.
    Factors src_factors{};
    Factors weights_factors{};
    fpmath_mode fpmath = fpmath_mode::strict;
    /// Unless null, it runs first. Its dst and its scales are this contraction's src and src scales.
    std::shared_ptr<const Epilogue> src_quantizer{};
    /// Unless null, it copies a src in blocks to row-major order, where the quantizer can cut K into groups.
    std::shared_ptr<const Epilogue> src_unblocker{};
    /// Unless null, it runs even before those.
    std::shared_ptr<const SrcOrder> src_order{};
    /// Unless null, the first position walks the experts, and each has only its own group of the rows.
    std::shared_ptr<const Experts> experts{};
    /// Unless 0, the kernels are chosen for this many rows, and serve any number.
    Dim typical_rows = 0;

    bool has_integer_sums() const {
        const std::optional<Factor>& zero_point = weights_factors.zero_point;
        return is_integer(src_type) && is_integer(weights_type) && !src_factors.scale &&
               !weights_factors.scale && (!zero_point || is_integer(zero_point->operand.layout.type));
    }

    /// Whether it is an f32 convolution with 3x3 taps and strides of 1.
    bool has_winograd_windows() const {
        const auto suits = [](const Position& each) {
            return each.window.taps == 3 && each.window.stride == 1;
        };
        return src_type == DataType::f32 && weights_type == DataType::f32 && positions.size() == 3 &&
               suits(lines()) && suits(rows());
    }

    bool has_batched_weights() const {
        return std::any_of(positions.begin(), positions.end(),
                           [](const Position& each) { return each.weights_vary; });
    }

    const Position& rows() const { return positions.back(); }
    /// The axis of the rows' neighbours: the height of an image.
    const Position& lines() const { return positions[positions.size() - 2]; }
    int outer_rank() const { return static_cast<int>(positions.size()) - 1; }

    /// If it is depthwise: how many channels of src the first `columns` read.
    Dim channels_before(Dim columns) const { return columns / columns_in_a_group * k.size; }

    Dim line_count() const {
        Dim count = 1;
        for (int axis = 0; axis < outer_rank(); ++axis) count *= positions[axis].size;
        return count;
    }

    /// The rows that use the same weights before other weights come.
    Dim rows_sharing_weights() const {
        Dim count = 1;
        for (auto each = positions.rbegin(); each != positions.rend() && !each->weights_vary; ++each)
            count *= each->size;
        return count;
    }

    Dim taps() const {
        Dim count = 1;
        for (const Position& position : positions) count *= position.window.taps;
        return count;
    }
};

}  // namespace epifuse
