// Sums down the columns of a panel of integer weights. It is the tile kernel again, with ones or zero points
// as src.
#pragma once

#include "cpu/product/panel_writer.hpp"

namespace epifuse::cpu {

/// A row of operands whose every field is 1, as wide as any panel.
const std::byte* operand_of_ones(const Arithmetic& arithmetic);

class ColumnSums {
public:
    /// Without `factors`, plain sums. Otherwise that many rows of them, each with a factor for every k.
    struct Factors {
        int rows;
        Dim row_stride;
    };

    ColumnSums(const x64::Target& target, const Arithmetic& arithmetic, DataType weights, Word stored,
               Dim columns, Dim panel, std::optional<Factors> factors = std::nullopt);

    void add_kernels(x64::Module& module);
    /// Over `depth` rows of a strip, into rows of `sums` that are a panel wide. `resume` adds to what is
    /// there.
    void run(const std::byte* strip, Dim depth, Dim width, const std::byte* factors, std::int32_t* sums,
             bool resume, std::byte* spills) const;

private:
    Arithmetic arithmetic_;
    Word stored_;
    Dim panel_;
    PanelWidths widths_;
    std::optional<Factors> factors_;
    ir::Graph decode_;
    std::array<x64::TileKernel, 2> kernels_{};
};

}  // namespace epifuse::cpu
