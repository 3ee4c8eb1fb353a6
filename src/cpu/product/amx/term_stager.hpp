// Stages weights of any type as bf16 terms, dequantising them on the way. Each row that it writes holds a
// pair of rows of K: a panel of words for the first term, then one for the next.
#pragma once

#include "cpu/product/amx/term_graphs.hpp"
#include "cpu/product/weights_reader.hpp"

namespace epifuse::cpu {

class TermStager final : public PanelStager {
public:
    /// What the table of factors must have a row for: each run of K that shares them, or else each row.
    static Dim factor_run_of(const Contraction& problem, const Arithmetic& words);

    TermStager(Executable& owner, const Contraction& problem, const AmxArithmetic& arithmetic, Dim panel);

    void add_kernels(x64::Module& module) override;
    Dim row_bytes() const override { return terms_ * panel_ * 4; }
    void stage(const PanelBlock& panel, Dim offset, x64::Cursor factors, std::byte* to,
               const Workspace& workspace) const override;

private:
    /// `rows` count from the start of the block, as `factors` and `to` do. `from` is at the first of them.
    void split(x64::Cursor from, Range rows, Dim width, x64::Cursor factors, std::byte* to,
               std::byte* spills) const;

    const Contraction& problem_;
    WeightsSource source_;
    Dim panel_;
    int terms_;
    Dim factor_run_;
    StoredWeights stored_;
    PanelWidths widths_;
    ir::Graph graph_;
    ScratchArea<> tile_;
    std::array<x64::LoopKernel, 2> kernels_{};
};

}  // namespace epifuse::cpu
