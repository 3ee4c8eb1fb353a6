#include "cpu/views.hpp"

#include <algorithm>

#include "core/views.hpp"

namespace epifuse::cpu {

std::vector<View> views_of(Executable& owner, const ir::BoundGraph& epilogue, const std::vector<int>& order) {
    const Dims dims = std::get<Operand>(epilogue.bindings.front()).layout.dims();
    std::vector<View> views;
    for (const ir::Binding& binding : epilogue.bindings) {
        const auto* operand = std::get_if<Operand>(&binding);
        if (!operand) {
            views.push_back(
                local_view(DataType::s32, contains(epilogue.graph.tensors[views.size()].axes, order.back())));
            continue;
        }
        const bool is_dst = views.empty();
        const Layout whole = is_dst ? operand->layout : broadcast(operand->layout, dims);
        View view{.layout = {.type = whole.type},
                  .buffer = owner.buffer_of(operand->argument),
                  .is_output = is_dst};
        for (const int axis : order)
            view.layout.axes.push_back(axis < 0 ? Axis{} : whole.axes[axis].simplified());
        // The stride of a lone column means nothing, and 1 lets it be stored in place.
        if (is_dst && whole.axes[order.back()].padded_size() == 1) view.layout.axes.back().stride = 1;
        views.push_back(std::move(view));
    }
    return views;
}

bool join_axes(std::vector<View>& views, int axis) {
    const auto join = [&](const View& view) {
        return joined(view.layout.axes[axis], view.layout.axes[axis + 1]);
    };
    if (std::any_of(views.begin(), views.end(), [&](const View& view) { return view.buffer && !join(view); }))
        return false;
    for (View& view : views) {
        if (!view.buffer) continue;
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
