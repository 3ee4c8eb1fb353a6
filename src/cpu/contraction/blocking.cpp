#include "cpu/contraction/blocking.hpp"

#include <algorithm>
#include <numeric>

#include "cpu/packed_layout.hpp"
#include "cpu/tile_map.hpp"

namespace epifuse::cpu {
namespace {

/// Keeps a tile's displacements within 32 bits.
constexpr Dim largest_direct_stride = 1 << 26;
/// Rows this far apart share a set of the level-1 cache.
constexpr Dim aliasing_stride = 4096;
/// Weights up to this size stay in the level-1 cache from tile to tile, where prefetching only costs.
constexpr Dim fits_level1 = 24 << 10;

Dim src_row_stride(const Contraction& p) {
    return p.rows().src.stride * p.rows().window.stride * bytes_of(p.src_type);
}

/// The rows that use the same weights before other weights come.
Dim rows_sharing_weights(const Contraction& p) {
    Dim rows = 1;
    for (auto position = p.positions.rbegin(); position != p.positions.rend() && !position->weights_vary;
         ++position)
        rows *= position->size;
    return rows;
}

Dim choose_factor_run(const Contraction& p) {
    // Longer runs would force blocks of K that outgrow the cache.
    constexpr Dim longest_run = 256;
    Dim run = 0;
    for (const std::optional<Factor>& factor : {p.weights_factors.scale, p.weights_factors.zero_point})
        if (factor && factor->k.size > 1) run = std::gcd(run, factor->k.block_size());
    if (run == 0) return round_up(std::max<Dim>(p.k.size, 1), 16);
    while (run > longest_run && run % 32 == 0) run /= 2;
    return run;
}

/// Whether decoding a vector of weights takes more than one instruction.
bool is_slow_to_decode(const Contraction& p, const Arithmetic& arithmetic) {
    return p.weights_factors.any() || is_nibble(p.weights_type) ||
           (bits_of(p.weights_type) == 8 && arithmetic.operand.depth == 1 && !arithmetic.is_lanewise);
}

bool must_stage_weights(const Contraction& p, const Arithmetic& arithmetic, const Blocking& b) {
    // Decoding in registers costs every tile its instructions. Decoding into memory costs a few more, once.
    constexpr Dim rows_that_repay_copying = 13;
    const Dim rows_that_repay_decoding = is_slow_to_decode(p, arithmetic) ? rows_that_repay_copying : 48;
    const Dim rows = rows_sharing_weights(p);
    const Dim panel = b.panel;
    if (p.packed_sums_offset && p.weights_factors.any() &&
        (p.is_depthwise || b.factor_run % arithmetic.packed.depth != 0))
        return true;
    if (p.packed_sums_offset)
        return (arithmetic.packed != arithmetic.operand || p.weights_factors.any()) && !p.is_depthwise &&
               rows >= rows_that_repay_decoding;
    const bool is_readable = p.weights_type == DataType::f32 && !p.weights_factors.any() && p.taps() == 1 &&
                             p.k.blocks.empty() && p.n.blocks.empty() && (p.n.stride == 1 || p.n.size == 1) &&
                             p.k.stride * 4 < largest_direct_stride;
    return !is_readable || (rows >= rows_that_repay_copying && p.k.stride > panel);
}

bool must_stage_src(const Contraction& p, const Arithmetic& arithmetic, Word stored_weights) {
    const Axis& channels = p.src_channels;
    const bool is_operand = bits_of(p.src_type) == arithmetic.operand.field_bits &&
                            arithmetic.src_shift == 0 && !p.src_factors.any();
    const bool is_contiguous = channels.blocks.empty() && (channels.stride == 1 || channels.size == 1);
    return !is_operand || !is_contiguous || p.k.size % stored_weights.depth != 0 || p.rows().has_borders() ||
           !p.rows().src.blocks.empty() ||
           std::max(src_row_stride(p), bytes_of(p.src_type, p.rows().src.stride * p.rows().window.spacing)) >=
               largest_direct_stride;
}

Dim choose_tile_rows(const x64::Target& target, const Contraction& p, const Arithmetic& arithmetic,
                     const Blocking& b) {
    // Beside the sums: a row of weights, a broadcast, and a temporary if a product or a decoding takes one.
    // Without that temporary, the last of four vectors of weights can be read from memory.
    const Dim vectors = b.panel / target.lanes();
    const bool needs_temporary =
        b.stored_weights != arithmetic.operand || arithmetic.product == x64::Product::s32 ||
        (arithmetic.product == x64::Product::s16_pairs && target.vnni == x64::Vnni::none);
    const bool needs_several = !b.stages_weights && is_slow_to_decode(p, arithmetic);
    const Dim others = needs_several     ? vectors + 4
                       : needs_temporary ? vectors + 2
                                         : std::min<Dim>(vectors + 1, 4);
    const bool rows_alias = !b.stages_src && src_row_stride(p) % aliasing_stride == 0;
    const Dim most = std::min<Dim>((target.registers() - others) / vectors, rows_alias ? 7 : tallest_tile);

    // In products: each tile loads a row of weights, and a short one waits for it and for the latency of its
    // sums.
    const auto cost = [&](Dim rows) {
        const bool is_crowded = rows * vectors + vectors + 1 > target.registers();
        return rows == 0 ? 0
                         : std::max({rows * vectors, 4 * vectors, Dim{9}}) + vectors + (is_crowded ? 1 : 0);
    };
    const Dim rows = p.rows().size;
    Dim best = 1;
    const auto total = [&](Dim tile) { return rows / tile * cost(tile) + cost(rows % tile); };
    for (Dim tile = 2; tile <= std::min(most, rows); ++tile)
        if (total(tile) <= total(best)) best = tile;
    return best;
}

/// As even as it can be, and a multiple of `multiple`.
Dim even_block(Dim total, Dim limit, Dim multiple) {
    const Dim blocks = ceil_div(total, std::max(round_down(limit, multiple), multiple));
    return blocks <= 1 ? std::max<Dim>(total, 1) : round_up(ceil_div(total, blocks), multiple);
}

}  // namespace

Dim panel_alignment(const Contraction& p, const Blocking& b) {
    return std::gcd(p.n.size > b.panel ? b.panel : 0, p.groups.size > 1 ? p.n.size : 0);
}

Blocking choose_blocking(const x64::Target& target, Dim level2_bytes, const Contraction& p,
                         const Arithmetic& arithmetic, Dim scale_block, bool reduces_rows) {
    if (stands_for_neighbours(p)) {
        Contraction nominal = p;
        nominal.rows_vary = false;
        nominal.positions.back().size =
            std::min<Dim>(std::bit_ceil<std::uint64_t>(p.rows().size), tallest_block);
        Blocking b = choose_blocking(target, level2_bytes, nominal, arithmetic, scale_block, reduces_rows);
        b.block_rows = round_up(b.block_rows, b.granule_rows);
        return b;
    }

    Blocking b{};
    b.panel = panel_width(target, p.n.size);
    b.panels_together = std::lcm(b.panel, scale_block) / b.panel * p.weight_sets;
    b.factor_run = choose_factor_run(p);
    b.stages_weights = must_stage_weights(p, arithmetic, b);
    b.stored_weights = b.stages_weights || !p.packed_sums_offset ? arithmetic.operand : arithmetic.packed;
    b.stages_src = must_stage_src(p, arithmetic, b.stored_weights);
    b.tile_rows = choose_tile_rows(target, p, arithmetic, b);
    b.granule_rows = reduces_rows ? round_down(level1_tile / TileMap::piece_width, b.tile_rows) : b.tile_rows;

    // The panel in use and the one being prefetched take a fifth of the cache each. Weights that a single
    // tile reads once gain nothing from that.
    const Dim bytes_per_k = b.stored_weights.bytes(p.taps() * b.panel);
    const bool is_streamed = !b.stages_weights && rows_sharing_weights(p) <= b.tile_rows;
    const Dim src_field = arithmetic.operand.bytes(1);
    b.block_depth = even_block(p.k.size,
                               is_streamed ? level2_bytes / 4 / (b.tile_rows * p.taps() * src_field)
                                           : level2_bytes / 5 / bytes_per_k,
                               b.factor_run < p.k.size ? std::lcm(b.factor_run, 16) : 16);

    const Dim panels = ceil_div(p.n.size, b.panel) * p.weight_sets;
    const Dim all_weights = bytes_per_k * p.k.size * panels * p.groups.size;
    const bool weights_stay = all_weights <= level2_bytes / 3;
    b.weights_slots = b.stages_weights && all_weights <= level2_bytes / 2
                          ? p.groups.size * panels * b.depth_blocks(p.k.size)
                          : 1;

    // src takes a quarter.
    Dim lines_read = 1;
    for (int axis = 0; axis + 1 < p.outer_rank(); ++axis) lines_read *= p.positions[axis].window.taps;
    const Dim channels = p.is_depthwise ? b.panel : b.block_depth;
    const Dim rows_that_fit = level2_bytes / 4 / lines_read / p.rows().window.stride /
                              p.lines().window.stride / (channels * src_field);

    const Dim rows = std::clamp(rows_that_fit, b.granule_rows, tallest_block);
    b.block_rows = even_block(p.rows().size, rows, b.granule_rows);
    b.block_lines = p.lines().weights_vary ? 1 : even_block(p.lines().size, rows / p.rows().size, 1);

    const Dim sums_per_panel = b.block_lines * b.block_rows * b.panel * 4;
    const Dim most_panels = b.depth_blocks(p.k.size) > 1 ? level2_bytes / 2 / sums_per_panel : 64;
    b.pass_panels = p.is_depthwise ? 1 : round_up(even_block(panels, most_panels, 1), b.panels_together);

    b.steps_per_turn =
        p.is_depthwise ? 1 : std::max(4 * arithmetic.operand.depth / b.stored_weights.depth, 1);
    b.prefetches_into_level1 =
        (b.stages_weights || p.packed_sums_offset) && bytes_per_k * b.block_depth > fits_level1;
    const bool is_batched =
        std::any_of(p.positions.begin(), p.positions.end(), [](const Position& q) { return q.weights_vary; });
    if (p.packed_sums_offset && !p.is_depthwise && (!weights_stay || is_batched)) {
        const Dim fields_per_turn = b.panel * b.steps_per_turn * b.stored_weights.depth;
        const Dim lines_per_turn = ceil_div(arithmetic.packed.bytes(fields_per_turn), cache_line);
        b.prefetch_lag = b.stored_weights.bytes(fields_per_turn) - arithmetic.packed.bytes(fields_per_turn);
        b.prefetch_lines =
            static_cast<int>(ceil_div(lines_per_turn, b.block_lines * ceil_div(b.block_rows, b.tile_rows)));
    }
    return b;
}

}  // namespace epifuse::cpu
