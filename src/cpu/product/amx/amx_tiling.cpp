#include "cpu/product/amx/amx_tiling.hpp"

#include "cpu/product/amx/slab_shape.hpp"
#include "cpu/product/amx/term_stager.hpp"
#include "cpu/product/packed_layout.hpp"
#include "cpu/product/panel_writer.hpp"

namespace epifuse::cpu {
namespace {

using x64::amx_tile_side;
using x64::amx_unit_side;

/// Keeps the slab's arithmetic far from overflow.
bool has_modest_windows(const Contraction& p) {
    constexpr Dim most = 1 << 14;
    double taps = 1;
    for (const Position& position : p.positions) taps *= real(position.window.taps);
    const auto is_modest = [](const Window& w) {
        return w.stride <= most && w.inputs({0, 1}).size() <= most;
    };
    return taps <= most && is_modest(p.rows().window) && is_modest(p.lines().window);
}

void choose_steps(const Contraction& p, AmxTiling& t) {
    const int depth = t.arithmetic.words.operand.depth;
    const Dim words = ceil_div(p.k.size, depth);
    t.step_words = amx_step_words(words);
    t.chunk = t.step_words * depth;
    const Window& row = p.rows().window;
    if (words >= amx_tile_side || row.spacing > 1) return;
    // Steps must divide the run evenly, since what follows it is not zero.
    for (Dim step = amx_tile_side; step > words && !t.joins_taps; --step)
        if (row.taps * words % step == 0) {
            t.joins_taps = true;
            t.step_words = step;
        }
}

/// Weights that another library blocked for its own tiles need no copy either.
bool has_tiles_of_weights(const Contraction& p, const AmxTiling& t, const EpilogueNeeds& needs) {
    const Word word = t.arithmetic.words.operand;
    if (p.packed) return t.arithmetic.words.packed == word;
    return holds_words(p, word) && !t.joins_taps && !needs.has_zero_point_sums && p.k.size % t.chunk == 0 &&
           (p.k.block_size() == word.depth || (p.k.block_size() == t.chunk && p.k.blocks.size() == 2)) &&
           p.n.size % amx_tile_side == 0 &&
           (p.n.blocks.empty() || p.n.blocks.front().size % amx_tile_side == 0);
}

bool may_read_src_in_place(const Contraction& p, const AmxTiling& t) {
    const auto is_plain = [](const Position& each) { return !each.has_borders() && each.src.blocks.empty(); };
    return is_src_an_operand(p, t.arithmetic) && p.src_channels.blocks.empty() &&
           p.src_channels.stride == 1 && p.k.size % t.chunk == 0 && !t.joins_taps && !t.joins_lines &&
           std::all_of(p.positions.begin(), p.positions.end(), is_plain);
}

/// The most rows and lines whose slab takes 60% of the level-2 cache, at the depth that `t` has.
void choose_rows(const x64::Caches& caches, const Contraction& p, AmxTiling& t) {
    const Window& window = p.rows().window;
    const SlabShape slab(p, t);
    // Neighbouring slabs repeat the lines that their windows share.
    const Dim tallest = slab.extra_lines > 0 ? 4 * tallest_block : tallest_block;
    const Dim pixels =
        caches.level2_bytes * 3 / 5 / (slab.planes * slab.pixel_bytes * slab.layers * slab.phases);
    const Dim rows = p.rows().size;
    const Dim lines = rows > tallest ? 0
                                     : std::min(pixels / window.inputs({0, rows}).size() - slab.extra_lines,
                                                tallest / rows);
    const Dim rows_that_fit =
        (pixels / (1 + slab.extra_lines) - window.inputs({0, 1}).size()) / window.stride;
    t.block_rows = lines > 0 ? rows : even_block(rows, std::min(rows_that_fit, tallest), amx_unit_side);
    t.block_lines = p.lines().weights_vary ? 1 : even_block(p.lines().size, lines, 1);
}

Dim panel_bytes_per_k(const Contraction& p, const AmxTiling& t) {
    return t.weights.word.bytes(p.taps() * t.panel) * t.arithmetic.weights.count;
}

/// All of K at once saves the sums a trip through memory. That pays until so few rows of src fit the cache
/// that the weights pass too often.
void choose_blocks(const x64::Caches& caches, const Contraction& p, AmxTiling& t) {
    constexpr Dim enough_rows = 192;
    const Dim all_rows = p.rows().size * (p.lines().weights_vary ? 1 : p.lines().size);
    const Dim run = factor_run(p);
    const Dim multiple = std::lcm(std::lcm(t.chunk, Dim{deepest_word}), run < p.k.size ? run : 1);
    // The panel in use and the one being prefetched share level 2 with src. One unit reads a panel only once.
    const bool keeps_panel = t.weights.is_staged || all_rows > amx_unit_side;
    const Dim deepest = keeps_panel
                            ? caches.level2_bytes / (t.weights.is_staged ? 8 : 5) / panel_bytes_per_k(p, t)
                            : p.k.size + multiple;
    for (Dim limit = deepest;; limit = t.block_depth * 7 / 8) {
        t.block_depth = t.joins_taps ? p.k.size : even_block(p.k.size, limit, multiple);
        choose_rows(caches, p, t);
        // Once sums must wait, blocks may as well be tall.
        const Dim wanted = std::min(all_rows, t.block_depth < p.k.size ? tallest_block * 3 / 4 : enough_rows);
        if (t.block_lines * t.block_rows >= wanted / 2 * 2 || t.block_depth <= 8 * multiple) return;
    }
}

/// In products for each step and each tile of columns. A unit of one tile loads more for each.
double cost_of_rows(Dim rows) {
    const Dim tiles = ceil_div(rows, amx_tile_side);
    return real(tiles) + (tiles % 2 == 0 ? 0 : 0.3);
}

double cost_of_block(const Contraction& p, const AmxTiling& t) {
    if (!t.joins_lines) return real(t.block_lines) * cost_of_rows(t.block_rows);
    return cost_of_rows((t.block_lines - 1) * SlabShape(p, t).line_pixels / p.rows().window.stride +
                        t.block_rows);
}

bool pays_to_join_lines(const Contraction& p, AmxTiling t) {
    constexpr double worth_a_copy = 1.03;
    if (t.block_lines == 1 || t.block_rows < p.rows().size) return false;
    const double apart = cost_of_block(p, t);
    t.joins_lines = true;
    return cost_of_block(p, t) * worth_a_copy < apart;
}

}  // namespace

bool needs_terms(const Contraction& p, const AmxArithmetic& arithmetic) {
    return !arithmetic.words.is_integer() &&
           (p.weights_type != DataType::bf16 || p.weights_factors.any() || arithmetic.weights.count > 1);
}

bool is_src_an_operand(const Contraction& p, const AmxArithmetic& arithmetic) {
    return is_int8(p.src_type) ||
           (p.src_type == DataType::bf16 && !p.src_factors.any() && arithmetic.src.count == 1);
}

std::optional<AmxTiling> choose_amx_tiling(const x64::Caches& caches, const Contraction& problem,
                                           const AmxArithmetic& arithmetic, const EpilogueNeeds& needs) {
    if (!has_modest_windows(problem)) return std::nullopt;
    const Contraction p = nominal(problem);
    AmxTiling t{};
    t.arithmetic = arithmetic;
    t.panel = amx_panel_width(p.n.size);
    t.panels_together = std::lcm(t.panel, needs.scale_block) / t.panel;
    choose_steps(p, t);
    const bool has_terms = needs_terms(p, arithmetic);
    t.weights = {.is_staged = has_terms || !has_tiles_of_weights(p, t, needs),
                 .word = arithmetic.words.operand,
                 .depth_multiple = t.chunk,
                 .factor_run = has_terms ? TermStager::factor_run_of(p, arithmetic.words) : factor_run(p)};
    choose_blocks(caches, p, t);

    // A reduction's partial results, and the rows that need no sums, go by whole units of one line.
    const bool needs_units = needs.reduces_rows || needs.skips_sums;
    t.joins_lines = !needs_units && !stands_for_neighbours(problem) && pays_to_join_lines(p, t);
    t.granule_rows = t.joins_lines ? p.rows().size : needs_units ? amx_unit_side : amx_tile_side;
    t.may_read_src_in_place = may_read_src_in_place(p, t);
    t.streams_src = p.taps() == 1 && p.rows_sharing_weights() > amx_unit_side;

    const SlabShape slab(p, t);
    constexpr double largest_slab = 16 << 20;
    if (real(slab.planes) * real(slab.plane_pixels) * real(slab.pixel_bytes) > largest_slab)
        return std::nullopt;

    const Dim panels = ceil_div(p.n.size, t.panel);
    const Dim all_panels = panels * p.groups.size * p.weight_sets;
    const bool weights_stay =
        real(all_panels) * real(panel_bytes_per_k(p, t)) * real(p.k.size) <= real(caches.level2_bytes) / 4;
    t.weights.slots = t.weights.is_staged && weights_stay ? all_panels * t.depth_blocks(p.k.size) : 1;
    // With blocks of K, each pass copies src again. Its waiting sums outgrow level 2, and are prefetched.
    constexpr Dim longest_pass = 64;
    t.pass_panels = round_up(even_block(panels, longest_pass / p.weight_sets, 1), t.panels_together);
    return t;
}

double time_over_vectors(const Contraction& problem, const AmxTiling& t) {
    namespace cycles = amx_cycles;
    const Contraction p = nominal(problem);
    const AmxArithmetic& arithmetic = t.arithmetic;
    const double rows = real(p.rows_sharing_weights());
    const double depth = real(p.taps()) * real(p.k.size);
    const double words = depth / arithmetic.words.operand.depth;

    // All costs are for 16 columns of one matrix of weights.
    const double blocks = rows / real(t.block_lines * t.block_rows);
    const double tiles_of_rows = cost_of_block(p, t);
    const double products = real(t.steps(p, p.k.size)) * real(std::ssize(arithmetic.term_pairs()));
    double on_tiles =
        blocks * (products * std::max(tiles_of_rows * cycles::product, cycles::weights_from_level2) +
                  tiles_of_rows * cycles::store);
    double on_vectors = rows * (arithmetic.words.is_integer() ? words : depth) * cycles::vector_instruction;

    // Both decode their weights. Vectors then widen bf16, and tiles cut, pair up and store everything else.
    if (needs_terms(p, arithmetic))
        on_tiles += depth * cycles::vector_instruction *
                    (arithmetic.weights.count * 5 - (arithmetic.weights.is_exact ? 3.5 : 1.5));
    else if (!arithmetic.words.is_integer())
        on_vectors += depth * cycles::vector_instruction;
    // Both transpose weights that are contiguous along K.
    if (!p.packed && p.k.blocks.empty() && p.k.stride == 1) {
        const double turning = 0.3 * amx_tile_side * words;
        on_tiles += turning;
        on_vectors += turning;
    }
    const double tiles_of_columns = real(ceil_div(p.n.size, amx_tile_side) * p.weight_sets);
    if (arithmetic.src.count > 1 || !arithmetic.src.is_exact)
        on_tiles += rows * real(p.k.size) / amx_tile_side * 8 * arithmetic.src.count *
                    cycles::vector_instruction / tiles_of_columns;

    double matrices = real(p.groups.size) / rows;
    for (const Position& position : p.positions) matrices *= real(position.size);
    return (on_tiles + cycles::configuration / (matrices * tiles_of_columns)) / on_vectors;
}

}  // namespace epifuse::cpu
