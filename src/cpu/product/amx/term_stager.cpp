#include "cpu/product/amx/term_stager.hpp"

#include "cpu/product/panel_writer.hpp"
#include "cpu/tiles/move.hpp"

namespace epifuse::cpu {
namespace {

constexpr Dim rows_to_split = 64;
constexpr int most_terms = 3;

int stored_depth(const Contraction& p, const Arithmetic& words) { return p.packed ? words.packed.depth : 1; }

}  // namespace

Dim TermStager::factor_run_of(const Contraction& problem, const Arithmetic& words) {
    const Dim run = factor_run(problem);
    return run % std::max(stored_depth(problem, words), 2) == 0 ? run : 1;
}

TermStager::TermStager(Executable& owner, const Contraction& problem, const AmxArithmetic& arithmetic,
                       Dim panel)
    : problem_(problem),
      source_(owner, problem),
      panel_(panel),
      terms_(arithmetic.weights.count),
      factor_run_(factor_run_of(problem, arithmetic.words)),
      stored_{problem.weights_type, stored_depth(problem, arithmetic.words),
              FactorRows::of(problem.weights_factors), factor_run_ == 1},
      widths_(problem.n.size, panel),
      graph_(weights_terms_graph(owner.target(), stored_, arithmetic.weights)),
      tile_(owner.reserve(stored_.depth == 1 ? rows_to_split * panel * bytes_of(stored_.type) : 0)) {}

void TermStager::add_kernels(x64::Module& module) {
    std::vector<x64::LaneMap> maps;
    maps.reserve(graph_.tensors.size());
    for (const ir::Tensor& tensor : graph_.tensors)
        maps.push_back(contiguous_lanes(module.target(), panel_, bytes_of(tensor.type)));
    for (int variant = 0; variant < widths_.variants(); ++variant) {
        const int lanes = widths_.lanes(variant);
        module.add(x64::TileGraph{&graph_, staging_rows, staging_lanes, lanes, lanes, maps},
                   kernels_[variant]);
    }
}

void TermStager::stage(const PanelBlock& panel, Dim offset, x64::Cursor factors, std::byte* to,
                       const Workspace& workspace) const {
    const Dim depth = panel.depth.size();
    const Dim width = panel.columns.size();
    const Dim bytes = bytes_of(stored_.type);
    if (stored_.depth > 1 || (source_.is_evenly_spaced(panel) && problem_.n.step() == 1)) {
        const Dim stride = stored_.depth > 1 ? panel_ * 4 : problem_.k.stride * bytes;
        split({source_.corner(panel, offset), stride}, {0, depth}, width, factors, to, workspace.spills);
    } else {
        std::byte* const tile = tile_.in(workspace.scratch);
        for (Dim row = 0; row < depth; row += rows_to_split) {
            const Range rows{row, std::min(row + rows_to_split, depth)};
            read_patch(source_.tensor(panel),
                       {stored_.type,
                        offset,
                        problem_.k,
                        problem_.n,
                        {panel.depth.begin + rows.begin, panel.depth.begin + rows.end},
                        panel.columns},
                       tile, panel_ * bytes);
            split({tile, panel_ * bytes}, rows, width, factors, to, workspace.spills);
        }
    }
    if (depth % 2 == 0) return;
    auto* const last_pairs = reinterpret_cast<std::uint32_t*>(to + depth / 2 * row_bytes());
    for (Dim word = 0; word < terms_ * panel_; ++word) last_pairs[word] &= 0xffff;
}

void TermStager::split(x64::Cursor from, Range rows, Dim width, x64::Cursor factors, std::byte* to,
                       std::byte* spills) const {
    const int turn = stored_.rows();
    const int outputs = turn / 2 * terms_;
    std::array<x64::Cursor, deepest_word / 2 * most_terms + 2 + deepest_word * 2> cursors{};
    for (int output = 0; output < outputs; ++output)
        cursors[output] = {to + rows.begin / 2 * row_bytes() + output * panel_ * 4, turn / 2 * row_bytes()};
    x64::Cursor* const inputs = &cursors[outputs];
    for (int input = 0; input < stored_.inputs(); ++input)
        inputs[input] = {from.data + input * from.row_stride, stored_.inputs() * from.row_stride};

    // Where each turn has factors of its own, the kernel walks the table itself.
    const bool walks_table = factor_run_ <= turn;
    for (Dim row = rows.begin, end = 0; row < rows.end; row = end) {
        end = walks_table ? rows.end : std::min(rows.end, round_up(row + 1, factor_run_));
        // The last of an odd number of rows stands in for its missing partner, which is cleared afterwards.
        if (stored_.depth == 1 && end - row == 1) inputs[1] = inputs[0];
        if (stored_.depth == 1 && end - row > 1) end -= (end - row) % 2;
        x64::Cursor* next = inputs + stored_.inputs();
        for (int set = 0; set < stored_.factor_sets(); ++set)
            for (int factor = 0; factor < stored_.factors.count(); ++factor)
                *next++ = {
                    factors.data + (row / factor_run_ + set) * factors.row_stride + factor * panel_ * 4,
                    walks_table ? stored_.factor_sets() * factors.row_stride : 0};
        kernels_[widths_.variant(width)](cursors.data(), ceil_div(end - row, turn), spills);
    }
}

}  // namespace epifuse::cpu
