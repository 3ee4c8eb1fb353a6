#include "cpu/product/vectors/tiling.hpp"

#include <algorithm>
#include <numeric>

#include "cpu/product/vectors/tile_shape.hpp"

namespace epifuse::cpu {
namespace {

Dim slab_pixel_stride(const Contraction& p, const Arithmetic& arithmetic, const VectorTiling& b) {
    const Dim bytes = arithmetic.operand.bytes(round_up(b.channels(p), b.channel_multiple()));
    // Rows a large power of two apart would crowd into a few sets of the cache.
    return bytes % 2048 == 0 ? bytes + cache_line : bytes;
}

/// Whether the taps of a window's row follow each other in src as they do in the weights.
bool taps_touch(const Contraction& p, const Arithmetic& arithmetic, const VectorTiling& b) {
    return !b.skips_borders && p.rows().window.spacing == 1 && b.depth_blocks(p.k.size) == 1 &&
           b.pixel_stride == arithmetic.operand.bytes(round_up(p.k.size, b.weights.word.depth)) &&
           (b.weights.is_staged ||
            (!p.weights_factors.any() && !p.rows().has_reversed_taps() &&
             (!p.packed || p.packed->padded_k == round_up(p.k.size, b.weights.word.depth))));
}

Dim panel_bytes_per_k(const Contraction& p, const VectorTiling& b) {
    return b.weights.word.bytes(p.taps() * b.panel);
}

Dim all_weights_bytes(const Contraction& p, const VectorTiling& b) {
    return panel_bytes_per_k(p, b) * p.k.size * ceil_div(p.n.size, b.panel) * p.weight_sets * p.groups.size;
}

Dim choose_depth(const x64::Caches& caches, const Contraction& p, const Arithmetic& arithmetic,
                 const VectorTiling& b) {
    if (b.form == x64::TileForm::dots) return p.k.size;
    // The panel in use and the one being prefetched take a fifth of level 2 each.
    Dim most = caches.level2_bytes / 5 / panel_bytes_per_k(p, b);
    // A copy is quickest into level 1. Its shallow blocks are also tall, so each copy serves more rows.
    if (b.weights.is_staged && p.taps() == 1) most = caches.level1_bytes * 2 / 3 / panel_bytes_per_k(p, b);
    if (!b.weights.is_staged && p.rows_sharing_weights() <= b.tile_rows) {
        // Weights that a single tile reads once need no room. But a panel of plain ones has a piece of each
        // row, and prefetchers follow only so many rows at once.
        const Dim most_streams = caches.is_by_intel ? 32 : 64;
        const Dim most_cached = (caches.is_by_intel ? 1 : 4) * caches.level2_bytes;
        const bool streams_rows =
            !p.packed && p.n.size >= 4 * b.panel && all_weights_bytes(p, b) > most_cached;
        most = streams_rows ? most_streams
                            : caches.level2_bytes / 4 / arithmetic.operand.bytes(b.tile_rows * p.taps());
    }
    return even_block(p.k.size, most,
                      b.weights.factor_run < p.k.size ? std::lcm(b.weights.factor_run, 16) : 16);
}

/// Short sums for more outputs than a cache holds. Each panel has a piece of every row, so the first would
/// wait for all of a block's memory while the others find it there.
bool waits_for_memory(const x64::Caches& caches, const Contraction& p, const VectorTiling& b) {
    constexpr Dim short_sum = 64;
    const double outputs = real(p.line_count()) * real(p.rows().size) * real(p.n.size * p.groups.size);
    return !p.is_depthwise && p.taps() * p.k.size <= short_sum && p.n.size > b.panel && !p.rows_vary &&
           p.rows_sharing_weights() > tallest_block && outputs > real(4 * caches.level2_bytes);
}

/// A block for each of many tiny matrices would take longer to set up than to multiply.
bool spans_the_batch(const x64::Caches& caches, const Contraction& p, const VectorTiling& b,
                     const EpilogueNeeds& needs) {
    return p.lines().weights_vary && !p.experts && p.lines().weights.blocks.empty() && !b.weights.is_staged &&
           !p.weights_factors.any() && !needs.has_zero_point_sums && !is_nibble(p.weights_type) &&
           all_weights_bytes(p, b) <= caches.level1_bytes / 8;
}

void choose_rows(const x64::Caches& caches, const Contraction& p, const Arithmetic& arithmetic,
                 VectorTiling& b) {
    Dim lines_read = 1;
    for (int axis = 0; axis + 1 < p.outer_rank(); ++axis) lines_read *= p.positions[axis].window.taps;
    const Dim pixel_bytes = arithmetic.operand.bytes(b.channels(p));
    // Blocks in place take half of level 2. A slab takes a quarter, and its source as much.
    const Dim rows_that_fit = caches.level2_bytes / (b.stages_src ? 4 : 2) / pixel_bytes / lines_read /
                              p.rows().window.stride / p.lines().window.stride;
    // Neighbouring slabs repeat the lines that their windows share.
    const Dim tallest = b.stages_src && p.lines().window.taps > 1 ? 4 * tallest_block : tallest_block;
    // The next block must find room beside this one.
    const Dim rows =
        std::clamp(b.streams_operands ? std::min(rows_that_fit / 2, caches.level2_bytes / 4 / (p.n.size * 4))
                                      : rows_that_fit,
                   b.granule_rows, tallest);
    b.block_rows = even_block(p.rows().size, rows, b.granule_rows);
    // The panels of a block come one after the other, and each reads part of every matrix.
    const Dim matrices =
        b.weights_line_step == 0 ? 1 : caches.level1_bytes / 2 / std::max<Dim>(all_weights_bytes(p, b), 1);
    b.block_lines = even_block(p.lines().size,
                               std::min(rows / p.rows().size, p.lines().weights_vary ? matrices : rows), 1);
}

x64::Prefetch choose_prefetch(const x64::Caches& caches, const Contraction& p, const Arithmetic& arithmetic,
                              const VectorTiling& b) {
    constexpr int steps_of_latency = 4;
    // With fewer tiles, the weights come as fast as the hardware can stream them.
    constexpr Dim fewest_tiles = 3;
    // For a panel that has a short piece of each of many rows, which no prefetcher follows.
    constexpr Dim panels_ahead = 2;
    x64::Prefetch prefetch;
    if (p.is_depthwise && !b.stages_src && p.rows().window.taps == 1 && p.src_channels.blocks.empty())
        return {.src_ahead = bytes_of(p.src_type, p.src_channels.offset(panels_ahead * b.panel))};
    if (p.is_depthwise) return {.src_ahead = b.tile_rows * b.pixel_stride * p.rows().window.stride};
    if (caches.is_by_intel && (b.weights.is_staged || p.packed) &&
        panel_bytes_per_k(p, b) * b.block_depth > caches.level1_bytes * 3 / 4)
        prefetch.lead = steps_of_latency;
    // Decoding fills the core's window, which then reaches too few lines ahead to cover memory's latency.
    if (!b.weights.is_staged && is_nibble(p.weights_type)) prefetch.lead = 32;

    if (!caches.is_by_intel && !p.packed && !b.weights.is_staged && b.form == x64::TileForm::broadcast &&
        p.k.stride > b.panel)
        prefetch.across = b.weights.word.bytes(panels_ahead * b.panel);

    const Dim tiles = b.block_lines * ceil_div(b.block_rows, b.tile_rows);
    const bool weights_stay =
        all_weights_bytes(p, b) <= caches.level2_bytes * 2 / 3 && !p.has_batched_weights();
    if (!p.packed || weights_stay || (tiles < fewest_tiles && !b.weights.is_staged)) return prefetch;
    const Dim fields_per_turn = b.panel * b.steps_per_turn * b.weights.word.depth;
    prefetch.lag = b.weights.word.bytes(fields_per_turn) - arithmetic.packed.bytes(fields_per_turn);
    prefetch.lines = static_cast<int>(ceil_div(arithmetic.packed.bytes(fields_per_turn), cache_line * tiles));
    return prefetch;
}

}  // namespace

VectorTiling choose_vector_tiling(const x64::Target& target, const x64::Caches& caches, const Contraction& p,
                                  const Arithmetic& arithmetic, const EpilogueNeeds& needs, Form kernel) {
    if (stands_for_neighbours(p)) {
        VectorTiling b = choose_vector_tiling(target, caches, nominal(p), arithmetic, needs, kernel);
        b.block_rows = round_up(b.block_rows, b.granule_rows);
        return b;
    }

    VectorTiling b = choose_tile_shape(target, p, arithmetic, needs, kernel);
    b.block_depth = choose_depth(caches, p, arithmetic, b);
    b.pixel_stride =
        b.stages_src ? slab_pixel_stride(p, arithmetic, b) : p.rows().src.stride * bytes_of(p.src_type);
    if (b.weights.joined_taps > 1 || (!p.is_depthwise && taps_touch(p, arithmetic, b)))
        b.taps_in_a_run = p.rows().window.taps;
    if (spans_the_batch(caches, p, b, needs))
        b.weights_line_step = bytes_of(p.weights_type, p.lines().weights.stride);
    b.streams_operands = waits_for_memory(caches, p, b);
    choose_rows(caches, p, arithmetic, b);

    const Dim panels = ceil_div(p.n.size, b.panel);
    b.weights.slots =
        b.weights.is_staged && reuses_panels(p, b) && all_weights_bytes(p, b) <= caches.level2_bytes / 2
            ? p.groups.size * panels * p.weight_sets * b.depth_blocks(p.k.size)
            : 1;
    const Dim sums_per_panel = b.block_lines * b.block_rows * b.panel * 4;
    const Dim most_panels = b.depth_blocks(p.k.size) > 1 ? caches.level2_bytes / 2 / sums_per_panel : 64;
    b.pass_panels =
        p.is_depthwise ? 1 : round_up(even_block(panels, most_panels / p.weight_sets, 1), b.panels_together);

    constexpr int products_in_a_turn = 4;
    b.steps_per_turn =
        p.is_depthwise ? static_cast<int>(b.taps_in_a_run)
                       : std::max(products_in_a_turn * arithmetic.operand.depth / b.weights.word.depth, 1);
    b.prefetch = choose_prefetch(caches, p, arithmetic, b);
    return b;
}

}  // namespace epifuse::cpu
