// The taps and the outputs are the coefficients of two polynomials, and the points are where those are
// evaluated: at 0, at pairs of opposite numbers, and at infinity.
#include "cpu/product/winograd/transforms.hpp"

#include "cpu/product/operand_graphs.hpp"
#include "cpu/product/panel_writer.hpp"
#include "cpu/runtime/lower.hpp"
#include "ir/operators.hpp"

namespace epifuse::cpu {
namespace {

using ir::Value;
using Values = std::vector<Value>;

/// The pairs for tiles of 4 are at plus and minus these. Of the short binary fractions that were tried, these
/// magnify rounding errors least: a quarter as much as 1 and 2 do. Their powers are exact in f32.
constexpr float inner_pair = 0.625f;
constexpr float outer_pair = 1.625f;

Values patch_to_points(const Values& d) {
    if (d.size() == 4) return {d[2] - d[0], d[2] + d[1], d[2] - d[1], d[3] - d[1]};
    const auto at_end = [&](int i) {
        return fma(d[i], inner_pair * inner_pair * outer_pair * outer_pair,
                   fnma(d[i + 2], inner_pair * inner_pair + outer_pair * outer_pair, d[i + 4]));
    };
    Values points{at_end(0)};
    for (const auto& [x, other] : {std::pair(inner_pair, outer_pair), {outer_pair, inner_pair}}) {
        const Value even = fnma(d[2], other * other, d[4]);
        const Value odd = fnma(d[1], other * other, d[3]);
        points.insert(points.end(), {fma(odd, x, even), fnma(odd, x, even)});
    }
    points.push_back(at_end(1));
    return points;
}

Values points_to_tile(const Values& m) {
    const Value even_inner = m[1] + m[2];
    const Value odd_inner = m[1] - m[2];
    if (m.size() == 4) return {m[0] + even_inner, odd_inner + m[3]};
    const Value even_outer = m[3] + m[4];
    const Value odd_outer = m[3] - m[4];
    return {m[0] + even_inner + even_outer, fma(odd_inner, inner_pair, odd_outer * outer_pair),
            fma(even_inner, inner_pair * inner_pair, even_outer * (outer_pair * outer_pair)),
            fma(odd_inner, inner_pair * inner_pair * inner_pair,
                fma(odd_outer, outer_pair * outer_pair * outer_pair, m[5]))};
}

/// The value at each finite point is divided by the product of its distances to the others.
Values taps_to_points(const Values& g, int tile_side) {
    const std::vector<float> finite =
        tile_side == 2 ? std::vector{0.f, 1.f, -1.f}
                       : std::vector{0.f, inner_pair, -inner_pair, outer_pair, -outer_pair};
    Values points;
    for (const float x : finite) {
        double distances = 1;
        for (const float other : finite) distances *= other == x ? 1 : x - other;
        points.push_back((x == 0 ? g[0] : fma(g[1], x, fma(g[2], x * x, g[0]))) *
                         static_cast<float>(1 / distances));
    }
    points.push_back(g[2]);
    return points;
}

template <class Map>
ir::Graph graph_of(const x64::Target& target, Dim inputs, const Map& map) {
    ir::Builder builder(2, staging_axes);
    Values loaded;
    while (std::ssize(loaded) < inputs)
        loaded.push_back(builder.load(builder.declare("input", DataType::f32)));
    for (const Value x : map(loaded)) builder.store(builder.declare("output", DataType::f32), x);
    return lower(builder.finish(), target);
}

}  // namespace

Transform Transform::of_patch(const x64::Target& target, int tile_side, PanelWidths widths) {
    return {graph_of(target, tile_side + patch_margin, patch_to_points), widths};
}

Transform Transform::to_tile(const x64::Target& target, int tile_side, PanelWidths widths) {
    return {graph_of(target, tile_side + patch_margin, points_to_tile), widths};
}

Transform Transform::of_window(const x64::Target& target, int tile_side, PanelWidths widths) {
    const auto both_ways = [&](const Values& g) {
        std::array<Values, 3> columns;
        for (int x = 0; x < 3; ++x) columns[x] = taps_to_points({g[x], g[3 + x], g[6 + x]}, tile_side);
        Values points;
        for (std::size_t y = 0; y < columns[0].size(); ++y)
            for (const Value point : taps_to_points({columns[0][y], columns[1][y], columns[2][y]}, tile_side))
                points.push_back(point);
        return points;
    };
    return {graph_of(target, 9, both_ways), widths};
}

void Transform::add_kernels(x64::Module& module) {
    for (int variant = 0; variant < widths_.variants(); ++variant) {
        const int lanes = widths_.lanes(variant);
        module.add(
            x64::TileGraph{&graph_, staging_rows, staging_lanes, lanes, lanes,
                           std::vector(graph_.tensors.size(), contiguous_lanes(module.target(), lanes, 4))},
            kernels_[variant]);
    }
}

}  // namespace epifuse::cpu
