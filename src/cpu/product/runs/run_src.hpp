// Stages a block of src for the run kernel, with the tables of what each row brings to each run.
#pragma once

#include "cpu/product/runs/run_choice.hpp"
#include "cpu/tiles/tile_map.hpp"

namespace epifuse::cpu {

class RunSrc {
public:
    RunSrc(Executable& owner, const CanonicalContraction& canonical, const RunArithmetic& arithmetic,
           const RunTiling& tiling);

    void add_kernels(x64::Module& module);
    Dim row_stride() const { return row_stride_; }
    Dim table_bytes() const { return runs_in_a_block_ * 4; }

    void read(const RowBlock& block, Range depth, const Workspace& workspace) const;
    /// At the first row that was read.
    void aim(x64::RunCall& call, const Workspace& workspace) const {
        call.src = slab_.in(workspace.scratch);
        call.row_tables = tables_.in(workspace.scratch);
    }

private:
    std::byte* table(x64::RunTensor tensor, Dim row, const Workspace& workspace) const {
        return tables_.in(workspace.scratch) + (row * x64::row_tables + row_table_of(tensor)) * table_bytes();
    }
    void finish_row(Dim row, Dim runs, const Workspace& workspace) const;

    const Contraction& problem_;
    const RunArithmetic& arithmetic_;
    int buffer_;
    Dim row_stride_;
    Dim runs_in_a_block_;
    ScratchArea<> slab_;
    ScratchArea<> tables_;
    /// Unless a plain copy makes operands of src.
    std::optional<TileMap> staging_;
    std::optional<TileMap> scales_;
    std::optional<TileMap> zero_points_;
};

}  // namespace epifuse::cpu
