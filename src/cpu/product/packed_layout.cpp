#include "cpu/product/packed_layout.hpp"

namespace epifuse::cpu {

Dim panel_width(const x64::Target& target, Dim columns) {
    const Dim most = target.avx512 ? 4 : 2;
    const Dim vectors = std::max<Dim>(ceil_div(columns, target.lanes()), 1);
    // A last panel of one or two vectors does few products for each load, which matters when panels are few.
    const bool threes_fit_better =
        most == 4 && vectors % 4 != 0 && (vectors == 5 || (vectors % 3 == 0 && vectors < 16));
    return (threes_fit_better ? 3 : std::min(vectors, most)) * target.lanes();
}

Layout packed_layout(const x64::Target& target, const Layout& weights, const WeightsAxes& axes) {
    std::vector<int> order;
    for (int axis = 0; axis < axes.first_tap; ++axis)
        if (axis != axes.k && axis != axes.n) order.push_back(axis);
    order.push_back(axes.n);
    for (int axis = axes.first_tap; axis < weights.rank(); ++axis) order.push_back(axis);
    order.push_back(axes.k);

    const int depth = packed_word(target, weights.type, axes.is_depthwise).depth;
    const std::array<AxisBlock, 2> blocks{
        {{axes.n, panel_width(target, weights.axes[axes.n].size)}, {axes.k, depth}}};
    Layout packed = dense_layout(weights.dims(), weights.type, order, blocks);
    packed.packing = {axes.k, axes.n};
    return packed;
}

}  // namespace epifuse::cpu
