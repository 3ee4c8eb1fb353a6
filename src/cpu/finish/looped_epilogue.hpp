// Runs the epilogue on a block's sums for one panel, which lie in scratch memory.
#pragma once

#include "cpu/finish/finisher.hpp"

namespace epifuse::cpu {

class LoopedEpilogue {
public:
    LoopedEpilogue(const Finisher& finisher, Dim granule_rows, Dim row_bytes)
        : finisher_(finisher),
          piece_rows_(finisher.reduces() ? granule_rows : finisher.rows_in_level1()),
          row_bytes_(row_bytes) {}

    void add_kernels(x64::Module& module) {
        for (int variant = 0; variant < finisher_.widths().variants(); ++variant)
            module.add(finisher_.tile_graph(variant), kernels_[variant]);
    }

    /// The block has one line. A gate's sums lie as the others do.
    void run(const RowBlock& block, const PanelBlock& panel, const std::byte* sums, const std::byte* gate,
             const Workspace& workspace) const {
        const x64::LoopKernel kernel = kernels_[finisher_.widths().variant(panel.columns.size())];
        for (Dim row = block.rows.begin; row < block.rows.end; row += piece_rows_) {
            const Piece piece{block, panel, 0, {row, std::min(row + piece_rows_, block.rows.end)}};
            const Dim offset = (row - block.rows.begin) * row_bytes_;
            finisher_.open(piece, workspace);
            finisher_.accumulators(workspace) = {sums + offset, row_bytes_};
            if (finisher_.needs(ir::Provided::gate))
                finisher_.provided(ir::Provided::gate, workspace) = {gate + offset, row_bytes_};
            kernel(finisher_.cursors(workspace), piece.rows.size(), workspace.spills);
            finisher_.close(piece, workspace);
        }
    }

private:
    const Finisher& finisher_;
    Dim piece_rows_;
    Dim row_bytes_;
    std::array<x64::LoopKernel, 2> kernels_{};
};

}  // namespace epifuse::cpu
