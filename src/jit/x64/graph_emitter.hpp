// Emits a graph over rows of a tile, whether its accumulators are in registers or in memory.
#pragma once

#include "jit/x64/tile_values.hpp"

namespace epifuse::x64 {

class GraphEmitter {
public:
    /// `table` points at the cursors. The first tensors that vary by row keep theirs in `cursor_registers`.
    GraphEmitter(Assembler& a, const TileGraph& tile, const Xbyak::Reg64& table,
                 std::vector<Xbyak::Reg64> cursor_registers);

    /// The spill slots that hold invariants and totals throughout a call.
    int spill_slots() const { return invariant_slot_count_; }
    /// For a loop over rows in memory.
    int rows_at_once() const { return static_cast<int>(ceil_div(interleave() - 1, vectors_)); }

    /// Once per call: computes what is the same in every row, into spill slots. If nothing else uses vector
    /// registers between the rows, a few such values and constants stay in those instead.
    void emit_invariants(bool has_all_registers = false);
    void load_cursors();
    void save_cursors();
    /// The next `rows` rows. Accumulators in registers are numbered row by row from 0, and are used up.
    void emit_rows(int rows, bool accumulators_in_registers);
    /// Passes over a row of accumulators in memory.
    void skip_accumulators();
    /// Once per call, after the rows: stores what was reduced along them.
    void emit_totals();

private:
    /// How many vectors to take through the graph side by side: enough to hide latency, too few to spill.
    int interleave() const;
    bool varies_by_row(ir::Id id) const { return varies(graph_, id, tile_.row_axes); }
    int vectors_of(ir::Id id) const { return varies(graph_, id, tile_.lane_axes) ? vectors_ : 1; }
    int lanes_in(int vector, int row_lanes) const;
    int tensor_of(const ir::Node& node) const;

    void keep_in_registers(VectorBlock& block, TileValues& values);
    void add_node(VectorBlock& block, TileValues& values, ir::Id id, Place place);
    void add_block_max(VectorBlock& block, TileValues& values, ir::Id id, Place place);
    /// Whether the node stores that vector, an even one, and the next as one vector of bf16.
    bool stores_pair(const ir::Node& node, int vector) const;
    void emit_access(VectorBlock& block, const ir::Node& node, Place place);
    Xbyak::Address cursor_field(int tensor, std::size_t offset) const;
    void advance(int tensor, int row);

    bool keeps(ir::Id reduce, AxisSet axes) const;
    void plan_totals();
    void clear_totals();
    void add_reduction(VectorBlock& block, TileValues& values, ir::Id id, Place place, bool is_last_row);
    void add_partial_result(VectorBlock& block, ir::Id id, Place place, Slot x);

    /// A vector of a reduction along the rows.
    struct Total {
        ir::Id reduce;
        int vector;
        int spill_slot;
        Slot value = no_slot;
    };

    struct KeptValue {
        ir::Id id;
        int vector;
        int reg;
    };

    struct Walker {
        int tensor;
        std::optional<Xbyak::Reg64> reg;
        int row = 0;
    };
    Walker* walker_of(int tensor);

    Assembler& a_;
    const TileGraph& tile_;
    const ir::Graph& graph_;
    Xbyak::Reg64 table_;
    int vectors_;
    std::vector<Total> totals_;
    std::vector<Walker> walkers_;
    std::vector<ir::Id> used_by_rows_;  ///< Invariants and constants.
    std::vector<KeptValue> kept_;
    /// For each invariant that a row needs, its first spill slot; otherwise -1.
    std::vector<int> invariant_slots_;
    int invariant_slot_count_ = 0;
};

}  // namespace epifuse::x64
