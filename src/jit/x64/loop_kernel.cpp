// The loop form of a graph: for heavy epilogues, reorders and staging.
#include "jit/x64/generators.hpp"
#include "jit/x64/graph_emitter.hpp"

namespace epifuse::x64 {

void emit_kernel(Assembler& a, const TileGraph& spec) {
    const Xbyak::Reg64 cursors = a.rdi;
    const Xbyak::Reg64 rows = a.rsi;
    a.begin_function();
    a.mov(a.spills, a.rdx);

    GraphEmitter graph(a, spec, cursors,
                       {a.rcx, a.rdx, a.rbx, a.rbp, a.r8, a.r9, a.r10, a.r11, a.r12, a.r13});
    graph.emit_invariants();
    graph.load_cursors();
    const int rows_per_turn = graph.rows_at_once();
    if (rows_per_turn > 1) a.count_down(rows, rows_per_turn, [&] { graph.emit_rows(rows_per_turn, false); });
    a.count_down(rows, 1, [&] { graph.emit_rows(1, false); });
    graph.save_cursors();
    graph.emit_totals();
    a.end_function();
}

}  // namespace epifuse::x64
