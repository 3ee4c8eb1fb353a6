#pragma once

#include "core/contraction.hpp"

namespace epifuse::cpu {

/// For the line at `outer`, calls `visit(tap, offset)` for each row of its window that lies inside src.
/// `tap` is the number of the row's first tap, and `offset` the sum of `offset_of(axis, input coordinate)`.
template <class OffsetOf, class Visit>
void for_each_tap_row(const Contraction& p, std::span<const Dim> outer, const OffsetOf& offset_of,
                      const Visit& visit, int axis = 0, Dim tap = 0, Dim offset = 0) {
    if (axis == p.outer_rank()) return visit(tap * p.rows().window.taps, offset);
    const Window& window = p.positions[axis].window;
    const Range inside = window.taps_inside(outer[axis], p.positions[axis].src.size);
    for (Dim t = inside.begin; t < inside.end; ++t)
        for_each_tap_row(p, outer, offset_of, visit, axis + 1, tap * window.taps + t,
                         offset + offset_of(axis, window.input(outer[axis], t)));
}

}  // namespace epifuse::cpu
