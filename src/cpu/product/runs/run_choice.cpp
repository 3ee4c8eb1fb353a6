#include "cpu/product/runs/run_choice.hpp"

#include "cpu/finish/finisher.hpp"
#include "cpu/product/packed_layout.hpp"
#include "cpu/product/panel_writer.hpp"
#include "cpu/product/vectors/estimate.hpp"
#include "cpu/tiles/move.hpp"
#include "jit/x64/host.hpp"

namespace epifuse::cpu {
namespace {

bool takes_two_instructions(const x64::Target& target, const RunArithmetic& a) {
    return a.words.is_integer() && target.vnni == x64::Vnni::none;
}

/// The instructions that turn stored weights into one vector of operands.
double decoding_instructions(const x64::Target& target, const Contraction& p, const RunArithmetic& a) {
    if (a.words.is_integer()) return is_nibble(p.weights_type) ? 2 : a.shift != 0 ? 1 : 0;
    return target.avx512 && is_nibble(p.weights_type) ? 2 : 3.5;
}

Dim choose_run_tile_rows(const x64::Target& target, const Contraction& p, const RunArithmetic& a,
                         const RunTiling& t) {
    const Dim vectors = t.panel / target.lanes();
    const bool keeps_words = !t.is_decoded && a.words.packed.depth > a.words.operand.depth;
    const bool sums_weights = a.words.is_integer() && p.src_factors.zero_point;
    // A row of operands and a broadcast. f32 operands take constants to decode.
    const Dim others = vectors * (1 + (keeps_words ? 1 : 0) + (sums_weights ? 1 : 0)) + 1 +
                       (takes_two_instructions(target, a) ? 1 : 0) + (a.words.is_integer() ? 0 : 2);
    return even_block(p.rows().size, std::min<Dim>((target.registers() - others) / vectors, tallest_run_tile),
                      1);
}

Dim choose_turn_depth(const x64::Target& target, const RunArithmetic& a, const RunTiling& t) {
    // More would outgrow the decoded-instruction cache.
    constexpr Dim most_products = 200;
    const Dim sums = t.tile_rows * t.panel / target.lanes();
    Dim depth = std::min<Dim>(a.run, 32);
    while (depth > deepest_word &&
           (a.run % depth != 0 || depth / a.words.operand.depth * sums > most_products))
        depth -= deepest_word;
    return depth;
}

RunTiling choose_run_tiling(const x64::Target& target, const Contraction& given, const RunArithmetic& a,
                            const EpilogueNeeds& needs, bool decodes_ahead) {
    const x64::Caches& caches = x64::host_caches();
    const Contraction p = nominal(given);
    RunTiling t{};
    t.panel = p.packed ? p.packed->panel : panel_width(target, p.n.size);
    t.panels_together = std::lcm(t.panel, needs.scale_block) / t.panel;
    t.is_decoded = decodes_ahead;
    const Word word = t.is_decoded ? a.words.operand : a.words.packed;
    t.weights = {.is_staged = decodes_ahead || !p.packed,
                 .word = word,
                 .depth_multiple = word.depth,
                 .factor_run = a.run};
    t.tile_rows = choose_run_tile_rows(target, p, a, t);
    t.turn_depth = choose_turn_depth(target, a, t);
    t.granule_rows =
        needs.reduces_rows ? round_down(level1_tile / TileMap::piece_width, t.tile_rows) : t.tile_rows;

    // A copy is quickest into level 1. In place, a panel is long enough for its prefetches to be streams.
    const Dim room = t.weights.is_staged ? caches.level1_bytes / 2 : 64 << 10;
    const Dim slab_bytes = caches.level2_bytes / 3;
    const Dim deepest_slab = slab_bytes / a.words.operand.bytes(t.granule_rows);
    t.block_depth = even_block(p.k.size, std::min(room / word.bytes(t.panel), deepest_slab), a.run);
    t.block_lines = 1;
    t.block_rows = round_up(
        even_block(p.rows().size, std::min(slab_bytes / a.words.operand.bytes(t.block_depth), tallest_block),
                   t.granule_rows),
        t.granule_rows);
    const Dim most_panels =
        t.depth_blocks(p.k.size) > 1 ? caches.level2_bytes / (t.block_rows * t.panel * 4) : 64;
    t.pass_panels =
        round_up(even_block(ceil_div(p.n.size, t.panel), most_panels / p.weight_sets, 1), t.panels_together);
    return t;
}

/// In the units of the estimate for the other vector kernels.
double estimate_run_cycles(const x64::Target& target, const CanonicalContraction& canonical,
                           const RunArithmetic& a, const RunTiling& t) {
    // Intel's cores have three units for AVX2, and two for AVX-512.
    const double instruction = target.avx512 ? 0.5 : 0.35;
    constexpr double staged_vector = 1.5;
    constexpr double call = 150;
    constexpr double streamed_byte = 1. / 32;
    const Contraction p = nominal(canonical.problem);
    const double lines = real(p.line_count());
    const double rows = lines * real(p.rows().size);
    const double tiles = lines * real(ceil_div(p.rows().size, t.tile_rows));
    const double blocks = lines * real(ceil_div(p.rows().size, t.block_rows));
    const double panels = real(ceil_div(p.n.size, t.panel) * p.weight_sets);
    const double vectors = real(ceil_div(p.n.size, target.lanes()) * p.weight_sets);
    const double words = real(p.k.size / a.words.operand.depth);
    const double elements = real(p.k.size) * real(p.n.size * p.weight_sets);

    const double product = takes_two_instructions(target, a) ? 2 * instruction : 0.5;
    const double decoding = decoding_instructions(target, p, a) * instruction;
    const double scaling = real(p.k.size / a.run) * 4 * instruction;
    double cycles =
        vectors * (rows * (words * product + scaling) + (t.is_decoded ? 0 : tiles * words * decoding));
    if (a.words.is_integer() && p.src_factors.zero_point) cycles += vectors * tiles * words * product;
    cycles += blocks * (panels * real(t.depth_blocks(p.k.size)) * call / 2 + call) +
              rows / real(p.rows_sharing_weights()) * elements * bits_of(p.weights_type) / 8 * streamed_byte;
    if (t.weights.is_staged)
        cycles += blocks * vectors * words * (p.packed ? 2.5 : a.words.operand.depth) * staged_vector;
    if (!p.packed && !is_contiguous(p.n))
        cycles += blocks * elements * cycles_to_move(p.k, p.n) / a.words.packed.depth;
    const double staging = rows * real(p.k.size) / target.lanes() * staged_vector;
    return cycles + staging + epilogue_cycles(target, canonical);
}

}  // namespace

std::optional<RunChoice> choose_runs(Executable& owner, const Contraction& problem,
                                     const Epilogue& epilogue) {
    const x64::Target& target = owner.target();
    const std::optional<RunArithmetic> arithmetic = choose_run_arithmetic(target, problem);
    if (!arithmetic) return std::nullopt;
    const auto canonical = std::make_shared<CanonicalContraction>(owner, problem, epilogue, 0);
    const EpilogueNeeds needs = needs_of(*canonical, epilogue.scale_block);
    if (needs.has_zero_point_sums) return std::nullopt;

    const auto choose = [&](Form kernel) {
        const RunTiling tiling =
            choose_run_tiling(target, canonical->problem, *arithmetic, needs, kernel == Form::decoded_runs);
        return RunChoice{canonical,
                         *arithmetic,
                         tiling,
                         {Form::as_given, kernel},
                         estimate_run_cycles(target, *canonical, *arithmetic, tiling)};
    };
    const RunChoice in_registers = choose(Form::runs);
    // Under many rows, f32 operands are as well dequantised whole, which the tile kernel's staging does.
    if (!problem.packed || !arithmetic->words.is_integer() ||
        decoding_instructions(target, problem, *arithmetic) == 0)
        return in_registers;
    const RunChoice ahead = choose(Form::decoded_runs);
    return rank(ahead.cycles, ahead.forms) < rank(in_registers.cycles, in_registers.forms) ? ahead
                                                                                           : in_registers;
}

}  // namespace epifuse::cpu
