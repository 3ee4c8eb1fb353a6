// The part of `GraphEmitter` that reduces. Vectors combine from left to right and rows from top to bottom,
// however many go through the graph side by side.
#include "jit/x64/graph_emitter.hpp"
#include "jit/x64/instructions.hpp"
#include "jit/x64/memory_access.hpp"

namespace epifuse::x64 {
namespace {

Combination combination_of(const ir::Graph& graph, ir::Id reduce) {
    if (graph.tensors[graph[reduce].imm].keeps_largest) return Combination::max;
    return graph[graph[reduce].args[0]].type == ir::Type::f32 ? Combination::sum : Combination::unsigned_max;
}

}  // namespace

bool GraphEmitter::keeps(ir::Id reduce, AxisSet axes) const {
    return (graph_.tensors[graph_[reduce].imm].axes & axes) != 0;
}

void GraphEmitter::plan_totals() {
    for (ir::Id id = 0; id < graph_.size(); ++id) {
        if (graph_[id].op != ir::Op::reduce || keeps(id, tile_.row_axes)) continue;
        for (int vector = 0; vector < (keeps(id, tile_.lane_axes) ? vectors_ : 1); ++vector)
            totals_.push_back({id, vector, invariant_slot_count_++});
    }
}

void GraphEmitter::clear_totals() {
    static constexpr std::array minus_infinity{
        std::bit_cast<std::uint32_t>(-std::numeric_limits<float>::infinity())};
    for (const Total& total : totals_) {
        if (combination_of(graph_, total.reduce) == Combination::max)
            a_.vmovups(a_.vector(0), a_.ptr[a_.constant_vector(minus_infinity).address]);
        else
            a_.vxorps(a_.vector(0), a_.vector(0), a_.vector(0));
        a_.vmovups(a_.ptr[a_.spill_slot(total.spill_slot).address], a_.vector(0));
    }
}

void GraphEmitter::add_reduction(VectorBlock& block, TileValues& values, ir::Id id, Place place,
                                 bool is_last_row) {
    const Combination combination = combination_of(graph_, id);
    Slot x = values.at(graph_[id].args[0], place);
    if (!keeps(id, tile_.lane_axes)) {
        if (const int lanes = lanes_in(place.vector, tile_.lanes); lanes < a_.target().lanes())
            x = add_zeroed_tail(block, x, lanes);
        if (place.vector > 0)
            x = add_combined(block, combination, values.at(id, {place.row, place.vector - 1}), x);
        values.at(id, place) = x;
        if (place.vector + 1 < vectors_) return;
        place.vector = 0;
    }
    if (keeps(id, tile_.row_axes)) return add_partial_result(block, id, place, x);

    Total& total = *std::find_if(totals_.begin(), totals_.end(),
                                 [&](const Total& t) { return t.reduce == id && t.vector == place.vector; });
    const Location home = a_.spill_slot(total.spill_slot);
    total.value = add_combined(block, combination, place.row == 0 ? block.in_memory(home) : total.value, x);
    if (is_last_row)
        block.add_step(VectorBlock::Result::none, {total.value, no_slot, no_slot},
                       [this, home](VectorBlock& b) { a_.vmovups(a_.ptr[home.address], b.in_vector(0)); });
}

void GraphEmitter::add_partial_result(VectorBlock& block, ir::Id id, Place place, Slot x) {
    if (!keeps(id, tile_.lane_axes)) x = add_across_lanes(block, combination_of(graph_, id), x);
    block.add_step(VectorBlock::Result::none, {x, no_slot, no_slot},
                   [this, id, place](VectorBlock& b) { emit_access(b, graph_[id], place); });
}

void GraphEmitter::emit_totals() {
    VectorBlock block(a_, 0, invariant_slot_count_);
    for (const Total& total : totals_)
        add_partial_result(block, total.reduce, {0, total.vector},
                           block.in_memory(a_.spill_slot(total.spill_slot)));
    block.emit();
}

}  // namespace epifuse::x64
