#include "jit/x64/graph_emitter.hpp"

#include <algorithm>

#include "jit/x64/instructions.hpp"
#include "jit/x64/memory_access.hpp"

namespace epifuse::x64 {
namespace {

using ir::Id;
using ir::Op;
using Result = VectorBlock::Result;

/// Two ports with a latency of four cycles are kept busy by eight independent chains.
constexpr int widest_interleave = 8;

Result result_of(const ir::Node& node) { return node.type == ir::Type::mask ? Result::mask : Result::vector; }

bool is_access(const ir::Node& node) {
    return ir::is_load(node.op) || ir::is_write(node.op) || node.op == Op::accumulator;
}

}  // namespace

GraphEmitter::GraphEmitter(Assembler& a, const TileGraph& tile, const Xbyak::Reg64& table,
                           std::vector<Xbyak::Reg64> cursor_registers)
    : a_(a),
      tile_(tile),
      graph_(*tile.graph),
      table_(table),
      vectors_(static_cast<int>(ceil_div(tile.lanes, a.target().lanes()))),
      invariant_slots_(graph_.nodes.size(), -1) {
    // Backwards, so that the stores get registers.
    for (Id id = graph_.size() - 1; id >= 0; --id) {
        const ir::Node& node = graph_[id];

        if (!varies_by_row(id) || is_renaming(node)) continue;
        const bool is_total = node.op == Op::reduce && !keeps(id, tile.row_axes);
        if (is_access(node) && !is_total && tensor_of(node) < std::ssize(tile.lane_maps)) {
            walkers_.push_back({tensor_of(node), std::nullopt});
            if (walkers_.size() <= cursor_registers.size())
                walkers_.back().reg = cursor_registers[walkers_.size() - 1];
        }
        for (const Id renamed : node.arguments()) {
            const Id arg = original(graph_, renamed);
            if (varies_by_row(arg) || std::count(used_by_rows_.begin(), used_by_rows_.end(), arg) > 0)
                continue;
            used_by_rows_.push_back(arg);
            if (graph_[arg].op == Op::constant) continue;
            invariant_slots_[arg] = invariant_slot_count_;
            invariant_slot_count_ += vectors_of(arg);
        }
    }
    plan_totals();
}

int GraphEmitter::interleave() const {
    std::vector<bool> is_live(graph_.nodes.size());
    int live = 0;
    int peak = 1;
    for (Id id = graph_.size() - 1; id >= 0; --id) {
        if (is_renaming(graph_[id])) continue;
        if (is_live[id]) --live;
        for (const Id renamed : graph_[id].arguments()) {
            const Id arg = original(graph_, renamed);
            const bool takes_vector = graph_[arg].type != ir::Type::mask || !a_.target().avx512;
            if (!varies_by_row(arg) || !takes_vector || is_live[arg]) continue;
            is_live[arg] = true;
            peak = std::max(peak, ++live);
        }
    }
    return std::clamp((a_.target().registers() - 2) / peak, 2, widest_interleave);
}

int GraphEmitter::lanes_in(int vector, int row_lanes) const {
    return std::min(a_.target().lanes(), row_lanes - vector * a_.target().lanes());
}

int GraphEmitter::tensor_of(const ir::Node& node) const {
    return static_cast<int>(node.op == Op::accumulator ? graph_.tensors.size() : node.imm);
}

GraphEmitter::Walker* GraphEmitter::walker_of(int tensor) {
    const auto found =
        std::find_if(walkers_.begin(), walkers_.end(), [&](const Walker& w) { return w.tensor == tensor; });
    return found == walkers_.end() ? nullptr : &*found;
}

Xbyak::Address GraphEmitter::cursor_field(int tensor, std::size_t offset) const {
    return a_.qword[table_ + tensor * sizeof(Cursor) + offset];
}

void GraphEmitter::load_cursors() {
    for (const Walker& walker : walkers_)
        if (walker.reg) a_.mov(*walker.reg, cursor_field(walker.tensor, offsetof(Cursor, data)));
}

void GraphEmitter::save_cursors() {
    for (const Walker& walker : walkers_)
        if (walker.reg) a_.mov(cursor_field(walker.tensor, offsetof(Cursor, data)), *walker.reg);
}

void GraphEmitter::advance(int tensor, int row) {
    Walker* walker = walker_of(tensor);
    for (; walker && walker->row < row; ++walker->row) {
        const Xbyak::Address stride = cursor_field(tensor, offsetof(Cursor, row_stride));
        if (walker->reg) {
            a_.add(*walker->reg, stride);
        } else {
            a_.mov(a_.scratch, stride);
            a_.add(cursor_field(tensor, offsetof(Cursor, data)), a_.scratch);
        }
    }
}

void GraphEmitter::skip_accumulators() {
    const auto tensor = static_cast<int>(graph_.tensors.size());
    advance(tensor, 1);
    if (Walker* walker = walker_of(tensor)) walker->row = 0;
}

bool GraphEmitter::stores_pair(const ir::Node& node, int vector) const {
    if (node.op != Op::store || graph_.tensors[node.imm].type != DataType::bf16 ||
        graph_[node.args[0]].type != ir::Type::f32 || vector % 2 != 0 ||
        (vector + 2) * a_.target().lanes() > tile_.lanes)
        return false;
    const std::vector<std::int32_t>& offsets = tile_.lane_maps[node.imm].vector_offsets;
    return offsets[vector + 1] - offsets[vector] == a_.target().vector_bytes() / 2;
}

void GraphEmitter::emit_access(VectorBlock& block, const ir::Node& node, Place place) {
    const int tensor = tensor_of(node);
    advance(tensor, place.row);
    const Walker* walker = walker_of(tensor);
    const Xbyak::Reg64 base = walker && walker->reg ? *walker->reg : a_.scratch;
    if (base == a_.scratch) a_.mov(base, cursor_field(tensor, offsetof(Cursor, data)));

    const LaneMap& map = tile_.lane_maps[tensor];
    const std::int32_t offset = map.vector_offsets[place.vector];
    const DataType type = node.op == Op::accumulator ? DataType::f32 : graph_.tensors[tensor].type;
    if (map.prefetch != 0 && offset % cache_line == 0) a_.prefetcht1(a_.ptr[base + (offset + map.prefetch)]);
    if (map.prefetches_down && base != a_.scratch && offset % cache_line == 0) {
        a_.mov(a_.scratch, cursor_field(tensor, offsetof(Cursor, row_stride)));
        a_.prefetcht0(a_.ptr[base + a_.scratch * 4 + offset]);
    }
    if (stores_pair(node, place.vector)) return emit_store_bf16_pair(block, base + offset);
    if (node.op == Op::load_index) return emit_index(a_, block.result_vector(), base, offset, map.step);
    if (ir::is_write(node.op) && map.step == 0) return emit_store_first_lane(block, base + offset, type);
    if (ir::is_write(node.op))
        return emit_store(block, base + offset, type, graph_[node.args[0]].type,
                          lanes_in(place.vector, tensor == 0 ? tile_.stored_lanes : tile_.lanes),
                          tensor == 0);
    if (map.step == 0) return emit_broadcast(a_, block.result_vector(), base + offset, node.op, type);
    emit_load(a_, block.result_vector(), base + offset, node.op, type, lanes_in(place.vector, tile_.lanes));
}

void GraphEmitter::add_block_max(VectorBlock& block, TileValues& values, Id id, Place place) {
    const ir::Node& node = graph_[id];
    const int end = std::min(vectors_, place.vector + static_cast<int>(node.imm) / a_.target().lanes());
    Slot largest = no_slot;
    for (int vector = place.vector; vector < end; ++vector) {
        Slot x = values.at(node.args[0], {place.row, vector});
        if (const int lanes = lanes_in(vector, tile_.lanes); lanes < a_.target().lanes())
            x = add_zeroed_tail(block, x, lanes);
        largest = largest == no_slot ? x : add_combined(block, Combination::max, largest, x);
    }
    largest = add_across_lanes(block, Combination::max, largest);
    for (int vector = place.vector; vector < end; ++vector) values.at(id, {place.row, vector}) = largest;
}

void GraphEmitter::add_node(VectorBlock& block, TileValues& values, Id id, Place place) {
    const ir::Node& node = graph_[id];
    if (is_renaming(node) || values.at(id, place) != no_slot) return;
    const Slot arg = node.args[0] == ir::no_id ? no_slot : values.at(node.args[0], place);
    if (stores_pair(node, place.vector)) return;
    if (const Place left{place.row, place.vector - 1}; place.vector > 0 && stores_pair(node, left.vector)) {
        block.add_step(Result::none, {values.at(node.args[0], left), arg, no_slot},
                       [this, &node, left](VectorBlock& b) { emit_access(b, node, left); });
    } else if (is_access(node)) {
        values.at(id, place) =
            block.add_step(node.op == Op::store ? Result::none : Result::vector, {arg, no_slot, no_slot},
                           [this, &node, place](VectorBlock& b) { emit_access(b, node, place); });
    } else if (node.op == Op::zero_padding) {
        const int lanes = lanes_in(place.vector, tile_.lanes);
        values.at(id, place) =
            lanes < lanes_in(place.vector, tile_.stored_lanes) ? add_zeroed_tail(block, arg, lanes) : arg;
    } else if (node.op == Op::block_max) {
        add_block_max(block, values, id, place);
    } else {
        values.compute(id, place);
    }
}

void GraphEmitter::keep_in_registers(VectorBlock& block, TileValues& values) {
    // The first round brings each into a register, and the second keeps it there until all have one.
    for (const bool is_settled : {false, true})
        for (const Id id : used_by_rows_)
            for (int vector = 0; vector < vectors_of(id); ++vector)
                block.add_step(Result::none, {values.at(id, {0, vector}), no_slot, no_slot},
                               [=, this](VectorBlock& b) {
                                   const int reg = b.in_vector(0).getIdx();
                                   if (is_settled) kept_.push_back({id, vector, reg});
                               });
}

void GraphEmitter::emit_invariants(bool has_all_registers) {
    constexpr int most_kept = 8;
    int wanted = 0;
    for (const Id id : used_by_rows_)
        wanted += graph_[id].type == ir::Type::mask ? most_kept + 1 : vectors_of(id);
    const bool stays = has_all_registers && wanted <= most_kept;
    emit_tail_masks(a_, tile_.lanes, tile_.stored_lanes);
    clear_totals();
    VectorBlock block(a_, 0, invariant_slot_count_);
    TileValues values(block, graph_, tile_.row_axes, tile_.lane_axes, 1, vectors_);
    for (Id id = 0; id < graph_.size(); ++id) {
        if (varies_by_row(id)) continue;
        for (int vector = 0; vector < vectors_of(id); ++vector) {
            add_node(block, values, id, {0, vector});
            if (invariant_slots_[id] < 0 || stays) continue;
            const Xbyak::Address slot = a_.ptr[a_.spill_slot(invariant_slots_[id] + vector).address];
            const bool is_mask = graph_[id].type == ir::Type::mask && a_.target().avx512;
            block.add_step(Result::none, {values.at(id, {0, vector}), no_slot, no_slot},
                           [this, slot, is_mask](VectorBlock& b) {
                               is_mask ? a_.kmovw(slot, b.in_mask(0)) : a_.vmovups(slot, b.in_vector(0));
                           });
        }
    }
    if (stays) keep_in_registers(block, values);
    block.emit();
}

void GraphEmitter::emit_rows(int rows, bool accumulators_in_registers) {
    VectorBlock block(a_, 0, invariant_slot_count_);
    TileValues values(block, graph_, tile_.row_axes, tile_.lane_axes, rows, vectors_);
    const int places = rows * vectors_;
    const auto place_at = [&](int index) { return Place{index / vectors_, index % vectors_}; };
    for (Id id = 0; id < graph_.size(); ++id) {
        if (graph_[id].op == Op::constant) values.compute(id, {});
        for (int vector = 0; invariant_slots_[id] >= 0 && vector < vectors_of(id); ++vector)
            values.at(id, {0, vector}) =
                block.in_memory(a_.spill_slot(invariant_slots_[id] + vector), result_of(graph_[id]));
        if (graph_[id].op == Op::accumulator && accumulators_in_registers)
            for (int index = 0; index < places; ++index)
                values.at(id, place_at(index)) = block.in_register(index);
    }
    // Values that are alike may share a register.
    std::array<std::optional<Slot>, 32> in_register{};
    for (const auto& [id, vector, reg] : kept_) {
        if (!in_register[reg]) in_register[reg] = block.in_kept_register(reg);
        values.at(id, {0, vector}) = in_register[reg].value();
    }

    // Each store frees a register, so accumulators in registers start with few at a time.
    const int width = accumulators_in_registers ? std::max(interleave() / 2, 1) : interleave();
    // A block's maximum needs all its vectors at once.
    const int groups = graph_.has(Op::block_max) ? rows : static_cast<int>(ceil_div(places, width));
    for (int group = 0; group < groups; ++group) {
        const Range together = share(places, groups, group);
        for (Id id = 0; id < graph_.size(); ++id)
            for (Dim index = together.begin; varies_by_row(id) && index < together.end; ++index)
                if (const Place place = place_at(static_cast<int>(index)); graph_[id].op == Op::reduce)
                    add_reduction(block, values, id, place, place.row + 1 == rows);
                else
                    add_node(block, values, id, place);
    }
    block.emit();
    for (Walker& walker : walkers_) {
        advance(walker.tensor, rows);
        walker.row = 0;
    }
}

}  // namespace epifuse::x64
