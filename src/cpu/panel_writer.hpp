// Writes rows of weights as a panel: for each few rows, one word for each column.
#pragma once

#include "cpu/executable.hpp"
#include "cpu/operand_graphs.hpp"

namespace epifuse::cpu {

/// The widths of the panels that cover some columns: all but the last are `full`.
struct PanelWidths {
    Dim full;
    Dim last;

    PanelWidths(Dim columns, Dim panel)
        : full(std::min(columns, panel)), last(columns - round_down(columns - 1, panel)) {}

    /// Kernels come in pairs, for the two widths.
    int variant(Dim width) const { return width == full ? 0 : 1; }
    int variants() const { return last == full ? 1 : 2; }
    int lanes(int variant) const { return static_cast<int>(variant == 0 ? full : last); }
};

inline constexpr int deepest_word = 8;

/// For lanes that take `lane_bytes` each in memory.
x64::LaneMap contiguous_lanes(const x64::Target& target, Dim lanes, int lane_bytes);

class PanelWriter {
public:
    /// With an arithmetic the words are its operands, and without one they are packed weights.
    PanelWriter(const x64::Target& target, DataType weights, Word word, const Arithmetic* arithmetic,
                Dim columns, Dim panel);

    void add_kernels(x64::Module& module);
    /// `from` has contiguous columns. A last word is filled up with zeros, and so is a last vector.
    void write(x64::Cursor from, Dim rows, Dim width, std::byte* to, std::byte* spills) const;

    Dim row_bytes() const { return panel_ * word_.bytes(); }

private:
    int element_bytes_;
    Word word_;
    Dim panel_;
    PanelWidths widths_;
    ir::Graph graph_;
    std::array<x64::LoopKernel, 2> kernels_{};
};

}  // namespace epifuse::cpu
