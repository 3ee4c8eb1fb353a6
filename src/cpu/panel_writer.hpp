// Writes rows of weights as a panel: for each few rows, one word for each column.
#pragma once

#include "cpu/arithmetic.hpp"
#include "cpu/executable.hpp"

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

/// Offsets of contiguous vectors whose lanes take `lane_bytes` in memory.
std::vector<std::int32_t> contiguous_vectors(const x64::Target& target, Dim lanes, int lane_bytes);

class PanelWriter {
public:
    PanelWriter(const x64::Target& target, DataType weights, Word word, Dim columns, Dim panel);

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
