#include "cpu/tiles/views.hpp"

#include <algorithm>

#include "core/views.hpp"
#include "ir/reduce.hpp"

namespace epifuse::cpu {
namespace {

Layout in_order(const Layout& whole, const std::vector<int>& order) {
    Layout layout{.type = whole.type};
    for (const int axis : order) layout.axes.push_back(axis < 0 ? Axis{} : whole.axes[axis].simplified());
    return layout;
}

}  // namespace

Operand partials_operand(const ir::Reduced& reduced, const std::vector<int>& order) {
    std::vector<int> axes = order;
    std::erase(axes, -1);
    return {"partial results", -reduced.output.argument,
            dense_layout(reduced.output.layout.dims(), ir::partial_type(reduced.kind), axes)};
}

View view_of(Executable& owner, const Operand& operand, const Dims& dst, const std::vector<int>& order) {
    return {in_order(broadcast(operand.layout, dst), order), owner.buffer_of(operand.argument)};
}

std::vector<View> views_of(Executable& owner, const ir::BoundGraph& epilogue, const std::vector<int>& order) {
    const Operand& dst = epilogue.dst();
    const Dims dims = dst.layout.dims();
    std::vector<View> views{{in_order(dst.layout, order), owner.buffer_of(dst.argument)}};

    for (const ir::Binding& binding : std::span(epilogue.bindings).subspan(1)) {
        const ir::Tensor& tensor = epilogue.graph.tensors[views.size()];
        if (const auto* operand = std::get_if<Operand>(&binding))
            views.push_back(view_of(owner, *operand, dims, order));
        else if (const auto* index = std::get_if<ir::Index>(&binding))
            views.push_back({in_order(index->layout, order), View::index});
        else if (const auto* reduced = std::get_if<ir::Reduced>(&binding))
            views.push_back(view_of(owner, partials_operand(*reduced, order), dims, order));
        else if (const auto* gathered = std::get_if<ir::Gathered>(&binding))
            views.emplace_back(view_of(owner, gathered->table, dims, order)).gathered = gathered->along;
        else
            views.push_back(local_view(tensor.type, contains(tensor.axes, order.back())));
    }
    for (View& view : views) view.is_accessed = false;
    for (const ir::Node& node : epilogue.graph.nodes) {
        if (is_load(node.op) || is_write(node.op)) views[node.imm].is_accessed = true;
        if (node.op != ir::Op::store) continue;
        views[node.imm].is_output = true;
        // The stride of a lone column means nothing, and 1 lets it be stored in place.
        if (Axis& lanes = views[node.imm].layout.axes.back(); dims[order.back()] == 1 && !lanes.varies())
            lanes.stride = 1;
    }
    return views;
}

bool join_axes(std::vector<View>& views, int axis) {
    const auto join = [&](const View& view) {
        return joined(view.layout.axes[axis], view.layout.axes[axis + 1]);
    };
    if (std::any_of(views.begin(), views.end(),
                    [&](const View& view) { return !view.is_local() && !join(view); }))
        return false;
    for (View& view : views) {
        if (view.is_local()) continue;
        view.layout.axes[axis] = join(view).value();
        view.layout.axes.erase(view.layout.axes.begin() + axis + 1);
    }
    return true;
}

std::string explain_staging(const TileOperands& operands, const ir::Graph& graph) {
    std::string text;
    for (int tensor = 0; tensor < std::ssize(graph.tensors); ++tensor)
        if (operands.is_staged(tensor)) text += "  staged tile by tile: " + graph.tensors[tensor].name + "\n";
    return text;
}

}  // namespace epifuse::cpu
