#include "cpu/finish/sweep.hpp"

#include <fmt/core.h>

#include <epifuse/arguments.hpp>

#include "cpu/tiles/blocking.hpp"

namespace epifuse::cpu {
namespace {

/// A thread takes regions of at most this size.
constexpr Dim longest_region = 1024;
constexpr Dim region_columns = 32 * TileMap::piece_width;
/// Runs of a kilobyte let the hardware prefetch both sides of a transposition, which is worth leaving level 1
/// for.
constexpr Dim level2_tile = 256 * TileMap::piece_width;

Walk walk_of_tiles(Executable& owner, const ir::BoundGraph& epilogue) {
    Walk walk = natural_walk(owner, epilogue);
    for (std::size_t tensor = 0; tensor < walk.views.size(); ++tensor)
        if (const auto* operand = std::get_if<Operand>(&epilogue.bindings[tensor]);
            operand && operand->argument == EPIFUSE_ARG_SRC)
            walk.views[tensor] = local_view(operand->layout.type);
    return walk;
}

/// More rows make fewer partial results, but the hardware prefetches only so many long rows at once.
Dim rows_to_reduce_together(Dim columns) { return columns > 256 ? 16 : level1_tile / TileMap::piece_width; }

}  // namespace

Sweep::Sweep(Executable& owner, const ir::BoundGraph& epilogue, std::optional<TileSize> tile)
    : owner_(owner),
      tile_(tile),
      dst_(epilogue.dst().layout),
      walk_(tile ? walk_of_tiles(owner, epilogue) : fastest_walk(owner, epilogue)),
      dims_(walk_.dims()),
      rows_together_(epilogue.reduces_along(walk_.row_axes()) ? rows_to_reduce_together(dims_.back()) : 0),
      partials_(place_partials(owner, epilogue)),
      // The caller's tiles need not end where a vector does.
      padding_lanes_(tile ? 0 : padding_in_last_vector(dst_.axes[walk_.lane_axis()], owner.target().lanes())),
      epilogue_(epilogue.graph, owner.target(), padding_lanes_ > 0),
      map_(owner, epilogue_.graph(), walk_.views, shape()),
      padding_(owner, epilogue, walk_.lane_axis(), padding_lanes_) {}

std::vector<Partials> Sweep::place_partials(Executable& owner, const ir::BoundGraph& epilogue) {
    // A short last row is run by itself.
    const TileSize cell =
        tile_.value_or(TileSize{std::max<Dim>(walk_.last_row ? rows() - 1 : rows(), 1), dims_.back()});
    return cpu::place_partials(owner, epilogue, walk_.order, walk_.views,
                               {cell.rows, std::max<Dim>(rows_together_, 1)},
                               {cell.columns, TileMap::piece_width});
}

TileMap::Shape Sweep::shape() const {
    const PanelWidths widths(dims_.back(), tile_ ? tile_->columns : dims_.back());
    const Dim last = walk_.last_row.value_or(widths.last);
    return {walk_.row_axes(),
            walk_.axes.back(),
            {{last, last + padding_lanes_}, {widths.full, widths.full}},
            tile_ ? tile_->columns : region_columns,
            walk_.views.size() <= 4 ? level2_tile : level1_tile,
            rows_together_};
}

int Sweep::run(Buffers buffers, int threads) const {
    const Dim across = ceil_div(dims_.back(), region_columns);
    const Dim elements = product(dims_);
    const double cycles_per_element = std::max(0.25, epilogue_.graph().size() / 2. / owner_.target().lanes());
    threads = threads_for(static_cast<double>(elements) * cycles_per_element, threads);
    const Dim strips = elements / (rows() * dims_.back()) * across;
    const Dim region_rows = round_up(std::min(longest_region, ceil_div(rows(), ceil_div(threads, strips))),
                                     std::max<Dim>(rows_together_, 16));
    const Dim down = ceil_div(rows(), region_rows);
    const Dim regions = strips * down;
    const int parts = static_cast<int>(std::min<Dim>(regions, threads));
    owner_.run_parts(buffers, parts, [&](int part, const Workspace& workspace) {
        const Range mine = share(regions, parts, part);
        for (Dim region = mine.begin; region < mine.end; ++region) {
            const auto outer = unravel(region / across / down, outer_dims());
            const Dim row = region / across % down * region_rows;
            run_region(buffers, std::span(outer).first(outer_dims().size()),
                       {row, std::min(row + region_rows, rows())}, region % across * region_columns,
                       workspace);
        }
        padding_.run(buffers, part, parts);
    });
    return parts;
}

void Sweep::run_region(Buffers buffers, std::span<const Dim> outer, Range region_rows, Dim column,
                       const Workspace& workspace) const {
    const auto columns = [&](Dim end) { return Range{column, std::min(column + region_columns, end)}; };
    if (walk_.last_row && region_rows.end == rows()) {
        --region_rows.end;
        map_.run(buffers, outer, {region_rows.end, rows()}, columns(*walk_.last_row), workspace);
    }
    map_.run(buffers, outer, region_rows, columns(dims_.back()), workspace);
}

void Sweep::run_tile(Buffers buffers, Dim matrix, Dim row, Dim column, x64::Cursor src) const {
    const auto outer = unravel(matrix, outer_dims());
    owner_.run_parts(buffers, 1, [&](int, const Workspace& workspace) {
        map_.run(buffers, std::span(outer).first(outer_dims().size()),
                 {row, std::min(row + tile_.value().rows, rows())},
                 {column, std::min(column + tile_.value().columns, dims_.back())}, workspace, src);
    });
}

std::string Sweep::explain() const {
    return epilogue_.explain(dst_) +
           fmt::format("kernel: {} loop over {}\n", owner_.target().name(), to_string(dims_)) +
           explain_staging(map_.operands(), epilogue_.graph());
}

}  // namespace epifuse::cpu
