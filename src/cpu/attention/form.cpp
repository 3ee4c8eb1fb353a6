#include "cpu/attention/form.hpp"

#include <fmt/core.h>

#include "jit/x64/amx.hpp"

namespace epifuse::cpu {
namespace {

/// A kernel of dots stores that many at once.
constexpr Dim dots_together = 4;
/// With fewer queries for each key, bf16 products do not repay the staging of keys and values.
constexpr Dim fewest_queries_for_pairs = 9;

bool may_multiply_bf16(const Attention& problem) {
    const auto fits = [](const Layout& layout) {
        return layout.type != DataType::f32 && layout.type != DataType::f16;
    };
    return problem.fpmath == fpmath_mode::bf16 || problem.fpmath == fpmath_mode::any ||
           (fits(problem.queries) && fits(problem.keys) && fits(problem.values));
}

std::string obstacle_to_tiles(const Attention& problem) {
    if (!may_multiply_bf16(problem)) return "f32 and f16 need the fpmath mode bf16";
    if (problem.most_queries() * problem.heads_in_a_group() < fewest_queries_for_pairs)
        return "too few queries share a key";
    return x64::tiles_refusal();
}

AttentionForm::Kind vector_kind(const x64::Target& target, const Attention& problem, Dim lane_count) {
    using Kind = AttentionForm::Kind;
    if (target.multiplies_bf16_pairs && may_multiply_bf16(problem) && lane_count >= fewest_queries_for_pairs)
        return Kind::bf16_vectors;
    // Dots waste no lanes, but they add up each vector's.
    return lane_count <= target.lanes() * 3 / 4 ? Kind::dots : Kind::f32_vectors;
}

}  // namespace

AttentionForm::AttentionForm(const x64::Target& target, const Attention& problem)
    : lane_axis(problem.heads_in_a_group() > problem.most_queries() ? Attention::head_axis
                                                                    : Attention::query_axis),
      lane_count(std::max(problem.heads_in_a_group(), problem.most_queries())),
      other_count(std::min(problem.heads_in_a_group(), problem.most_queries())),
      granule(Dim{2} * target.lanes()),
      reason_for_vectors(target.amx ? obstacle_to_tiles(problem) : "") {
    kind = target.amx && reason_for_vectors.empty() ? Kind::tiles : vector_kind(target, problem, lane_count);
    panel = kind != Kind::dots           ? Dim{2} * target.lanes()
            : lane_count > dots_together ? target.lanes() / 2
                                         : dots_together;
    panels = other_count * ceil_div(lane_count, panel);
    // A block's scores stay in level 1. Tiles load and store all their sums for each block, and dots
    // interrupt their streams from memory, so theirs are longer.
    block = kind == Kind::dots || kind == Kind::tiles ? 256 : 128;
    depth = kind == Kind::tiles ? x64::amx_unit_side : is_in_pairs() ? 2 : 1;
}

QueryPanel AttentionForm::panel_at(Dim sequence, Dim key_head, Dim number, Dim query_length) const {
    if (lane_axis == Attention::query_axis) {
        const Dim first = number / other_count * panel;
        const Range queries{first, std::min(first + panel, lane_count)};
        return {{sequence, key_head * other_count + number % other_count},
                queries,
                std::clamp<Dim>(query_length - first, 0, queries.size())};
    }
    const Dim query = number / ceil_div(lane_count, panel);
    const Dim first = key_head * lane_count + number % ceil_div(lane_count, panel) * panel;
    const Range heads{first, std::min(first + panel, (key_head + 1) * lane_count)};
    return {{sequence, query}, heads, query < query_length ? heads.size() : 0};
}

std::string AttentionForm::explain() const {
    constexpr std::array names{"dots", "f32 vectors", "bf16 vectors", "tiles"};
    return fmt::format("kernel: attention by {}, in panels of {} {} and blocks of {} keys\n{}",
                       names.at(static_cast<int>(kind)), panel,
                       lane_axis == Attention::head_axis ? "heads" : "queries", block,
                       reason_for_vectors.empty() ? "" : "  no tiles: " + reason_for_vectors + "\n");
}

}  // namespace epifuse::cpu
