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
    t.step_words = t.group_depth > 0 ? std::gcd(t.group_depth / depth, amx_tile_side) : amx_step_words(words);
    t.chunk = t.step_words * depth;
    const Window& row = p.rows().window;
    if (words >= amx_tile_side || row.spacing > 1 || row.taps == 1) return;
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
    if (p.packed) return t.arithmetic.words.packed == word && !(t.joins_taps && p.rows().has_reversed_taps());
    return holds_words(p, word) && t.group_depth == 0 && !t.joins_taps && !needs.has_zero_point_sums &&
           p.k.size % t.chunk == 0 &&
           (p.k.block_size() == word.depth || (p.k.block_size() == t.chunk && p.k.blocks.size() == 2)) &&
           p.n.size % amx_tile_side == 0 &&
           (p.n.blocks.empty() || p.n.blocks.front().size % amx_tile_side == 0);
}

/// A panel alone has a line or less of each row, and no prefetcher follows that.
Dim panels_in_a_strip(const Contraction& p, const AmxTiling& t) {
    constexpr Dim bytes_of_a_row = 256;
    const bool is_plain = !p.packed && p.taps() == 1 && p.weight_sets == 1 && p.k.blocks.empty() &&
                          is_contiguous(p.n) && !needs_terms(p, t.arithmetic) &&
                          t.weights.word.field_bits == bits_of(p.weights_type);
    return is_plain
               ? std::clamp<Dim>(p.n.size / t.panel, 1, bytes_of_a_row / bytes_of(p.weights_type, t.panel))
               : 1;
}

/// The last, short step of K can read a copy while the others read in place. That copy has src's own stride.
bool may_copy_only_the_tail(const x64::Caches& caches, const Contraction& p, const AmxTiling& t,
                            const EpilogueNeeds& needs) {
    const double stride = real(p.rows().src.stride) * real(p.rows().window.stride) * bytes_of(p.src_type);
    return p.taps() == 1 && t.block_lines == 1 && t.block_depth >= p.k.size && p.k.size > 4 * t.chunk &&
           !needs.has_zero_point_sums && stride >= cache_line &&
           stride <= 2 * real(bytes_of(p.src_type, p.k.size)) &&
           stride * real(t.block_rows + 2 * amx_unit_side) <= real(4 * caches.level2_bytes);
}

bool may_read_src_in_place(const x64::Caches& caches, const Contraction& p, const AmxTiling& t,
                           const EpilogueNeeds& needs) {
    const auto is_plain = [](const Position& each) { return !each.has_borders() && each.src.blocks.empty(); };
    return is_src_an_operand(p, t.arithmetic) && t.group_depth == 0 && p.src_channels.blocks.empty() &&
           p.src_channels.stride == 1 &&
           (p.k.size % t.chunk == 0 || may_copy_only_the_tail(caches, p, t, needs)) && !t.joins_taps &&
           !t.joins_lines && std::all_of(p.positions.begin(), p.positions.end(), is_plain);
}

Dim panel_bytes_per_k(const Contraction& p, const AmxTiling& t) {
    return t.weights.word.bytes(p.taps() * t.panel) * t.arithmetic.weights.count;
}

/// The most rows and lines at the depth that `t` has. Their slab and two panels take 60% of level 2.
void choose_rows(const x64::Caches& caches, const Contraction& p, AmxTiling& t) {
    const Window& window = p.rows().window;
    const SlabShape slab(p, t);
    // Neighbouring slabs repeat the lines that their windows share.
    const Dim tallest = slab.extra_lines > 0 ? 4 * tallest_block : tallest_block;
    const Dim panels = std::min(2 * panel_bytes_per_k(p, t) * t.block_depth, caches.level2_bytes / 4);
    const Dim pixels =
        (caches.level2_bytes * 3 / 5 - panels) / (slab.planes * slab.pixel_bytes * slab.layers * slab.phases);
    const Dim rows = p.rows().size;
    const Dim lines = rows > tallest ? 0
                                     : std::min(pixels / window.inputs({0, rows}).size() - slab.extra_lines,
                                                tallest / rows);
    const Dim rows_that_fit =
        (pixels / (1 + slab.extra_lines) - window.inputs({0, 1}).size()) / window.stride;
    t.block_rows = lines > 0 ? rows : even_block(rows, std::min(rows_that_fit, tallest), amx_unit_side);
    t.block_lines = p.lines().weights_vary || t.group_depth > 0 ? 1 : even_block(p.lines().size, lines, 1);
}

/// All of K at once saves the sums a trip through memory. That pays until so few rows of src fit the cache
/// that the weights pass too often.
void choose_blocks(const x64::Caches& caches, const Contraction& p, AmxTiling& t) {
    constexpr Dim enough_rows = 192;
    const Dim all_rows = p.rows().size * (p.lines().weights_vary ? 1 : p.lines().size);
    const Dim run = t.group_depth > 0 ? t.group_depth : factor_run(p);
    const Dim multiple = std::lcm(std::lcm(t.chunk, Dim{deepest_word}), run < p.k.size ? run : 1);
    // The panel in use and the one being prefetched share level 2 with src. A lone panel that one unit reads
    // needs no room.
    const bool keeps_panel = t.weights.is_staged || all_rows > amx_unit_side || p.n.size > t.panel;
    const Dim panels_in_level2 = t.weights.is_staged ? 8 * t.weights.panels_in_a_strip : 5;
    const Dim unit_bytes_per_k = t.weights.word.bytes(amx_unit_side) * t.arithmetic.src.count;
    const Dim deepest = keeps_panel ? caches.level2_bytes / panels_in_level2 / panel_bytes_per_k(p, t)
                                    : 2 * caches.level2_bytes / unit_bytes_per_k;
    for (Dim limit = deepest;; limit = t.block_depth * 7 / 8) {
        t.block_depth = t.joins_taps ? p.k.size : even_block(p.k.size, limit, multiple);
        choose_rows(caches, p, t);
        // Once sums must wait, blocks may as well be tall.
        const Dim wanted = std::min(all_rows, t.block_depth < p.k.size ? tallest_block * 3 / 4 : enough_rows);
        if (t.block_lines * t.block_rows >= wanted / 2 * 2 || t.block_depth <= 8 * multiple) return;
    }
}

bool pays_to_join_lines(const Contraction& p, AmxTiling t, const EpilogueNeeds& needs) {
    constexpr double worth_a_copy = 1.03;
    constexpr double products_in_a_call = 10;
    if (t.block_lines == 1 || t.block_rows < p.rows().size) return false;
    // Sums for zero points differ from line to line, so those take calls for each line either way.
    const double calls = needs.has_zero_point_sums ? 0 : real(t.block_lines);
    const double apart = t.tiles_in_a_block(p) + calls * products_in_a_call / real(t.steps(p, t.block_depth));
    t.joins_lines = true;
    return t.tiles_in_a_block(p) * worth_a_copy < apart;
}

/// What is read again in the next unit stays in level 1, as far as it fits. If more tried to, nothing would.
void choose_what_stays(const x64::Caches& caches, const Contraction& p, AmxTiling& t) {
    const Dim room = caches.level1_bytes * 3 / 4;
    const Dim weights_in_a_step = t.step_words * 4 * t.panel * t.arithmetic.weights.count;
    if (p.taps() > 1) {
        // Neighbouring taps read mostly the same src, so that comes first.
        const SlabShape slab(p, t);
        const Window& row = p.rows().window;
        const Dim span = row.inputs({0, amx_unit_side}).size();
        const Dim pixels = std::min(p.taps() / row.taps * span,
                                    slab.layers * slab.phases * (span + slab.extra_lines * slab.line_pixels));
        t.early = {.src = false, .weights = false};
        t.late = {.src = false, .weights = true};
        t.early_steps = (room * 7 / 8 - pixels * slab.pixel_bytes * slab.planes) / weights_in_a_step;
        return;
    }
    const Dim rows = p.rows_sharing_weights();
    const bool keeps_weights = rows > amx_unit_side;
    t.early = {.src = keeps_weights, .weights = !keeps_weights};
    t.late = {.src = true, .weights = true};
    t.early_steps = room / (keeps_weights ? weights_in_a_step : rows * cache_line * t.arithmetic.src.count);
}

}  // namespace

double AmxTiling::tiles_in_a_block(const Contraction& p) const {
    const auto for_rows = [](Dim rows) {
        const Dim tiles = ceil_div(rows, amx_tile_side);
        return real(tiles) + (tiles % 2 == 0 ? 0 : 0.3);
    };
    if (!joins_lines) return real(block_lines) * for_rows(block_rows);
    return for_rows((block_lines - 1) * SlabShape(p, *this).line_pixels / p.rows().window.stride +
                    block_rows);
}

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
    t.group_depth = integer_group_depth(p);
    t.panel = amx_panel_width(p.n.size);
    t.panels_together = std::lcm(t.panel, needs.scale_block) / t.panel;
    choose_steps(p, t);
    const bool has_terms = needs_terms(p, arithmetic);
    t.weights = {.is_staged = has_terms || !has_tiles_of_weights(p, t, needs),
                 .word = arithmetic.words.operand,
                 .depth_multiple = t.chunk,
                 .factor_run = has_terms ? TermStager::factor_run_of(p, arithmetic.words) : factor_run(p)};
    t.weights.panels_in_a_strip = panels_in_a_strip(p, t);
    choose_blocks(caches, p, t);
    // The tiles are as tall as all rows allow, however few a group has.
    if (problem.experts) t.block_rows = round_up(t.block_rows, amx_unit_side);

    // A reduction's partial results, and the rows that need no sums, go by whole units of one line.
    const bool needs_units = needs.reduces_rows || needs.skips_sums;
    t.joins_lines = !needs_units && !stands_for_neighbours(problem) && pays_to_join_lines(p, t, needs);
    t.granule_rows = t.joins_lines ? p.rows().size : needs_units ? amx_unit_side : amx_tile_side;
    t.may_read_src_in_place = may_read_src_in_place(caches, p, t, needs);
    choose_what_stays(caches, p, t);

    const SlabShape slab(p, t);
    constexpr double largest_slab = 16 << 20;
    if (real(slab.planes) * real(slab.plane_pixels) * real(slab.pixel_bytes) > largest_slab)
        return std::nullopt;

    const Dim panels = ceil_div(p.n.size, t.panel);
    const Dim all_panels = panels * p.groups.size * p.weight_sets;
    const bool weights_stay =
        real(all_panels) * real(panel_bytes_per_k(p, t)) * real(p.k.size) <= real(caches.level2_bytes) / 4;
    t.weights.slots = t.weights.is_staged && weights_stay && reuses_panels(p, t)
                          ? all_panels * t.depth_blocks(p.k.size)
                          : t.weights.panels_in_a_strip;
    // With blocks of K, each pass copies src again. Its waiting sums outgrow level 2, and are prefetched.
    constexpr Dim longest_pass = 64;
    t.pass_panels = round_up(even_block(panels, longest_pass / p.weight_sets, t.weights.panels_in_a_strip),
                             t.panels_together);
    return t;
}

}  // namespace epifuse::cpu
