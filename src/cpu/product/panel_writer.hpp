// Writes rows of weights as a panel: for each few rows, one word for each column.
#pragma once

#include "cpu/product/operand_graphs.hpp"
#include "cpu/tiles/blocking.hpp"

namespace epifuse::cpu {

inline constexpr int deepest_word = 8;

/// For lanes that take `lane_bytes` each in memory.
x64::LaneMap contiguous_lanes(const x64::Target& target, Dim lanes, int lane_bytes);

class PanelWriter {
public:
    /// With an arithmetic the words are its operands, and without one they are packed weights.
    PanelWriter(const x64::Target& target, DataType weights, Word word, const Arithmetic* arithmetic,
                Dim columns, Dim panel);
    /// Writes that many whole panels at once, `stride` bytes apart.
    void widen(Dim panels, Dim stride);

    void add_kernels(x64::Module& module);
    /// `from` has contiguous columns. A last word is filled up with zeros, and so is a last vector.
    void write(x64::Cursor from, Dim rows, Dim width, std::byte* to, std::byte* spills) const;

    Dim row_bytes() const { return panel_ * word_.bytes(); }

private:
    int element_bytes_;
    Word word_;
    Dim panel_;
    Dim panel_stride_ = 0;
    PanelWidths widths_;
    ir::Graph graph_;
    std::array<x64::LoopKernel, 2> kernels_{};
};

}  // namespace epifuse::cpu
