// Zeros for the padding that shares no vector with an element, such as the missing images of a blocked batch.
// Kernels never touch those bytes, so each byte of dst is still written once.
#pragma once

#include "cpu/runtime/executable.hpp"
#include "ir/bound_graph.hpp"

namespace epifuse::cpu {

class PaddingFill {
public:
    /// Of all that `epilogue` stores. Kernels write `padding_lanes` of dst's padding along `lane_axis`.
    PaddingFill(Executable& owner, const ir::BoundGraph& epilogue, int lane_axis, Dim padding_lanes);

    /// Fills one of `parts` shares.
    void run(Buffers buffers, int part, int parts) const;

private:
    /// For each axis, in the order of `Tensor::axes`.
    using Box = std::vector<Range>;

    struct Tensor {
        Tensor(Executable& owner, const Operand& output, int lane_axis, Dim padding_lanes);
        void fill(std::byte* data, int part, int parts) const;
        void fill_plane(std::byte* data, Dim plane, Range rows, Range columns) const;

        int buffer;
        DataType type;
        std::vector<Axis> axes;  ///< At least two, the innermost last.
        std::vector<Box> boxes;
    };

    std::vector<Tensor> tensors_;
};

/// How far a kernel's last vector reaches into the padding of an axis.
inline Dim padding_in_last_vector(const Axis& axis, int vector_lanes) {
    return std::min(round_up(axis.size, vector_lanes), axis.padded_size()) - axis.size;
}

}  // namespace epifuse::cpu
