#include "cpu/tiles/walk.hpp"

#include <algorithm>

#include "cpu/tiles/tile_map.hpp"

namespace epifuse::cpu {
namespace {

Walk walk_in(const std::vector<int>& order, Executable& owner, const ir::BoundGraph& epilogue) {
    Walk walk{order, views_of(owner, epilogue, order), {}};
    for (const int axis : order) walk.axes.push_back(axis_bit(axis));
    return walk;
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

void take_rows_from(const std::vector<Axis>& input, Walk& walk) {
    const auto rows = std::ssize(input) - 2;
    const auto step = [](const Axis& axis) {
        return axis.size > 1 && axis.step() > 0 ? axis.step() : INT64_MAX;
    };
    const auto innermost = std::min_element(input.begin(), input.end() - 1,
                                            [&](const Axis& a, const Axis& b) { return step(a) < step(b); }) -
                           input.begin();
    if (step(input[innermost]) >= step(input[rows])) return;
    const auto move_to_rows = [&](auto& list) {
        std::rotate(list.begin() + innermost, list.begin() + innermost + 1, list.begin() + rows + 1);
    };
    for (View& view : walk.views) move_to_rows(view.layout.axes);
    move_to_rows(walk.axes);
}

}  // namespace

Walk natural_walk(Executable& owner, const ir::BoundGraph& epilogue) {
    return walk_in(natural_order(epilogue.graph.rank), owner, epilogue);
}

Walk fastest_walk(Executable& owner, const ir::BoundGraph& epilogue) {
    const Layout& dst = epilogue.dst().layout;
    // The blocks of dynamic scales lie along the last axis, and start anew in each row.
    const bool has_blocks = epilogue.graph.has(ir::Op::block_max);
    Walk walk = walk_in(has_blocks ? natural_order(dst.rank()) : axes_by_step(dst), owner, epilogue);
    const Axis& lanes = dst.axes[walk.lane_axis()];
    const bool keeps_lanes_apart = has_blocks || lanes.padded_size() != lanes.size;
    for (int axis = dst.rank() - (keeps_lanes_apart ? 3 : 2); axis >= 0; --axis) {
        if (!join_axes(walk.views, axis)) continue;
        walk.axes[axis] |= walk.axes[axis + 1];
        walk.axes.erase(walk.axes.begin() + axis + 1);
    }
    if (walk.axes.size() == 1) fold_into_rows(walk);
    if (walk.views.size() > 1) take_rows_from(walk.views[1].layout.axes, walk);
    return walk;
}

}  // namespace epifuse::cpu
