// A tile kernel in its two heights: whole tiles, and the rows left over at the end of a line.
#pragma once

#include "jit/x64/module.hpp"

namespace epifuse::cpu {

class TileKernels {
public:
    void add(x64::Module& module, x64::TileSpec spec, Dim rows_in_a_line) {
        tile_rows_ = spec.rows;
        module.add(spec, whole_);
        spec.rows = static_cast<int>(rows_in_a_line % tile_rows_);
        if (spec.rows > 0) module.add(spec, rest_);
    }

    /// Leaves `call` at the row after these.
    void run(x64::TileCall& call, Dim rows) const {
        call.tiles = static_cast<std::uint32_t>(rows) / tile_rows_;
        if (call.tiles > 0) whole_(&call);
        if (call.tiles * tile_rows_ == rows) return;
        call.tiles = 1;
        rest_(&call);
    }

private:
    std::uint32_t tile_rows_ = 1;
    x64::TileKernel whole_ = nullptr;
    x64::TileKernel rest_ = nullptr;
};

}  // namespace epifuse::cpu
