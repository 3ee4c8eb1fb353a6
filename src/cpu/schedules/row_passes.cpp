#include "cpu/schedules/row_passes.hpp"

#include <fmt/core.h>

namespace epifuse::cpu {
namespace {

/// Enough to spread the cost of a call, and few enough for the level-2 cache.
Dim rows_in_a_strip(Dim columns) { return std::clamp<Dim>(round_down(16384 / columns, 4), 4, 256); }

/// For each piece of a row, a kernel combines lanes, and computes what follows from the row values alone.
/// That includes divisions and roots, so pieces are wide. Their vectors are unrolled, which limits those of
/// long graphs.
Dim columns_in_a_piece(const x64::Target& target, Dim columns, const std::vector<ir::BoundGraph>& graphs) {
    Dim nodes = 1;
    for (const ir::BoundGraph& each : graphs) nodes = std::max<Dim>(nodes, each.graph.size());
    const Dim most_vectors = std::clamp<Dim>(3072 / nodes, 16, 512 / target.lanes());
    const Dim vectors = ceil_div(columns, target.lanes());
    return round_up(ceil_div(vectors, ceil_div(vectors, most_vectors)) * target.lanes(),
                    TileMap::piece_width);
}

}  // namespace

RowPasses::RowPasses(const x64::Target& target, const RowStages& stages)
    : Executable(target), dst_(stages.passes.back().dst) {
    const std::vector<int> order = order_of_rows(stages.passes.back());
    PassViews all(*this, stages, order);
    auto& [graphs, views] = all;
    AxisSet row_axes = axis_bit(order.end()[-2]);
    for (int axis = dst_.rank() - 3; axis >= 0 && all.join(axis); --axis) row_axes |= axis_bit(order[axis]);
    outer_ = all.sizes();
    columns_ = outer_.back();
    rows_ = outer_.end()[-2];
    outer_.resize(outer_.size() - 2);
    strip_rows_ = rows_in_a_strip(columns_);
    piece_columns_ = columns_in_a_piece(target, columns_, graphs);

    const Dim padding_lanes = padding_in_last_vector(dst_.axes[order.back()], target.lanes());
    for (std::size_t pass = 0; pass < graphs.size(); ++pass) {
        const bool is_last = pass + 1 == graphs.size();
        std::vector<Partials> partials = place_partials(*this, graphs[pass], order, views[pass],
                                                        {rows_, strip_rows_}, {columns_, piece_columns_});
        passes_.emplace_back(*this, graphs[pass], std::move(partials), std::move(views[pass]),
                             TileMap::Shape{row_axes,
                                            axis_bit(order.back()),
                                            {{columns_, columns_ + (is_last ? padding_lanes : 0)}},
                                            piece_columns_,
                                            round_up(strip_rows_, 16) * piece_columns_,
                                            strip_rows_,
                                            piece_columns_});
    }
    padding_.emplace(*this, graphs.back(), order.back(), padding_lanes);
    reductions_.emplace(*this, passes_.back().partials);
}

void RowPasses::add_kernels(x64::Module& module) {
    for (RowPass& pass : passes_) pass.map.add_kernels(module);
    reductions_.value().add_kernels(module);
}

std::string RowPasses::explain() const {
    return explain_passes(passes_, dst_, fmt::format("rows of {}, {} at a time", columns_, strip_rows_));
}

int RowPasses::threads_worth_waking() const {
    return threads_for_passes(passes_, real(product(outer_) * rows_) * real(columns_) / target().lanes());
}

Dim RowPasses::strips() const { return product(outer_) * ceil_div(rows_, strip_rows_); }

Range RowPasses::rows_of(Dim strip) const {
    const Dim first = strip % ceil_div(rows_, strip_rows_) * strip_rows_;
    return {first, std::min(first + strip_rows_, rows_)};
}

void RowPasses::run_pass(const RowPass& pass, Dim strip, Range columns, const Workspace& workspace) const {
    const auto outer = unravel(strip / ceil_div(rows_, strip_rows_), outer_);
    pass.map.run(workspace.buffers, std::span(outer).first(outer_.size()), rows_of(strip), columns,
                 workspace);
}

void RowPasses::fold_rows(const RowPass& pass, Dim strip, Buffers buffers) const {
    const Dim matrix = strip / ceil_div(rows_, strip_rows_) * rows_;
    const Range rows = rows_of(strip);
    if (&pass != &passes_.back()) pass.fold(buffers, {matrix + rows.begin, matrix + rows.end});
}

void RowPasses::run_by_strips(Buffers buffers, int parts) const {
    run_parts(buffers, parts, [&](int part, const Workspace& workspace) {
        const Range mine = share(strips(), parts, part);
        for (Dim strip = mine.begin; strip < mine.end; ++strip)
            for (const RowPass& pass : passes_) {
                run_pass(pass, strip, {0, columns_}, workspace);
                fold_rows(pass, strip, buffers);
            }
        padding_.value().run(buffers, part, parts);
    });
}

void RowPasses::run_by_columns(Buffers buffers, int parts) const {
    for (const RowPass& pass : passes_) {
        run_parts(buffers, parts, [&](int part, const Workspace& workspace) {
            const Range pieces = share(ceil_div(columns_, piece_columns_), parts, part);
            const Range columns{pieces.begin * piece_columns_,
                                std::min(pieces.end * piece_columns_, columns_)};
            for (Dim strip = 0; strip < strips(); ++strip) run_pass(pass, strip, columns, workspace);
            if (&pass == &passes_.back()) padding_.value().run(buffers, part, parts);
        });
        for (Dim strip = 0; strip < strips(); ++strip) fold_rows(pass, strip, buffers);
    }
}

void RowPasses::run(Buffers buffers) const {
    const int threads = threads_worth_waking();
    // The reductions may take more threads than the passes.
    get_scratch(threads);
    // Either way each piece of a row has its own partial result, so both give the same bits.
    const Dim by_strips = std::min<Dim>(threads, strips());
    const Dim by_columns = std::min<Dim>(threads, columns_ / 1024);
    if (by_columns >= 2 * by_strips)
        run_by_columns(buffers, static_cast<int>(by_columns));
    else
        run_by_strips(buffers, static_cast<int>(by_strips));
    reductions_.value().finish(buffers, threads);
}

}  // namespace epifuse::cpu
