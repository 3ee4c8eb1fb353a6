#include "cpu/reorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "cpu/lower.hpp"
#include "cpu/pack.hpp"
#include "cpu/padding_fill.hpp"
#include "cpu/tile_map.hpp"
#include "cpu/views.hpp"

namespace epifuse::cpu {
namespace {

/// A thread takes regions of at most this size.
constexpr Dim longest_region = 1024;
constexpr Dim region_columns = 32 * TileMap::piece_width;

/// Runs of a kilobyte let the hardware prefetch both sides of a transposition, which is worth leaving level 1
/// for.
constexpr Dim level2_tile = 256 * TileMap::piece_width;

/// The axes of dst as tiles walk them, and the views to match.
struct Walk {
    std::vector<View> views;
    std::vector<AxisSet> axes;
    int lane_axis;
    /// One long axis was folded into rows, of which the last has this many columns.
    std::optional<Dim> last_row{};
};

/// Outermost first. An axis of size 1 has no say in the layout.
std::vector<int> axes_by_step(const Layout& layout) {
    std::vector<int> order(layout.axes.size());
    std::iota(order.begin(), order.end(), 0);
    const auto step = [&](int axis) {
        return layout.axes[axis].padded_size() == 1 ? INT64_MAX : layout.axes[axis].simplified().step();
    };
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return step(a) > step(b); });
    return order;
}

/// A single axis leaves the kernel no rows to loop over, so it is cut into some.
void fold_into_rows(Walk& walk) {
    const Dim size = walk.views.front().lanes().size;
    const bool is_plain = std::all_of(walk.views.begin(), walk.views.end(),
                                      [](const View& view) { return view.lanes().blocks.empty(); });
    const Dim columns = is_plain ? std::min(size, TileMap::piece_width) : size;
    for (View& view : walk.views) {
        Axis& lanes = view.layout.axes.back();
        lanes.size = columns;
        view.layout.axes.insert(view.layout.axes.begin(), {ceil_div(size, columns), columns * lanes.stride});
    }
    walk.axes.push_back(walk.axes.front());
    walk.last_row = size - round_down(size - 1, columns);
}

/// Lanes run along dst's innermost axis and rows along src's, so that both are read and written by whole
/// lines.
Walk plan_walk(Executable& owner, const ir::BoundGraph& epilogue, const Layout& dst) {
    const std::vector<int> order = axes_by_step(dst);
    Walk walk{views_of(owner, epilogue, order), {}, order.back()};
    for (const int axis : order) walk.axes.push_back(axis_bit(axis));
    const int lanes = dst.rank() - 1;
    const bool keeps_lanes_apart = dst.axes[walk.lane_axis].padded_size() != dst.axes[walk.lane_axis].size;
    for (int axis = lanes - (keeps_lanes_apart ? 2 : 1); axis >= 0; --axis) {
        if (!join_axes(walk.views, axis)) continue;
        walk.axes[axis] |= walk.axes[axis + 1];
        walk.axes.erase(walk.axes.begin() + axis + 1);
    }
    if (walk.axes.size() == 1) fold_into_rows(walk);

    const std::vector<Axis>& src = walk.views[1].layout.axes;
    const auto rows = std::ssize(src) - 2;
    const auto step = [](const Axis& axis) {
        return axis.size > 1 && axis.step() > 0 ? axis.step() : INT64_MAX;
    };
    const auto innermost = std::min_element(src.begin(), src.end() - 1,
                                            [&](const Axis& a, const Axis& b) { return step(a) < step(b); }) -
                           src.begin();
    if (innermost < rows && step(src[innermost]) < step(src[rows])) {
        const auto move_to_rows = [&](auto& list) {
            std::rotate(list.begin() + innermost, list.begin() + innermost + 1, list.begin() + rows + 1);
        };
        for (View& view : walk.views) move_to_rows(view.layout.axes);
        move_to_rows(walk.axes);
    }
    return walk;
}

class Reorder : public Executable {
public:
    Reorder(const x64::Target& target, const Layout& dst, const ir::BoundGraph& epilogue)
        : Executable(target),
          dst_(dst),
          walk_(plan_walk(*this, epilogue, dst)),
          dims_(walk_.views.front().layout.dims()),
          padding_lanes_(stored_size(dst.axes[walk_.lane_axis], target.lanes()) -
                         dst.axes[walk_.lane_axis].size),
          epilogue_(epilogue.graph, target, padding_lanes_ > 0),
          map_(*this, epilogue_.graph(), walk_.views, shape()),
          padding_(dst, walk_.lane_axis, dst.axes[walk_.lane_axis].size + padding_lanes_) {}

    void run(Buffers buffers) const override {
        const std::size_t row_axis = dims_.size() - 2;
        const Dim across = ceil_div(dims_.back(), region_columns);
        const Dim elements = product(dims_);
        const int threads = threads_for(static_cast<double>(elements) / 4, available_threads());
        const Dim strips = elements / (dims_[row_axis] * dims_.back()) * across;
        const Dim region_rows =
            std::min(longest_region, round_up(ceil_div(dims_[row_axis], ceil_div(threads, strips)), 16));
        const Dim down = ceil_div(dims_[row_axis], region_rows);
        const Dim regions = strips * down;
        const int parts = static_cast<int>(std::min<Dim>(regions, threads));
        run_parts(parts, [&](int part, const Workspace& workspace) {
            const Range mine = share(regions, parts, part);
            for (Dim region = mine.begin; region < mine.end; ++region) {
                const auto outer = unravel(region / across / down, std::span(dims_).first(row_axis));
                const Dim row = region / across % down * region_rows;
                run_region(buffers, std::span(outer).first(row_axis),
                           {row, std::min(row + region_rows, dims_[row_axis])},
                           region % across * region_columns, workspace);
            }
            padding_.run(buffers[0], part, parts);
        });
    }

    std::string explain() const override {
        return epilogue_.explain(dst_) +
               fmt::format("kernel: {} loop over {}\n", target().name(), to_string(dims_)) +
               explain_staging(map_.operands(), epilogue_.graph());
    }

private:
    TileMap::Shape shape() const {
        const Dim last = walk_.last_row.value_or(dims_.back());
        return {walk_.axes[walk_.axes.size() - 2],
                walk_.axes.back(),
                {{last, last + padding_lanes_}, {dims_.back(), dims_.back()}},
                region_columns,
                walk_.views.size() <= 4 ? level2_tile : level1_tile};
    }

    void add_kernels(x64::Module& module) override { map_.add_kernels(module); }

    void run_region(Buffers buffers, std::span<const Dim> outer, Range rows, Dim column,
                    const Workspace& workspace) const {
        const Dim all_rows = dims_[outer.size()];

        const auto columns = [&](Dim end) { return Range{column, std::min(column + region_columns, end)}; };
        if (walk_.last_row && rows.end == all_rows) {
            --rows.end;
            map_.run(buffers, outer, {rows.end, all_rows}, columns(*walk_.last_row), workspace);
        }
        map_.run(buffers, outer, rows, columns(dims_.back()), workspace);
    }

    Layout dst_;
    Walk walk_;
    Dims dims_;
    Dim padding_lanes_;
    LoweredEpilogue epilogue_;
    TileMap map_;
    PaddingFill padding_;
};

}  // namespace

std::unique_ptr<Executable> plan_reorder(const x64::Target& target, const Epilogue& epilogue) {
    if (epilogue.dst.packing) return plan_packing(target, epilogue);
    return std::make_unique<Reorder>(target, epilogue.dst, ir::build_epilogue(epilogue, std::nullopt));
}

}  // namespace epifuse::cpu
