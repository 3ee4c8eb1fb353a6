// Turns a panel of stored weights into a panel of operands, dequantising them on the way.
#pragma once

#include "cpu/product/operand_graphs.hpp"
#include "jit/x64/module.hpp"

namespace epifuse::cpu {

class PanelDecoder {
public:
    PanelDecoder(const x64::Target& target, const Arithmetic& arithmetic, Dim panel, Dim factor_run,
                 DataType weights, Word stored, FactorRows factors);
    /// For a graph like `decode_graph`'s that has no factors.
    PanelDecoder(ir::Graph graph, Dim panel, Word stored)
        : panel_(panel), factor_run_(0), stored_(stored), factor_rows_(0), graph_(std::move(graph)) {}

    void add_kernel(x64::Module& module);
    /// Whole words are decoded, so up to a word less one row is written past `depth`. Operands may be
    /// dequantised in place.
    void run(const std::byte* from, Dim depth, std::byte* to, x64::Cursor factors, std::byte* spills) const;

private:
    Dim panel_;
    Dim factor_run_;
    Word stored_;
    int factor_rows_;
    ir::Graph graph_;
    x64::LoopKernel kernel_ = nullptr;
};

}  // namespace epifuse::cpu
