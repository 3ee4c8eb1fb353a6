// The layout that `format_tag::any` gives weights.
#pragma once

#include "cpu/product/arithmetic.hpp"

namespace epifuse::cpu {

/// The columns that a tile kernel takes at once, out of `columns`.
Dim panel_width(const x64::Target& target, Dim columns);

/// Which axes of the weights are what. The others are batch axes or groups.
struct WeightsAxes {
    int k;
    int n;
    int first_tap;  ///< The axes from here on are spatial.
    bool is_depthwise = false;
};

/// It follows from these arguments alone, so weights packed once serve any M, batch, epilogue and thread
/// count.
Layout packed_layout(const x64::Target& target, const Layout& weights, const WeightsAxes& axes);

}  // namespace epifuse::cpu
