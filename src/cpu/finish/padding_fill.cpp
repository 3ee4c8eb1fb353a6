#include "cpu/finish/padding_fill.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/tiles/move.hpp"
#include "cpu/tiles/nibbles.hpp"

namespace epifuse::cpu {

PaddingFill::PaddingFill(Executable& owner, const ir::BoundGraph& epilogue, int lane_axis,
                         Dim padding_lanes) {
    if (epilogue.dst().layout.is_padded())
        tensors_.emplace_back(owner, epilogue.dst(), lane_axis, padding_lanes);
    for (const Operand& output : epilogue.extra_outputs)
        if (output.layout.is_padded()) tensors_.emplace_back(owner, output, lane_axis, 0);
}

void PaddingFill::run(Buffers buffers, int part, int parts) const {
    for (const Tensor& tensor : tensors_) tensor.fill(buffers[tensor.buffer], part, parts);
}

PaddingFill::Tensor::Tensor(Executable& owner, const Operand& output, int lane_axis, Dim padding_lanes)
    : buffer(owner.buffer_of(output.argument)), type(output.layout.type) {
    const Layout& dst = output.layout;
    Dims written{1};
    axes = {Axis{}};
    for (const int axis : axes_by_step(dst)) {
        if (dst.axes[axis].padded_size() == 1) continue;
        axes.push_back(dst.axes[axis]);
        written.push_back(dst.axes[axis].size + (axis == lane_axis ? padding_lanes : 0));
    }
    boxes = boxes_beyond(axes, written);
}

void PaddingFill::Tensor::fill(std::byte* data, int part, int parts) const {
    for (const Box& box : boxes) {
        const int row_axis = static_cast<int>(box.size()) - 2;
        Dim planes = 1;
        for (int axis = 0; axis < row_axis; ++axis) planes *= box[axis].size();
        const Range mine = share(planes, parts, part);
        for (Dim plane = mine.begin; plane < mine.end; ++plane) {
            Dim offset = 0;
            Dim rest = plane;
            for (int axis = row_axis - 1; axis >= 0; --axis) {
                offset += axes[axis].offset(box[axis].begin + rest % box[axis].size());
                rest /= box[axis].size();
            }
            fill_plane(data, offset, box[row_axis], box.back());
        }
    }
}

void PaddingFill::Tensor::fill_plane(std::byte* data, Dim plane, Range rows, Range columns) const {
    // Only dense layouts have padding, so a run along the innermost axis is contiguous.
    const Axis& row_axis = axes[axes.size() - 2];
    const Axis& column_axis = axes.back();
    for (Dim column = columns.begin, width = 0; column < columns.end; column += width) {
        width = column_axis.run_end(column, columns.end) - column;

        for (Dim row = rows.begin, count = 0; row < rows.end; row += count) {
            static constexpr std::array<std::byte, 256> zeros{};
            const bool is_dense = row_axis.step() == width;
            const bool is_short = !is_nibble(type) && bytes_of(type, width) <= std::ssize(zeros);
            count = is_dense || is_short ? row_axis.run_end(row, rows.end) - row : 1;
            const Dim first = plane + column_axis.offset(column) + row_axis.offset(row);
            if (is_nibble(type))
                clear_nibbles(data, {first, first + count * width});
            else if (is_short && !is_dense)
                copy_rows(x64::MoveSpec::Kind::copy,
                          {zeros.data(), data + bytes_of(type, first), count, bytes_of(type, width), 0, 1,
                           bytes_of(type, row_axis.step()), 1});
            else
                std::memset(data + bytes_of(type, first), 0, bytes_of(type, count * width));
        }
    }
}

}  // namespace epifuse::cpu
