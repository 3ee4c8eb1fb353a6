#include "cpu/tiles/tile_condition.hpp"

namespace epifuse::cpu {
namespace {

/// Known for an index, and for a 32-bit tensor that has one value in the tile, such as a sequence's length.
ir::Bounds bounds_of_load(const View& view, Buffers buffers, const Tile& tile) {
    const Dim plane = view.layout.offset(tile.outer);
    if (view.buffer == View::index) {
        const auto at = [&](Dim row, Dim column) {
            return static_cast<float>(plane + view.rows().offset(row) + view.lanes().offset(column));
        };
        return {at(tile.rows.begin, tile.columns.begin), at(tile.rows.end - 1, tile.columns.end - 1)};
    }
    const DataType type = view.layout.type;
    if (view.gathered || view.rows().varies() || view.lanes().varies() || bits_of(type) != 32) return {};
    const float value =
        type == DataType::f32
            ? reinterpret_cast<const float*>(buffers[view.buffer])[plane]
            : static_cast<float>(reinterpret_cast<const std::int32_t*>(buffers[view.buffer])[plane]);
    return {value, value};
}

/// The largest count up to `most` that `holds`, which is true of 0 and of all below one that it is true of.
template <class Holds>
Dim largest_count(Dim most, Holds holds) {
    if (most == 0 || !holds(1)) return 0;
    Dim known = 1;
    while (known < most) {
        const Dim middle = (known + most + 1) / 2;
        if (holds(middle))
            known = middle;
        else
            most = middle - 1;
    }
    return known;
}

}  // namespace

TileCondition::TileCondition(Executable& owner, ir::Graph graph, const std::vector<View>& views)
    : graph_(std::move(graph)), views_(views), bounds_(owner.reserve<ir::Bounds>(graph_.size())) {}

bool TileCondition::holds(Buffers buffers, const Tile& tile, const Workspace& workspace) const {
    ir::Bounds* const bounds = bounds_.in(workspace.scratch);
    for (ir::Id id = 0; id < graph_.size(); ++id) {
        const ir::Node& node = graph_[id];
        bounds[id] = ir::is_load(node.op) ? bounds_of_load(views_[node.imm], buffers, tile)
                                          : ir::bounds_of(graph_, node, bounds);
    }
    return bounds[graph_.size() - 1].least == 1;
}

Range TileCondition::trim(Buffers buffers, Tile tile, Dim granule, const Workspace& workspace) const {
    const Range all = tile.rows;
    const Dim granules = ceil_div(all.size(), granule);
    const auto start = [&](Dim index) { return std::min(all.begin + index * granule, all.end); };
    const auto skips = [&](Dim begin, Dim end) {
        tile.rows = {start(begin), start(end)};
        return holds(buffers, tile, workspace);
    };
    const Dim before = largest_count(granules, [&](Dim count) { return skips(0, count); });
    const Dim after =
        largest_count(granules - before, [&](Dim count) { return skips(granules - count, granules); });
    return {start(before), start(granules - after)};
}

}  // namespace epifuse::cpu
