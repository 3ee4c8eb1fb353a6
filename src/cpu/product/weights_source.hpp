// Where a panel lies in the caller's weights.
#pragma once

#include "cpu/tiles/blocking.hpp"

namespace epifuse::cpu {

class WeightsSource {
public:
    WeightsSource(Executable& owner, const Contraction& problem)
        : problem_(problem), buffer_(owner.buffer_of(problem.weights_argument)) {}

    const std::byte* tensor(const PanelBlock& panel) const { return panel.buffers[buffer_]; }
    Dim bytes(Dim elements) const { return elements * bits_of(problem_.weights_type) / 8; }

    /// Counts through the batch axes along which the weights vary.
    Dim matrix_number(const RowBlock& block) const {
        Dim number = 0;
        for (int axis = 0; axis < problem_.outer_rank(); ++axis)
            if (problem_.positions[axis].weights_vary)
                number = number * problem_.positions[axis].size + block.first.at[axis];
        return number;
    }

    /// In elements, without the offsets along K and N.
    Dim matrix_offset(const RowBlock& block, const PanelBlock& panel) const {
        Dim offset = problem_.groups.offset(panel.group);
        for (int axis = 0; axis < problem_.outer_rank(); ++axis)
            if (problem_.positions[axis].weights_vary)
                offset += problem_.positions[axis].weights.offset(block.first.at[axis]);
        return offset;
    }

    /// In elements. Taps are numbered with the last position fastest.
    Dim tap_offset(Dim tap) const {
        Dim offset = 0;
        for (auto position = problem_.positions.rbegin(); tap > 0; ++position) {
            offset += position->weights.offset(tap % position->window.taps);
            tap /= position->window.taps;
        }
        return offset;
    }

    /// Where a panel's block starts, in the matrix at element `offset`.
    const std::byte* corner(const PanelBlock& panel, Dim offset) const {
        return tensor(panel) +
               bytes(offset + problem_.n.offset(panel.columns.begin) + problem_.k.offset(panel.depth.begin));
    }
    /// The same for the first tap of a block's own matrix.
    const std::byte* first(const RowBlock& block, const PanelBlock& panel) const {
        return corner(panel, matrix_offset(block, panel));
    }
    /// Whether a panel's rows are whole bytes apart, all alike, and so are its columns.
    bool is_evenly_spaced(const PanelBlock& panel) const {
        return !is_nibble(problem_.weights_type) && problem_.k.blocks.empty() &&
               problem_.n.run_end(panel.columns.begin, panel.columns.end) == panel.columns.end;
    }

    /// For packed 8-bit weights: a panel's sums over all of K, tap after tap.
    const std::int32_t* packed_sums(const RowBlock& block, const PanelBlock& panel) const {
        const PackedWeights& packed = problem_.packed.value();
        const Dim strip = matrix_offset(block, panel) + problem_.n.offset(panel.columns.begin);
        return reinterpret_cast<const std::int32_t*>(tensor(panel) + packed.sums_offset.value()) +
               strip / packed.padded_k;
    }

private:
    const Contraction& problem_;
    int buffer_;
};

}  // namespace epifuse::cpu
