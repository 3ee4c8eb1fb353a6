#pragma once

#include "api/request.hpp"
#include "cpu/product/packed_layout.hpp"

namespace epifuse::detail {

/// Weights with `any` resolved, and whether the kernel can stream them as they are.
struct ResolvedWeights {
    Layout layout;
    std::optional<PackedWeights> packed;

    ResolvedWeights(const Request& request, const Layout& given, const cpu::WeightsAxes& axes)
        : layout(given) {
        if (request.device()) {
            if (given.is_any) layout = gpu::weights_layout(given, axes.k, axes.n, axes.first_tap);
            return;
        }
        if (!given.is_any && !given.packing) return;
        // A depthwise kernel has no K to fill a word of nibbles with.
        if (axes.is_depthwise && is_nibble(given.type)) {
            if (given.is_any) layout = row_major_layout(given.dims(), given.type);
            return;
        }
        const Layout own = cpu::packed_layout(request.target(), given, axes);
        if (given.is_any) layout = own;
        if (layout == own)
            packed = {own.axes[axes.n].block_size(), own.axes[axes.k].padded_size(),
                      own.column_sums_offset()};
    }
};

}  // namespace epifuse::detail
