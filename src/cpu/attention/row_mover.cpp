#include "cpu/attention/row_mover.hpp"

#include "cpu/product/operand_graphs.hpp"
#include "cpu/runtime/lower.hpp"

namespace epifuse::cpu {
namespace {

View rows_of(Executable& owner, int argument, const Layout& tensor, const std::vector<int>& order,
             bool is_output) {
    View view{{.type = tensor.type}, owner.buffer_of(argument), is_output};
    for (const int axis : order) view.layout.axes.push_back(tensor.axes[axis]);
    // The stride of a lone column means nothing, and 1 keeps it in place.
    if (view.lanes().size == 1) view.layout.axes.back().stride = 1;
    return view;
}

ir::Graph conversion(const x64::Target& target, DataType to, DataType from, fp8_overflow overflow) {
    ir::Builder b(2, staging_axes);
    const int stored = b.declare({"to", to, 2, staging_axes, overflow == fp8_overflow::saturate});
    b.store(stored, b.load(b.declare("from", from), to == from ? ir::Op::load_bits : ir::Op::load));
    return lower(b.finish(), target);
}

}  // namespace

RowMover::RowMover(Executable& owner, const View& to, const View& from, Dim columns, fp8_overflow overflow)
    : columns_(columns),
      map_(owner, conversion(owner.target(), to.layout.type, from.layout.type, overflow), {to, from},
           {staging_rows, staging_lanes, {{columns, columns}}, TileMap::piece_width}) {}

RowMover RowMover::reading(Executable& owner, int argument, const Layout& tensor,
                           const std::vector<int>& order, DataType staged) {
    return {owner, local_view(staged), rows_of(owner, argument, tensor, order, false),
            tensor.axes.back().size, fp8_overflow::saturate};
}

RowMover RowMover::writing(Executable& owner, int argument, const Layout& tensor,
                           const std::vector<int>& order, fp8_overflow overflow) {
    return {owner, rows_of(owner, argument, tensor, order, true), local_view(DataType::f32),
            tensor.axes.back().size, overflow};
}

}  // namespace epifuse::cpu
