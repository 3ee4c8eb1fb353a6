#include "cpu/product/vectors/tile_shape.hpp"

#include <algorithm>
#include <numeric>

#include "cpu/product/packed_layout.hpp"
#include "cpu/product/vectors/borders.hpp"
#include "cpu/tiles/tile_map.hpp"

namespace epifuse::cpu {
namespace {

/// Keeps a tile's displacements within 32 bits.
constexpr Dim largest_direct_stride = 1 << 26;
/// Rows this far apart share a set of the level-1 cache.
constexpr Dim aliasing_stride = 4096;
/// A depthwise kernel takes a row of its window at once, up to this many taps.
constexpr Dim longest_unrolled_window = 64;

Dim src_row_stride(const Contraction& p) {
    return p.rows().src.stride * p.rows().window.stride * bytes_of(p.src_type);
}

bool can_read_weights_in_place(const Contraction& p, const Arithmetic& arithmetic) {
    // A depthwise kernel steps from tap to tap as others do along K.
    if (p.is_depthwise && p.rows().has_reversed_taps()) return false;
    if (p.packed)
        return !p.weights_factors.any() || (!p.is_depthwise && factor_run(p) % arithmetic.packed.depth == 0);
    const bool is_a_lane = p.weights_type == DataType::f32 ||
                           (arithmetic.product == x64::Product::f32 && !is_nibble(p.weights_type));
    return is_a_lane && p.columns_in_a_group == 1 && !p.weights_factors.any() && p.taps() == 1 &&
           p.k.blocks.empty() && is_contiguous(p.n) && p.k.stride * 4 < largest_direct_stride;
}

/// Not where a copy would be no easier to read than packed weights are.
bool can_stage_weights(const Contraction& p, const Arithmetic& arithmetic) {
    if (!p.packed || !can_read_weights_in_place(p, arithmetic)) return true;
    // Four instructions make an operand of two nibbles, which pipes that the products leave idle can run.
    if (arithmetic.product == x64::Product::bf16_pairs && is_nibble(p.weights_type)) return false;
    return (arithmetic.packed != arithmetic.operand || p.weights_factors.any()) && !p.is_depthwise;
}

bool can_take_dots(const x64::Target& target, const Contraction& p, const Arithmetic& arithmetic,
                   const EpilogueNeeds& needs) {
    const Word operand = arithmetic.operand;
    // The masks of AVX-512 count lanes, so it widens pairs of bytes in whole vectors only.
    const bool is_decodable = operand.depth == 1 || operand.field_bits == bits_of(p.weights_type) ||
                              (arithmetic.product == x64::Product::s16_pairs &&
                               (!target.avx512 || p.k.size % (Dim{2} * target.lanes()) == 0));
    const bool is_readable =
        !p.packed && !p.is_depthwise && p.taps() == 1 && !p.weights_factors.any() &&
        !needs.has_zero_point_sums && is_contiguous(p.k) && p.n.blocks.empty() &&
        !is_nibble(p.weights_type) && is_decodable && p.k.size % operand.depth == 0 &&
        p.n.stride * 4 < largest_direct_stride &&
        std::none_of(p.positions.begin(), p.positions.end(), std::mem_fn(&Position::has_borders));
    const Dim words = p.k.size / operand.depth;
    return is_readable && words >= target.lanes() / 2 && words * 4 < largest_direct_stride;
}

/// Weights that are not packed can be cut anywhere, so few rows take as many columns as the registers hold.
Dim choose_panel(const x64::Target& target, const Contraction& p, const Arithmetic& arithmetic, Form kernel) {
    if (p.packed) return p.packed->panel;
    const Dim usual = panel_width(target, p.n.size);
    const Dim widest = std::min(TileMap::piece_width, round_up(p.n.size, target.lanes()));
    // The dot kernel loops over its columns. Only short sums mind how often it is called.
    constexpr Dim short_sum = 256;
    if (kernel == Form::dots) return p.k.size <= short_sum ? widest : usual;
    // The sums for a zero point along K take four rows of registers.
    if (p.is_depthwise || target.avx512 || p.has_zero_point_per_k) return usual;
    const bool needs_temporary =
        arithmetic.is_integer() || (kernel == Form::in_place && p.weights_type != DataType::f32);
    // The 16 registers of AVX2 hold all rows of a tile that wide, and what `registers_beside_sums` asks for.
    const Dim load = p.rows().size + (needs_temporary ? 1 : 0);
    const Dim vectors = p.rows().size == 1 ? 8 : load <= 3 ? 4 : load == 4 ? 3 : 2;
    return std::min(vectors * target.lanes(), widest);
}

/// Apart from its borders.
bool can_read_src_in_place(const x64::Target& target, const Contraction& p, const Arithmetic& arithmetic,
                           const VectorTiling& b) {
    const Axis& channels = p.src_channels;
    const Position& rows = p.rows();
    const Dim farthest =
        std::max(src_row_stride(p), bytes_of(p.src_type, rows.src.stride * rows.window.spacing));
    if (p.src_factors.any() || !rows.src.blocks.empty() || farthest >= largest_direct_stride) return false;
    // A border is told from the inside by its address.
    if (rows.has_borders() && rows.src.stride == 0) return false;
    // The dot kernel widens src itself, which beats a copy unless it does so again for further columns.
    if (b.form == x64::TileForm::dots && arithmetic.operand.depth == 1 && bits_of(p.src_type) == 16)
        return is_contiguous(channels) && p.n.size <= 8;
    if (!p.is_depthwise)
        return bits_of(p.src_type) == arithmetic.operand.field_bits && arithmetic.src_shift == 0 &&
               is_contiguous(channels) && p.k.size % b.weights.word.depth == 0;
    if (farthest * (2 * tallest_tile + b.taps_in_a_run) > INT32_MAX / 2) return false;
    // Whole vectors are loaded, of which small groups may fill only part.
    if (p.columns_in_a_group > 1) return false;
    // The pixels of a window would push each other out of the cache before the next tile comes to them.
    if (rows.window.taps > 1 && src_row_stride(p) % aliasing_stride == 0) return false;
    // Each row of a window decodes its pixels again, so that must be quick.
    const bool is_quick = bits_of(p.src_type) >= 16 || is_int8(p.src_type);
    const Dim block = channels.block_size();
    return is_quick && (is_contiguous(channels) ||
                        (channels.blocks.size() == 1 && channels.step() == 1 && block % target.lanes() == 0 &&
                         b.panel % block == 0 && channels.stride * 4 < largest_direct_stride));
}

/// Beside the sums: a row of weights, a broadcast, and a temporary if a product or a decoding takes one.
/// Without that temporary, the last of four vectors of weights can be read from memory.
Dim registers_beside_sums(const x64::Target& target, const Contraction& p, const Arithmetic& arithmetic,
                          const VectorTiling& b) {
    if (p.is_depthwise)
        return std::min<Dim>(
            b.taps_in_a_run + (arithmetic.is_integer() ? 2 : 1) + (p.columns_in_a_group > 1 ? 1 : 0),
            target.registers() / 3 + 1);
    const Dim vectors = std::min<Dim>(b.panel / target.lanes(), x64::vectors_decoded_together);
    if (!b.weights.is_staged && is_slow_to_decode(p, arithmetic)) return vectors + 4;
    const bool needs_temporary =
        b.weights.word != arithmetic.operand || arithmetic.product == x64::Product::s32 ||
        (arithmetic.product == x64::Product::s16_pairs && target.vnni == x64::Vnni::none);
    return needs_temporary ? vectors + 2 : std::min<Dim>(vectors + 1, 4);
}

Dim choose_tile_rows(const x64::Target& target, const Contraction& p, const Arithmetic& arithmetic,
                     const VectorTiling& b) {
    if (b.form == x64::TileForm::dots) return std::min(p.rows().size, Dim{12});
    const Dim vectors = b.panel / target.lanes();
    const Dim others = registers_beside_sums(target, p, arithmetic, b);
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

/// Whether words of integers can run on from tap to tap. A run's last word then reads into the next pixel,
/// where zeros in the weights meet it. Sums for zero points would have to tell the taps apart.
bool can_join_taps(const Contraction& p, const Arithmetic& arithmetic, const EpilogueNeeds& needs) {
    constexpr Dim most_channels = 15;
    const Position& rows = p.rows();
    return arithmetic.is_integer() && !p.is_depthwise && !p.packed && !needs.has_zero_point_sums &&
           p.k.size % arithmetic.operand.depth != 0 && p.k.size <= most_channels &&
           rows.window.spacing == 1 && !is_nibble(p.weights_type) &&
           p.k.size * p.k.stride == rows.weights.stride && p.k.blocks.empty() && rows.weights.blocks.empty();
}

/// Whether the kernel can leave out the padding, and whether single taps are long enough for that to pay.
bool can_skip_borders(const Contraction& p, const VectorTiling& b) {
    constexpr Dim shortest_run = 8;
    return p.rows().has_borders() && (p.is_depthwise || p.k.size >= shortest_run * b.weights.word.depth) &&
           has_few_borders(p.rows(), b.tile_rows, b.taps_in_a_run);
}

}  // namespace

bool is_slow_to_decode(const Contraction& p, const Arithmetic& arithmetic) {
    return p.weights_factors.any() || is_nibble(p.weights_type) ||
           (bits_of(p.weights_type) == 8 && arithmetic.operand.depth == 1 && !arithmetic.is_lanewise);
}

bool is_possible(Form kernel, const x64::Target& target, const Contraction& p, const Arithmetic& arithmetic,
                 const EpilogueNeeds& needs) {
    return kernel == Form::in_place ? can_read_weights_in_place(p, arithmetic)
           : kernel == Form::staged ? can_stage_weights(p, arithmetic)
                                    : can_take_dots(target, p, arithmetic, needs);
}

VectorTiling choose_tile_shape(const x64::Target& target, const Contraction& p, const Arithmetic& arithmetic,
                               const EpilogueNeeds& needs, Form kernel) {
    VectorTiling b{};
    b.form = p.is_depthwise         ? x64::TileForm::lanewise
             : kernel == Form::dots ? x64::TileForm::dots
                                    : x64::TileForm::broadcast;
    b.panel = choose_panel(target, p, arithmetic, kernel);
    b.panels_together = std::lcm(b.panel, needs.scale_block) / b.panel;
    b.weights.factor_run = factor_run(p);
    b.weights.is_staged = kernel == Form::staged;
    b.weights.word = b.weights.is_staged ? arithmetic.operand
                     : p.packed          ? arithmetic.packed
                                         : Word{arithmetic.operand.depth, bits_of(p.weights_type)};
    b.weights.depth_multiple = b.weights.word.depth;
    if (b.weights.is_staged && can_join_taps(p, arithmetic, needs))
        b.weights.joined_taps = p.rows().window.taps;
    b.taps_in_a_run =
        p.is_depthwise && p.rows().window.taps <= longest_unrolled_window ? p.rows().window.taps : 1;
    b.stages_src = !can_read_src_in_place(target, p, arithmetic, b);
    b.tile_rows = choose_tile_rows(target, p, arithmetic, b);
    b.skips_borders = b.weights.joined_taps == 1 && can_skip_borders(p, b);
    b.stages_src |= p.rows().has_borders() && !b.skips_borders;
    b.granule_rows =
        needs.reduces_rows ? round_down(level1_tile / TileMap::piece_width, b.tile_rows) : b.tile_rows;
    return b;
}

}  // namespace epifuse::cpu
