#include "cpu/contraction/src_reader.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include <epifuse/arguments.hpp>

#include "core/error.hpp"
#include "cpu/contraction/taps.hpp"
#include "cpu/panel_writer.hpp"

namespace epifuse::cpu {

SrcReader::SrcReader(Executable& owner, const Contraction& problem, const Arithmetic& arithmetic,
                     const Blocking& blocking, std::vector<View> factor_views)
    : problem_(problem),
      buffer_(owner.buffer_of(EPIFUSE_ARG_SRC)),
      element_bytes_(bytes_of(problem.src_type)),
      word_bytes_(arithmetic.operand.bytes()),
      pixel_stride_(problem.rows().src.stride * element_bytes_) {
    if (blocking.stages_src) plan_slab(owner, arithmetic, blocking, std::move(factor_views));
    const Window& window = problem.rows().window;
    const Dim pixel_bytes = arithmetic.operand.bytes(round_up(problem.k.size, blocking.stored_weights.depth));
    const bool pixels_touch =
        window.spacing == 1 && pixel_stride_ == pixel_bytes && blocking.depth_blocks(problem.k.size) == 1;
    if (problem.is_depthwise || (pixels_touch && (blocking.stages_weights || !problem.weights_factors.any())))
        taps_in_a_run_ = window.taps;
}

void SrcReader::plan_slab(Executable& owner, const Arithmetic& arithmetic, const Blocking& blocking,
                          std::vector<View> factor_views) {
    const Contraction& p = problem_;
    const int depth = blocking.stored_weights.depth;
    const Dim total = p.is_depthwise ? p.n.size : p.k.size;
    const Dim channels = p.is_depthwise ? blocking.panel : blocking.block_depth;
    pixel_stride_ = arithmetic.operand.bytes(round_up(channels, depth));
    // Rows a large power of two apart would crowd into a few sets of the cache.
    if (pixel_stride_ % 2048 == 0) pixel_stride_ += cache_line;

    const Window& window = p.rows().window;
    const Dim pixels = window.inputs({0, blocking.block_rows}).size();
    if (std::max({pixels, window.spacing, window.stride * blocking.tile_rows}) >
        INT32_MAX / 2 / pixel_stride_)
        refuse_unimplemented("{} taps {} apart with a stride of {} reach over more than 1 GiB of src",
                             window.taps, window.spacing, window.stride);
    slab_strides_.resize(p.outer_rank());
    Dim bytes = round_up(pixels * pixel_stride_, cache_line);
    for (int axis = p.outer_rank() - 1; axis >= 0; --axis) {
        const Position& position = p.positions[axis];
        slab_strides_[axis] = bytes;
        const Dim outputs = axis + 1 == p.outer_rank() ? blocking.block_lines : 1;
        if (__builtin_mul_overflow(
                bytes, std::min(position.src.size, position.window.inputs({0, outputs}).size()), &bytes))
            bytes = INT64_MAX;
    }
    slab_ = owner.reserve(bytes);

    View src{.layout = {.type = p.src_type}, .buffer = buffer_};
    for (const Position& position : p.positions) src.layout.axes.push_back(position.src);
    src.layout.axes.push_back(p.src_channels);
    const PanelWidths widths(total, channels);
    const Dim alignment = std::gcd(total > channels ? channels : 0, p.groups.size > 1 ? total : 0);
    factor_views.insert(factor_views.begin(),
                        {local_view(raw_type(arithmetic.operand.bytes(1))), std::move(src)});
    staging_.emplace(
        owner, src_graph(owner.target(), arithmetic, p.src_type, p.src_factors), std::move(factor_views),
        TileMap::Shape{
            staging_rows,
            staging_lanes,
            {{widths.full, round_up(widths.full, depth)}, {widths.last, round_up(widths.last, depth)}},
            alignment});
}

void SrcReader::add_kernels(x64::Module& module) {
    if (staging_) staging_->add_kernels(module);
}

Dim SrcReader::step() const {
    return problem_.is_depthwise ? pixel_stride_ * problem_.rows().window.spacing : word_bytes_;
}

Range SrcReader::inputs_along(const RowBlock& block, int axis) const {
    const Position& position = problem_.positions[axis];
    const Dim first = block.outer[axis];
    const Range read =
        position.window.inputs({first, first + (axis + 1 == problem_.outer_rank() ? block.lines : 1)});
    return {std::max<Dim>(read.begin, 0), std::min(read.end, position.src.size)};
}

x64::Tap* SrcReader::list_taps(const RowBlock& block, std::span<const Dim> line, Dim weights_tap_stride,
                               x64::Tap* taps) const {
    const Window& window = problem_.rows().window;
    const auto offset_of = [&](int axis, Dim input) {
        return staging_ ? (input - inputs_along(block, axis).begin) * slab_strides_[axis]
                        : problem_.positions[axis].src.offset(input) * element_bytes_;
    };
    for_each_tap_row(problem_, line, offset_of, [&](Dim first, Dim offset) {
        for (Dim tap = 0; tap < window.taps; tap += taps_in_a_run_)
            *taps++ = {offset + tap * window.spacing * pixel_stride_, (first + tap) * weights_tap_stride};
    });
    return taps;
}

const std::byte* SrcReader::read(Buffers buffers, const RowBlock& block, Range channels,
                                 const Workspace& workspace) const {
    const Range rows = problem_.rows().window.inputs(block.rows);
    if (!staging_) return buffers[buffer_] + rows.begin * pixel_stride_ + channels.begin * element_bytes_;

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
        stage_line(buffers, std::span(input).first(rank), rows, channels, line, workspace);
        for (carry = rank - 1; carry >= 0 && ++input[carry] == box[carry].end; --carry)
            input[carry] = box[carry].begin;
    }
    return slab;
}

void SrcReader::stage_line(Buffers buffers, std::span<const Dim> input, Range rows, Range channels,
                           std::byte* line, const Workspace& workspace) const {
    const Range inside{std::clamp<Dim>(0, rows.begin, rows.end),
                       std::clamp(problem_.rows().src.size, rows.begin, rows.end)};
    const auto pixel = [&](Dim row) { return line + (row - rows.begin) * pixel_stride_; };
    std::memset(line, 0, pixel(inside.begin) - line);
    staging_->run(buffers, input, inside, channels, workspace, {pixel(inside.begin), pixel_stride_});
    std::memset(pixel(inside.end), 0, pixel(rows.end) - pixel(inside.end));
}

}  // namespace epifuse::cpu
