// Zeros for the padding that shares no vector with an element, such as the missing images of a blocked batch.
// Kernels never touch those bytes, so each byte of dst is still written once.
#pragma once

#include "core/layout.hpp"

namespace epifuse::cpu {

class PaddingFill {
public:
    /// Kernels write `stored` elements along `lane_axis`, and no padding along the others.
    PaddingFill(const Layout& dst, int lane_axis, Dim stored);

    /// Fills one of `parts` shares.
    void run(std::byte* dst, int part, int parts) const;

private:
    /// For each axis, in the order of `axes_`.
    using Box = std::vector<Range>;

    void fill_plane(std::byte* dst, Dim plane, Range rows, Range columns) const;

    std::vector<Axis> axes_;  ///< At least two, the innermost last.
    DataType type_;
    std::vector<Box> boxes_;
};

/// How far a kernel's last vector reaches along an axis of dst: into the padding, but not past it.
inline Dim stored_size(const Axis& axis, int vector_lanes) {
    return std::min(round_up(axis.size, vector_lanes), axis.padded_size());
}

}  // namespace epifuse::cpu
