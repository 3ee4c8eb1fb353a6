#include "cpu/product/vectors/src_reader.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "cpu/product/operand_graphs.hpp"
#include "cpu/product/taps.hpp"
#include "cpu/tiles/move.hpp"

namespace epifuse::cpu {
namespace {

bool is_plain_copy(const Contraction& p, const Arithmetic& arithmetic, const VectorTiling& tiling) {
    constexpr Dim shortest_piece = 32;
    const Dim piece = bytes_of(p.src_type, p.src_channels.run_end(0, p.k.size));
    const bool is_dense = tiling.pixel_stride == piece && p.rows().src == Axis{p.rows().src.size, p.k.size};
    return !p.is_depthwise && !p.src_factors.any() && arithmetic.src_shift == 0 &&
           bits_of(p.src_type) == arithmetic.operand.field_bits &&
           tiling.weights.word.depth == arithmetic.operand.depth && p.src_channels.step() == 1 &&
           (piece >= shortest_piece || is_dense);
}

}  // namespace

SrcReader::SrcReader(Executable& owner, const CanonicalContraction& canonical, const Arithmetic& arithmetic,
                     const VectorTiling& tiling)
    : problem_(canonical.problem),
      buffer_(canonical.src_views.front().buffer),
      element_bytes_(bytes_of(problem_.src_type)),
      word_bytes_(arithmetic.operand.bytes()),
      pixel_stride_(tiling.pixel_stride),
      taps_in_a_run_(tiling.taps_in_a_run),
      taps_in_a_line_(problem_.taps() / taps_in_a_run_),
      is_staged_(tiling.stages_src) {
    if (tiling.stages_src) plan_slab(owner, arithmetic, tiling, canonical.src_views);
    taps_ = owner.reserve<x64::Tap>(tiling.block_lines * taps_in_a_line_);
    taps_ends_ = owner.reserve<const x64::Tap*>(tiling.block_lines);
    if (tiling.form == x64::TileForm::broadcast) return;
    const bool holds_operands = is_staged_ || arithmetic.operand.depth > 1;
    decode_ = lanewise_src_graph(owner.target(), arithmetic,
                                 holds_operands ? std::nullopt : std::optional(problem_.src_type));
    if (!problem_.is_depthwise) return;
    for (Dim lane = 0; lane < tiling.panel; lane += owner.target().lanes())
        vector_offsets_.push_back(
            static_cast<std::int32_t>(is_staged_ ? arithmetic.operand.bytes(problem_.channels_before(lane))
                                                 : problem_.src_channels.offset(lane) * element_bytes_));
}

void SrcReader::plan_slab(Executable& owner, const Arithmetic& arithmetic, const VectorTiling& tiling,
                          std::vector<View> views) {
    const Contraction& p = problem_;
    const int depth = tiling.channel_multiple();
    const Dim total = p.is_depthwise ? p.src_channels.size : p.k.size;
    const Dim channels = tiling.channels(p);
    const Window& window = p.rows().window;
    const Dim pixels = window.inputs({0, tiling.block_rows}).size();
    if (std::max({pixels, window.spacing, window.stride * tiling.tile_rows}) > INT32_MAX / 2 / pixel_stride_)
        refuse_unimplemented("{} taps {} apart with a stride of {} reach over more than 1 GiB of src",
                             window.taps, window.spacing, window.stride);
    slab_strides_.resize(p.outer_rank());
    Dim bytes = round_up(pixels * pixel_stride_, cache_line);
    for (int axis = p.outer_rank() - 1; axis >= 0; --axis) {
        const Position& position = p.positions[axis];
        slab_strides_[axis] = bytes;
        const Dim outputs = axis + 1 == p.outer_rank() ? tiling.block_lines : 1;
        if (__builtin_mul_overflow(
                bytes, std::min(position.src.size, position.window.inputs({0, outputs}).size()), &bytes))
            bytes = INT64_MAX;
    }
    slab_ = owner.reserve(bytes);
    // Joined taps and small groups read up to a vector past their last pixel.
    owner.reserve(cache_line);
    if (is_plain_copy(p, arithmetic, tiling)) return;

    views.insert(views.begin(), local_view(raw_type(arithmetic.operand.bytes(1))));
    staging_.emplace(owner, src_graph(owner.target(), arithmetic, p.src_type, p.src_factors),
                     std::move(views), src_staging_shape(p, total, channels, depth));
}

void SrcReader::add_kernels(x64::Module& module) {
    if (staging_) staging_->add_kernels(module);
}

void SrcReader::describe(x64::TileSpec& spec) const {
    spec.src_row_stride = row_stride();
    spec.src_step = problem_.is_depthwise ? pixel_stride_ * problem_.rows().window.spacing : word_bytes_;
    spec.src_vector_offsets = vector_offsets_;
    spec.decode_src = &decode_;
}

Range SrcReader::inputs_along(const RowBlock& block, int axis) const {
    const Position& position = problem_.positions[axis];
    const Dim first = block.first.at[axis];
    const Range read =
        position.window.inputs({first, first + (axis + 1 == problem_.outer_rank() ? block.lines : 1)});
    return {std::max<Dim>(read.begin, 0), std::min(read.end, position.src.size)};
}

void SrcReader::list_taps(const RowBlock& block, const WeightsReader& weights,
                          const Workspace& workspace) const {
    const Window& window = problem_.rows().window;
    const auto offset_of = [&](int axis, Dim input) {
        return is_staged_ ? (input - inputs_along(block, axis).begin) * slab_strides_[axis]
                          : problem_.positions[axis].src.offset(input) * element_bytes_;
    };
    for (Dim line = 0; line < block.lines; ++line) {
        x64::Tap* taps = taps_.in(workspace.scratch) + line * taps_in_a_line_;
        for_each_tap_row(problem_, block.line(line), offset_of, [&](Dim first, Dim offset) {
            for (Dim tap = 0; tap < window.taps; tap += taps_in_a_run_)
                *taps++ = {offset + tap * window.spacing * pixel_stride_, weights.tap_offset(first + tap),
                           window.input(0, tap)};
        });
        taps_ends_.in(workspace.scratch)[line] = taps;
    }
}

const std::byte* SrcReader::read(const RowBlock& block, Range channels, const Workspace& workspace) const {
    const Range rows = problem_.rows().window.inputs(block.rows);
    if (!is_staged_)
        return workspace.buffers[buffer_] + rows.begin * pixel_stride_ +
               problem_.src_channels.offset(channels.begin) * element_bytes_;

    std::byte* const slab = slab_.in(workspace.scratch);
    const int rank = problem_.outer_rank();
    std::array<Range, max_rank> box;
    std::array<Dim, max_rank> input{};
    for (int axis = 0; axis < rank; ++axis) {
        box[axis] = inputs_along(block, axis);
        if (box[axis].empty()) return slab;
        input[axis] = box[axis].begin;
    }
    for (int carry = 0; carry >= 0;) {
        std::byte* line = slab;
        for (int axis = 0; axis < rank; ++axis) line += (input[axis] - box[axis].begin) * slab_strides_[axis];
        stage_line(std::span(input).first(rank), rows, channels, line, workspace);
        for (carry = rank - 1; carry >= 0 && ++input[carry] == box[carry].end; --carry)
            input[carry] = box[carry].begin;
    }
    return slab;
}

void SrcReader::stage_line(std::span<const Dim> input, Range rows, Range channels, std::byte* line,
                           const Workspace& workspace) const {
    const Range inside{std::clamp<Dim>(0, rows.begin, rows.end),
                       std::clamp(problem_.rows().src.size, rows.begin, rows.end)};
    const auto pixel = [&](Dim row) { return line + (row - rows.begin) * pixel_stride_; };
    std::memset(line, 0, pixel(inside.begin) - line);
    if (staging_)
        staging_->run(workspace.buffers, input, inside, channels, workspace,
                      {pixel(inside.begin), pixel_stride_});
    else if (!inside.empty() && !channels.empty())
        copy_pixels(workspace.buffers[buffer_], input, inside, channels, pixel(inside.begin));
    std::memset(pixel(inside.end), 0, pixel(rows.end) - pixel(inside.end));
}

void SrcReader::copy_pixels(const std::byte* src, std::span<const Dim> input, Range rows, Range channels,
                            std::byte* to) const {
    const Dim bytes = channels.size() * element_bytes_;
    for (Dim row = 0; bytes < pixel_stride_ && bytes % word_bytes_ != 0 && row < rows.size(); ++row)
        std::memset(to + row * pixel_stride_ + round_down(bytes, word_bytes_), 0, sizeof(std::uint32_t));
    Dim offset = 0;
    for (std::size_t axis = 0; axis < input.size(); ++axis)
        offset += problem_.positions[axis].src.offset(input[axis]);
    read_patch(src, {problem_.src_type, offset, problem_.rows().src, problem_.src_channels, rows, channels},
               to, pixel_stride_);
}

}  // namespace epifuse::cpu
