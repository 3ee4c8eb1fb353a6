#include "jit/x64/tile_values.hpp"

#include <algorithm>

#include "jit/x64/instructions.hpp"

namespace epifuse::x64 {

TileValues::TileValues(VectorBlock& block, const ir::Graph& graph, AxisSet row_axes, AxisSet lane_axes,
                       int rows, int vectors)
    : block_(block),
      graph_(graph),
      row_axes_(row_axes),
      lane_axes_(lane_axes),
      rows_(rows),
      vectors_(vectors),
      slots_(graph.nodes.size() * rows * vectors, no_slot) {}

Slot& TileValues::at(ir::Id id, Place place) {
    id = original(graph_, id);
    const int row = varies(graph_, id, row_axes_) ? place.row : 0;
    const int vector = varies(graph_, id, lane_axes_) ? place.vector : 0;
    return slots_[(id * rows_ + row) * vectors_ + vector];
}

void TileValues::forget(int tensor) {
    std::vector<bool> follows(graph_.nodes.size());
    for (ir::Id id = 0; id < graph_.size(); ++id) {
        const ir::Node& node = graph_[id];
        follows[id] = (ir::is_load(node.op) && static_cast<int>(node.imm) == tensor) ||
                      std::ranges::any_of(node.arguments(), [&](ir::Id arg) -> bool { return follows[arg]; });
        if (follows[id]) std::fill_n(slots_.begin() + Dim{id} * rows_ * vectors_, rows_ * vectors_, no_slot);
    }
}

void TileValues::compute(ir::Id id, Place place) {
    const ir::Node& node = graph_[id];
    std::array args{no_slot, no_slot, no_slot};
    // What follows from a block's maximum is the same for all its vectors.
    const Place left{place.row, std::max(place.vector - 1, 0)};
    bool is_like_left = at(id, left) != no_slot;
    for (int i = 0; i < 3 && node.args[i] != ir::no_id; ++i) {
        args[i] = at(node.args[i], place);
        is_like_left &= args[i] == at(node.args[i], left);
    }
    if (is_like_left) {
        at(id, place) = at(id, left);
        return;
    }
    at(id, place) = node.op == ir::Op::constant ? block_.in_memory(block_.assembler().constant(node.imm))
                                                : add_arithmetic(block_, graph_, node, args);
}

}  // namespace epifuse::x64
