#include "cpu/product/packed_layout.hpp"

#include "jit/x64/amx.hpp"

namespace epifuse::cpu {
namespace {

bool has_taps(const Layout& weights, const WeightsAxes& axes) {
    return std::any_of(weights.axes.begin() + axes.first_tap, weights.axes.end(),
                       [](const Axis& axis) { return axis.size > 1; });
}

/// Panels of so few columns would be mostly padding. The dot kernel needs none, and takes floats of any kind.
bool suits_dots(const x64::Target& target, const Layout& weights, const WeightsAxes& axes) {
    return !has_taps(weights, axes) && !is_integer(weights.type) && bits_of(weights.type) >= 16 &&
           weights.axes[axes.n].size <= target.lanes() / 2 &&
           weights.axes[axes.k].size >= Dim{4} * target.lanes();
}

}  // namespace

Dim panel_width(const x64::Target& target, Dim columns) {
    const Dim most = target.avx512 ? 4 : 2;
    const Dim vectors = std::max<Dim>(ceil_div(columns, target.lanes()), 1);
    // A last panel of one or two vectors does few products for each load, which matters when panels are few.
    const bool threes_fit_better =
        most == 4 && vectors % 4 != 0 && (vectors == 5 || (vectors % 3 == 0 && vectors < 16));
    return (threes_fit_better ? 3 : std::min(vectors, most)) * target.lanes();
}

Dim amx_panel_width(Dim columns) {
    return columns > x64::amx_tile_side ? x64::amx_unit_side : x64::amx_tile_side;
}

Dim amx_step_words(Dim words) {
    return words == 0 ? 1 : ceil_div(words, ceil_div(words, x64::amx_tile_side));
}

bool holds_words(const Contraction& p, Word word) {
    return word.depth > 1 && word.field_bits == bits_of(p.weights_type) && !p.k.blocks.empty() &&
           p.k.blocks.front() == Block{word.depth, 1} && p.n.step() == word.depth;
}

Layout packed_layout(const x64::Target& target, const Layout& weights, const WeightsAxes& axes) {
    const int depth = packed_word(target, weights.type, axes.is_depthwise).depth;
    const Dim columns = weights.axes[axes.n].size;
    if (suits_dots(target, weights, axes)) {
        std::vector<int> order = natural_order(weights.rank());
        std::erase(order, axes.k);
        order.push_back(axes.k);
        return dense_layout(weights.dims(), weights.type, order);
    }
    // A word for each tap would be mostly padding. Staging joins the taps, and such weights are small.
    const Dim channels = weights.axes[axes.k].size;
    // Tiles take three channels as they take four.
    if (is_int8(weights.type) && axes.n == 0 && !axes.is_depthwise && has_taps(weights, axes) &&
        channels < (target.amx ? 3 : 4) && channels % depth != 0)
        return layout_in_strips(weights, axes, {});
    // Vector kernels read AMX's panels too, so that few rows and a refused permission need no other packing.
    const bool suits_tiles = target.amx && depth > 1 && !axes.is_depthwise;
    std::vector<AxisBlock> blocks{
        {axes.n, suits_tiles ? amx_panel_width(columns) : panel_width(target, columns)}, {axes.k, depth}};
    // Tiles read these in place, and so need K padded to whole steps.
    if (suits_tiles && !is_nibble(weights.type))
        blocks.insert(blocks.begin(), {axes.k, amx_step_words(ceil_div(weights.axes[axes.k].size, depth))});
    Layout packed = layout_in_strips(weights, axes, blocks);
    packed.packing = {axes.k, axes.n};
    return packed;
}

}  // namespace epifuse::cpu
