// Gives the run kernel the weights' scales and zero points: in place where it can read them, and otherwise as
// a table for each panel.
#pragma once

#include "cpu/product/runs/run_choice.hpp"
#include "cpu/product/weights_factors.hpp"

namespace epifuse::cpu {

class ColumnFactors {
public:
    ColumnFactors(Executable& owner, const CanonicalContraction& canonical, const RunTiling& tiling);

    void add_kernels(x64::Module& module);
    const FactorTypes& types() const { return types_; }
    const std::array<x64::ColumnFactor, 2>& forms() const { return forms_; }
    bool has_tables() const { return tables_[0] || tables_[1]; }

    /// For a block of K, before its panels.
    void list_offsets(Range depth, const Workspace& workspace) const;
    /// Sets the call's factors and offsets.
    void aim(x64::RunCall& call, const RowBlock& block, const PanelBlock& panel,
             const Workspace& workspace) const;

private:
    struct Rows {
        Dim group = 1;  ///< Along K.
        Dim stride_bytes = 0;
    };

    Dim run_;
    ScratchArea<x64::FactorOffsets> offsets_;
    /// The scales come first in each.
    FactorTypes types_{};
    std::array<Rows, 2> rows_{};
    std::array<x64::ColumnFactor, 2> forms_{};
    std::array<std::optional<View>, 2> in_place_;
    std::array<std::optional<WeightsFactors>, 2> tables_;
};

}  // namespace epifuse::cpu
