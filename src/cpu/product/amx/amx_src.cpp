#include "cpu/product/amx/amx_src.hpp"

#include <cstring>

#include "cpu/product/amx/term_graphs.hpp"
#include "cpu/product/panel_writer.hpp"

namespace epifuse::cpu {

using x64::amx_unit_side;

AmxSrc::AmxSrc(Executable& owner, const CanonicalContraction& canonical, const AmxTiling& tiling)
    : problem_(canonical.problem),
      tiling_(tiling),
      shape_(problem_, tiling),
      buffer_(canonical.src_views.front().buffer),
      element_bytes_(bytes_of(problem_.src_type)),
      slab_(owner.reserve(shape_.planes * shape_.plane_bytes())),
      chunk_widths_(problem_.k.size, tiling.chunk) {
    const Contraction& p = problem_;
    const AmxArithmetic& arithmetic = tiling.arithmetic;
    SrcPlace& s = slab_strides_;
    s.row = shape_.pixel_bytes * p.rows().window.stride;
    s.term = shape_.is_in_units ? amx_unit_side * shape_.pixel_bytes : shape_.plane_bytes();
    s.chunk = s.term * arithmetic.src.count;
    s.unit = shape_.is_in_units ? shape_.planes * s.term : amx_unit_side * s.row;
    s.line = shape_.is_in_units ? shape_.line_pixels / amx_unit_side * s.unit
                                : shape_.line_pixels * shape_.pixel_bytes;

    const Word word = arithmetic.words.operand;
    const bool is_operand = is_src_an_operand(p, arithmetic);
    const bool is_plain = is_operand && p.src_channels.blocks.empty() && p.src_channels.stride == 1 &&
                          p.rows().src.blocks.empty();
    if (tiling.may_read_src_in_place && has_tail())
        tail_ = owner.reserve((tiling.block_rows + 2 * amx_unit_side) * strides(true).row);
    if (is_plain && p.rows().src.stride == p.k.size && p.k.size <= tiling.chunk &&
        shape_.pixel_bytes <= PixelPadder::most_bytes) {
        padder_.emplace(p.k.size * element_bytes_, shape_.pixel_bytes);
        copies_ = true;
        return;
    }
    const bool has_whole_words = p.k.size % word.depth == 0;
    copies_ = is_plain && (has_whole_words || p.k.size > tiling.chunk);
    if (copies_) copy_ = word_copy_graph(owner.target());
    if (copies_ && has_whole_words) return;
    std::vector<View> views = canonical.src_views;
    views.insert(views.begin(), local_view(raw_type(word.bytes(1))));
    const TileMap::Shape shape = src_staging_shape(p, p.k.size, tiling.chunk, word.depth);
    for (int term = 0; term < arithmetic.src.count; ++term)
        terms_.emplace_back(
            owner,
            is_operand || arithmetic.words.is_integer()
                ? src_graph(owner.target(), arithmetic.words, p.src_type, {})
                : src_term_graph(owner.target(), p.src_type, p.src_factors, arithmetic.src, term),
            views, shape);
}

void AmxSrc::add_kernels(x64::Module& module) {
    for (TileMap& term : terms_) term.add_kernels(module);
    const int variants = !copies_ || padder_ ? 0 : terms_.empty() ? chunk_widths_.variants() : 1;
    for (int variant = 0; variant < variants; ++variant) {
        const int words = chunk_widths_.lanes(variant) / tiling_.arithmetic.words.operand.depth;
        module.add(x64::TileGraph{&copy_, staging_rows, staging_lanes, words, words,
                                  std::vector(2, contiguous_lanes(module.target(), words, 4))},
                   copy_kernels_[variant]);
    }
}

bool AmxSrc::is_best_in_place(Buffers buffers, Dim panels) const {
    if (!tiling_.may_read_src_in_place) return false;
    const SrcPlace s = strides(true);
    // A copy takes as long as three steps. It saves each step an eighth, and more where the rows of a tile
    // cross cache lines or crowd into one set.
    const Dim starts = std::bit_cast<Dim>(buffers[buffer_]) | s.row |
                       (problem_.src_channels.size > tiling_.chunk ? s.chunk : 0);
    const bool is_aligned = starts % shape_.pixel_bytes == 0;
    const bool is_crowded = s.row % 4096 == 0 && problem_.rows().size > x64::amx_tile_side / 2;
    // Short rows that follow each other are one stream already.
    const bool is_slab = s.row == shape_.pixel_bytes;
    return panels * problem_.taps() < (!is_aligned || is_crowded ? 5 : is_slab ? INT64_MAX : 24);
}

SrcPlace AmxSrc::strides(bool is_in_place) const {
    if (!is_in_place) return slab_strides_;
    const auto between_outputs = [&](const Position& position) {
        return position.src.stride * position.window.stride * element_bytes_;
    };
    const Dim row = between_outputs(problem_.rows());
    return {nullptr, row, amx_unit_side * row, between_outputs(problem_.lines()),
            tiling_.chunk * element_bytes_};
}

Dim AmxSrc::step_stride(bool is_in_place) const {
    if (tiling_.joins_taps) return tiling_.step_words * 4;
    return problem_.rows().window.spacing *
           (is_in_place ? problem_.rows().src.stride * element_bytes_ : shape_.pixel_bytes);
}

std::optional<Line> AmxSrc::layer_input(const RowBlock& block, Dim layer) const {
    Line input = block.first;
    for (int axis = input.rank - 2; axis >= 0; --axis) {
        const Position& position = problem_.positions[axis];
        input.at[axis] = position.window.input(input.at[axis], layer % position.window.taps);
        if (input.at[axis] < 0 || input.at[axis] >= position.src.size) return std::nullopt;
        layer /= position.window.taps;
    }
    return input;
}

std::optional<Dim> AmxSrc::offset_of_window_row(const RowBlock& block, Dim row, bool is_in_place) const {
    const Window& down = problem_.lines().window;
    const Dim layer = row / down.taps;
    const Dim tap = row % down.taps;
    std::optional<Line> input = layer_input(block, layer);
    if (!input) return std::nullopt;
    if (is_in_place) {
        Dim offset = problem_.lines().src.stride * down.input(block.first.at[input->rank - 1], tap);
        for (int axis = 0; axis + 1 < input->rank; ++axis)
            offset += problem_.positions[axis].src.offset(input->at[axis]);
        return offset * element_bytes_;
    }
    const Dim phase = tap % shape_.phases;
    const Dim line =
        (layer * shape_.phases + phase) * shape_.phase_lines + (tap - phase) * down.spacing / down.stride;
    return line * shape_.line_pixels * shape_.pixel_bytes;
}

const std::byte* AmxSrc::read(const RowBlock& block, Range channels, bool is_in_place,
                              const Workspace& workspace) const {
    const Range pixels = problem_.rows().window.inputs(block.rows);
    if (is_in_place)
        return workspace.buffers[buffer_] +
               (pixels.begin * problem_.rows().src.stride + channels.begin) * element_bytes_;

    const Window& down = problem_.lines().window;
    for (Dim layer = 0; layer < shape_.layers; ++layer) {
        std::optional<Line> input = layer_input(block, layer);
        for (Dim phase = 0; input && phase < shape_.phases; ++phase) {
            const Dim lines =
                block.lines + round_down(down.taps - 1 - phase, shape_.phases) * down.spacing / down.stride;
            for (Dim line = 0; line < lines; ++line) {
                input->at[input->rank - 1] = down.input(block.first.at[input->rank - 1] + line, phase);
                stage_line(*input, pixels, channels,
                           ((layer * shape_.phases + phase) * shape_.phase_lines + line) * shape_.line_pixels,
                           workspace);
            }
        }
    }
    return slab_.in(workspace.scratch);
}

// A unit may reach above and below its block. The sums of those rows are dropped.
Dim AmxSrc::copy_tail(const RowBlock& block, const std::byte* first, const Workspace& workspace) const {
    const Dim stride = strides(true).row;
    const Dim skipped = round_down(problem_.k.size, tiling_.chunk) * element_bytes_;
    const Dim bytes = problem_.k.size * element_bytes_ - skipped;
    const std::byte* const from = first + offset_of_window_row(block, 0, true).value() + skipped;
    std::byte* const tail = tail_.in(workspace.scratch) + amx_unit_side * stride;
    for (Dim row = 0; row < block.rows.size(); ++row) {
        std::memset(tail + row * stride, 0, cache_line);
        std::memcpy(tail + row * stride, from + row * stride, bytes);
    }
    return std::bit_cast<Dim>(tail) - std::bit_cast<Dim>(first);
}

template <class Visit>
void AmxSrc::for_each_run(Dim pixel, Dim count, const Workspace& workspace, const Visit& visit) const {
    std::byte* const slab = slab_.in(workspace.scratch);
    if (count > 0 && !shape_.is_in_units) return visit(0, count, slab + pixel * shape_.pixel_bytes);
    for (Dim done = 0, run = 0; done < count; done += run) {
        const Dim in_unit = (pixel + done) % amx_unit_side;
        run = std::min(count - done, amx_unit_side - in_unit);
        visit(done, run,
              slab + (pixel + done) / amx_unit_side * slab_strides_.unit + in_unit * shape_.pixel_bytes);
    }
}

void AmxSrc::stage_line(const Line& input, Range pixels, Range channels, Dim first_pixel,
                        const Workspace& workspace) const {
    const Dim line = input.at[input.rank - 1];
    const bool is_inside = line >= 0 && line < problem_.lines().src.size;
    const Dim begin = std::clamp<Dim>(0, pixels.begin, pixels.end);
    const Range inside{begin, is_inside ? std::clamp(problem_.rows().src.size, begin, pixels.end) : begin};
    const int terms = tiling_.arithmetic.src.count;
    const Range planes{0, ceil_div(channels.size(), tiling_.chunk) * terms};
    const auto clear = [&](Range which, Range cleared) {
        for_each_run(first_pixel + which.begin - pixels.begin, which.size(), workspace,
                     [&](Dim, Dim count, std::byte* to) {
                         for (Dim plane = cleared.begin; plane < cleared.end; ++plane)
                             std::memset(to + plane * slab_strides_.term, 0, count * shape_.pixel_bytes);
                     });
    };
    clear({pixels.begin, inside.begin}, planes);
    clear({inside.end, pixels.end}, planes);
    // The weights are zero past K, but zero times a stray NaN is not.
    if (round_up(channels.size(), tiling_.arithmetic.words.operand.depth) % tiling_.chunk != 0)
        clear(inside, {planes.end - terms, planes.end});

    const Dim copied = !copies_         ? 0
                       : terms_.empty() ? channels.size()
                                        : round_down(channels.size(), tiling_.chunk);
    for_each_run(first_pixel + inside.begin - pixels.begin, inside.size(), workspace,
                 [&](Dim done, Dim count, std::byte* to) {
                     const Range run{inside.begin + done, inside.begin + done + count};
                     if (copied > 0)
                         copy_words(input, run, {channels.begin, channels.begin + copied}, to, workspace);
                     to += copied / tiling_.chunk * slab_strides_.chunk;
                     for (Dim first = channels.begin + copied; first < channels.end; first += tiling_.chunk)
                         for (const TileMap& term : terms_) {
                             term.run(workspace.buffers, input, run,
                                      {first, std::min(first + tiling_.chunk, channels.end)}, workspace,
                                      {to, shape_.pixel_bytes});
                             to += slab_strides_.term;
                         }
                 });
}

void AmxSrc::copy_words(const Line& input, Range pixels, Range channels, std::byte* to,
                        const Workspace& workspace) const {
    Dim offset = pixels.begin * problem_.rows().src.stride + channels.begin;
    for (int axis = 0; axis < input.rank; ++axis)
        offset += problem_.positions[axis].src.offset(input.at[axis]);
    const std::byte* const from = workspace.buffers[buffer_] + offset * element_bytes_;
    if (padder_) return padder_->copy(from, pixels.size(), to);
    const Dim pixel_stride = problem_.rows().src.stride * element_bytes_;
    const Dim chunk_stride = tiling_.chunk * element_bytes_;

    // Long rows are read from end to end, which the hardware prefetches. Short ones would not repay a call
    // each.
    constexpr Dim chunks_in_a_long_row = 8;
    const Dim whole_chunks = channels.size() / tiling_.chunk;
    const Dim by_row = whole_chunks >= chunks_in_a_long_row ? whole_chunks : 0;
    for (Dim pixel = 0; by_row > 0 && pixel < pixels.size(); ++pixel) {
        std::array<x64::Cursor, 2> cursors{{{to + pixel * shape_.pixel_bytes, slab_strides_.chunk},
                                            {from + pixel * pixel_stride, chunk_stride}}};
        copy_kernels_[0](cursors.data(), by_row, workspace.spills);
    }
    for (Dim chunk = by_row; chunk * tiling_.chunk < channels.size(); ++chunk) {
        std::array<x64::Cursor, 2> cursors{{{to + chunk * slab_strides_.chunk, shape_.pixel_bytes},
                                            {from + chunk * chunk_stride, pixel_stride}}};
        const Dim width = std::min(tiling_.chunk, channels.size() - chunk * tiling_.chunk);
        copy_kernels_[chunk_widths_.variant(width)](cursors.data(), pixels.size(), workspace.spills);
    }
}

}  // namespace epifuse::cpu
