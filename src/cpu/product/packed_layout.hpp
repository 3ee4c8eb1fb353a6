// The layout that `format_tag::any` gives weights.
#pragma once

#include "cpu/product/arithmetic.hpp"

namespace epifuse::cpu {

/// The columns that a tile kernel takes at once, out of `columns`.
Dim panel_width(const x64::Target& target, Dim columns);

/// The same for the AMX kernel.
Dim amx_panel_width(Dim columns);
/// The words along K in each of its steps: as few as give the fewest steps.
Dim amx_step_words(Dim words);

/// Whether weights that are not packed here hold such words, side by side along the columns.
bool holds_words(const Contraction& problem, Word word);

/// It follows from these arguments alone, so weights packed once serve any M, batch, epilogue and thread
/// count.
Layout packed_layout(const x64::Target& target, const Layout& weights, const WeightsAxes& axes);

}  // namespace epifuse::cpu
