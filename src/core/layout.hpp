// The one model of memory layout: each axis is split into blocks, and an element's offset is the sum of
// what each of its coordinates contributes. Offsets and strides count elements.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/data_type.hpp"
#include "core/dims.hpp"

namespace epifuse {

inline constexpr Dim max_tensor_bytes = Dim{1} << 48;

struct Block {
    Dim size;
    Dim stride;

    bool operator==(const Block&) const = default;
};

struct Axis {
    Dim size = 1;
    Dim stride = 0;               ///< Between outermost blocks, or between elements if there are no blocks.
    std::vector<Block> blocks{};  ///< Innermost first.

    Dim offset(Dim index) const {
        Dim sum = 0;
        for (const Block& block : blocks) {
            sum += index % block.size * block.stride;
            index /= block.size;
        }
        return sum + index * stride;
    }

    bool varies() const { return stride != 0 || !blocks.empty(); }
    /// The distance between neighbours within a run.
    Dim step() const { return blocks.empty() ? stride : blocks.front().stride; }
    /// Where the evenly spaced run of elements that holds `index` ends, or `limit` if that comes first.
    Dim run_end(Dim index, Dim limit) const {
        return blocks.empty() ? limit : std::min(limit, round_up(index + 1, blocks.front().size));
    }

    Dim block_size() const;
    Dim padded_size() const { return round_up(size, block_size()); }
    /// The same offsets, padding's included, without the blocks that make no difference to them.
    Axis simplified() const;

    bool operator==(const Axis& other) const;
};

/// Marks weights in the form that the kernels stream: strips of `k_axis` by one block of `n_axis`.
/// 8-bit integer weights are followed by the s32 column sums of each strip.
struct Packing {
    int k_axis;
    int n_axis;
    /// Unless 0, these 3x3 weights are followed by their transform for Winograd tiles with that side.
    int winograd_tile = 0;

    bool operator==(const Packing&) const = default;
};

struct Layout {
    DataType type = DataType::undef;
    std::vector<Axis> axes{};
    bool is_any = false;  ///< Only type and sizes are known yet.
    std::optional<Packing> packing{};
    bool is_host_scalar = false;
    /// The axes whose size, or whose stride, only stands in for one that comes at execution.
    AxisSet runtime_sizes = 0;
    AxisSet runtime_strides = 0;
    /// Unless 0, it is grouped memory: a second buffer says where each group of rows ends.
    Dim groups = 0;
    /// The elements from a memory's handle to the first. Only the API heeds it: back ends get that element.
    Dim start = 0;

    int rank() const { return static_cast<int>(axes.size()); }
    Dims dims() const;
    bool is_runtime() const { return (runtime_sizes | runtime_strides) != 0; }
    bool has_elements() const;
    bool is_padded() const;

    /// The offset of the element whose first coordinates are these, and whose others are 0.
    Dim offset(std::span<const Dim> coordinates) const {
        Dim sum = 0;
        for (std::size_t axis = 0; axis < coordinates.size(); ++axis)
            sum += axes[axis].offset(coordinates[axis]);
        return sum;
    }

    /// From the first element to just past the last, padding included.
    Dim span_bytes() const;
    /// What a buffer must hold: also the gap after the last row, and what follows packed weights.
    Dim buffer_bytes() const;
    Dim appendix_offset() const { return round_up(span_bytes(), cache_line); }

    bool operator==(const Layout&) const = default;
};

/// A block of an axis, as a tag lists them.
struct AxisBlock {
    int axis;
    Dim size;
};

/// These check their arguments against the limits.
Layout any_layout(const Dims& dims, DataType type);
Layout strided_layout(const Dims& dims, DataType type, const Dims& strides);
/// `order` and `blocks` go from outermost to innermost.
Layout dense_layout(const Dims& dims, DataType type, std::span<const int> order,
                    std::span<const AxisBlock> blocks = {});
Layout row_major_layout(const Dims& dims, DataType type);
/// Row-major, except that axis 1 is innermost.
Layout channels_last_layout(const Dims& dims, DataType type);

/// Outermost first.
std::vector<AxisBlock> blocks_of(const Layout& layout);

/// Outermost first. An axis of one element has no say in the layout.
std::vector<int> axes_by_step(const Layout& layout);

/// Boxes that do not overlap, and cover all of a layout but the first `written[axis]` places along each axis.
std::vector<std::vector<Range>> boxes_beyond(const std::vector<Axis>& axes, const Dims& written);

/// Whether both put the same elements at the same places, whatever axes of size 1 they have.
bool same_elements(const Layout& a, const Layout& b);

/// The same, though their types need only have one size. One can then be computed from the other in place.
bool same_places(const Layout& a, const Layout& b);

/// Such as "f32 2x19 (strides 16x32, blocks 16b)".
std::string to_string(const Layout& layout);

}  // namespace epifuse
