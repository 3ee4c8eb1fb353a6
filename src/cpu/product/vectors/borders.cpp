#include "cpu/product/vectors/borders.hpp"

#include <algorithm>
#include <utility>

namespace epifuse::cpu {
namespace {

constexpr std::size_t most_borders = 8;

/// The runs that reach outside, in pixels. It stops looking once there are too many.
std::vector<x64::Border> find_borders(const Position& rows, Range tiles, Dim height, Dim taps_in_a_run,
                                      Dim& runs_found) {
    const Window& window = rows.window;
    const Dim span = (height - 1) * window.stride + (taps_in_a_run - 1) * window.spacing + 1;
    std::vector<x64::Border> borders;
    const auto add_borders_of = [&](Dim row) {
        const Dim before = runs_found;
        for (Dim tap = 0; tap < window.taps; tap += taps_in_a_run) {
            const Dim pixel = window.input(row, tap);
            if (pixel >= 0 && pixel + span <= rows.src.size) continue;
            ++runs_found;
            if (std::none_of(borders.begin(), borders.end(),
                             [&](const x64::Border& b) { return b.pixel == pixel; }))
                borders.push_back({pixel, {std::max<Dim>(-pixel, 0), std::min(rows.src.size - pixel, span)}});
        }
        return runs_found > before && borders.size() <= most_borders;
    };
    while (!tiles.empty() && add_borders_of(std::exchange(tiles.begin, tiles.begin + height))) continue;
    while (!tiles.empty() && add_borders_of(tiles.end -= height)) continue;
    return borders;
}

/// The rows of a line that go to tiles of that height.
Range rows_in_tiles(const Position& rows, Dim tile_rows, Dim height) {
    const Dim whole = round_down(rows.size, tile_rows);
    return height == tile_rows ? Range{0, whole} : Range{whole, rows.size};
}

}  // namespace

bool has_few_borders(const Position& rows, Dim tile_rows, Dim taps_in_a_run) {
    const Range read = rows.window.inputs({0, rows.size});
    if (rows.window.taps / taps_in_a_run > 16 || read.begin < INT32_MIN || read.end > INT32_MAX) return false;
    Dim runs = 0;
    const auto are_few = [&](Dim height) {
        return find_borders(rows, rows_in_tiles(rows, tile_rows, height), height, taps_in_a_run, runs)
                   .size() <= most_borders;
    };
    return are_few(tile_rows) && are_few(rows.size % tile_rows);
}

void set_borders(x64::TileSpec& spec, const Position& rows, Dim tile_rows, Dim taps_in_a_run) {
    const Range tiles = rows_in_tiles(rows, tile_rows, spec.rows);
    Dim runs = 0;
    spec.borders = find_borders(rows, tiles, spec.rows, taps_in_a_run, runs);
    spec.has_inner_runs = runs < tiles.size() / spec.rows * (rows.window.taps / taps_in_a_run);
    spec.row_pixels = rows.window.stride;
    const Dim pixel_bytes = spec.src_row_stride / rows.window.stride;
    for (x64::Border& border : spec.borders)
        border.inside = {border.inside.begin * pixel_bytes, border.inside.end * pixel_bytes};
}

}  // namespace epifuse::cpu
