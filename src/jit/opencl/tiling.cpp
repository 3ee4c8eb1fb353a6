#include "jit/opencl/tiling.hpp"

#include <numeric>

namespace epifuse::opencl {
namespace {

std::vector<Digit> digits_of(const Space& space, const std::vector<int>& axes) {
    const Dims sizes = space.sizes_of(axes);
    std::vector<Digit> digits;
    digits.reserve(axes.size());
    for (const int axis : axes)
        digits.push_back({coordinate_of(axis) + (space.phase_steps.contains(axis) ? "_in_phase" : ""),
                          sizes[digits.size()]});
    return digits;
}

Dim count_of(std::span<const Digit> digits) {
    return std::accumulate(digits.begin(), digits.end(), Dim{1},
                           [](Dim all, const Digit& digit) { return all * digit.size; });
}

void define_item(Kernel& kernel, const Tile& tile) {
    if (tile.form == Form::matrix)
        kernel.line("const int member = get_sub_group_local_id(), item = get_sub_group_id() * {} + member;",
                    tile.sub_group);
    else
        kernel.line("const int item = get_local_id(0);");
    if (tile.form == Form::sub_groups)
        kernel.line("const int down = get_sub_group_id(), across = get_sub_group_local_id();");
    else if (tile.form == Form::matrix)
        // Written so that the compiler sees that a sub-group has one column.
        kernel.line("const int down = item % {}, across = get_sub_group_id() / {};", tile.down,
                    tile.down / tile.sub_group);
    else if (tile.counts_downward)
        kernel.line("const int down = item % {0}, across = item / {0};", tile.down);
    else
        kernel.line("const int down = item / {0}, across = item % {0};", tile.across);
}

/// Defines `expert`, `tile_row` and `row_end` by counting the groups' tiles. There are enough work-groups for
/// any sizes. The others get no rows, and stay, since PoCL can hang on a return before a barrier. Offsets
/// that fall or pass the last row are taken as if they did not.
void find_expert(Kernel& kernel, const Space& space, int height) {
    const std::string ends = kernel.pointer({group_ends_key, "the groups' offsets"}, DataType::s32, false);
    kernel.line("idx expert = 0, tile_row = 0, row_end = 0;");
    kernel.open("for (idx tiles_before = row_tile; expert < {}; ++expert)", space.experts->count);
    kernel.line("const idx begin = row_end;");
    kernel.line("row_end = clamp((idx)(int){}[expert], begin, (idx){});", ends, space.rows());
    kernel.line("tile_row = begin + tiles_before * {};", height);
    kernel.line("if (tile_row < row_end) break;");
    kernel.line("tiles_before -= (row_end - begin + {}) / {};", height - 1, height);
    kernel.close();
    kernel.line("expert = min(expert, (idx){});", space.experts->count - 1);
    kernel.line("row_end = min(row_end, tile_row + {});", height);
}

}  // namespace

Dims Space::sizes_of(const std::vector<int>& axes) const {
    Dims sizes;
    for (const int axis : axes)
        sizes.push_back(ceil_div(dims[axis], phase_steps.contains(axis) ? phase_steps.at(axis) : 1));
    return sizes;
}

std::vector<Digit> Space::phases() const {
    std::vector<Digit> digits;
    digits.reserve(phase_steps.size());
    for (const auto& [axis, step] : phase_steps)
        digits.push_back({phase_of(axis), std::min(step, dims[axis])});
    return digits;
}

Kernel Tiling::begin_kernel() const {
    const int height = tile.form == Form::few_rows ? tile.rows : tile.group_rows();
    // Each expert may end in a tile that is not whole.
    const Dim row_tiles = space.experts ? std::min(space.rows(), space.rows() / height + space.experts->count)
                                        : ceil_div(space.rows(), height);
    std::vector<Digit> digits = digits_of(space, space.batch_axes);
    digits.push_back({"group", space.groups});
    for (Digit& phase : space.phases()) digits.push_back(std::move(phase));
    const Dim matrices = count_of(digits);
    // Without a batch the rows' tiles are outermost, and the text is the same for any count of them over 1.
    const bool has_open_rows = space.rows_vary && matrices == 1 && tile.form != Form::few_rows;
    digits.push_back({"row_tile", has_open_rows ? std::max<Dim>(row_tiles, 2) : row_tiles});
    digits.push_back({"column_tile", ceil_div(space.stored_columns(), tile.group_columns())});

    Kernel kernel(matrices * row_tiles * digits.back().size, tile.items());
    kernel.sub_group = tile.sub_group;
    if (space.rows_vary) kernel.rows = space.rows();
    kernel.reach(std::max(row_tiles * height, space.groups * space.stored_columns()));
    define_item(kernel, tile);
    kernel.line("const idx tile = get_group_id(0);");
    kernel.unravel("tile", digits);
    if (space.experts)
        find_expert(kernel, space, height);
    else
        kernel.line("const idx tile_row = row_tile * {};", height);
    kernel.line("const idx tile_column = column_tile * {};", tile.group_columns());
    kernel.line("const idx first_row = tile_row + down * {};", tile.finished_rows());
    define_column(kernel, fmt::format("tile_column + across * {}", tile.spacing() > 1 ? 1 : tile.width));
    return kernel;
}

void Tiling::define_row(Kernel& kernel, std::string_view value) const {
    if (!value.empty()) kernel.line("const idx row = {};", value);
    kernel.unravel("row", digits_of(space, space.row_axes));
    for (const auto& [axis, step] : space.phase_steps) {
        kernel.reach(space.dims[axis] + step);
        kernel.line("const idx {0} = {1} + {0}_in_phase * {2};", coordinate_of(axis), phase_of(axis), step);
    }
}

void Tiling::define_column(Kernel& kernel, std::string_view value) const {
    kernel.line("const idx column = {}, {} = group * {} + column;", value, coordinate_of(space.column_axis),
                space.columns());
}

std::string Tiling::row_end() const {
    return space.experts ? "row_end" : space.rows_vary ? "(idx)row_count" : std::to_string(space.rows());
}

std::string Tiling::has_row(std::string_view row) const {
    if (space.has_fixed_rows() && space.rows() % tile.group_rows() == 0) return {};
    return fmt::format("{} < {}", row, row_end());
}

std::string Tiling::has_output() const {
    std::string all;
    for (const auto& [axis, step] : space.phase_steps)
        if (const Dim size = space.dims[axis]; size > step && size % step != 0)
            all = all_of({all, fmt::format("{} < {}", coordinate_of(axis), size)});
    return all;
}

Lanes Tiling::column_lanes(Dim columns) const {
    Lanes lanes{tile.width, tile.spacing(), {"column", coordinate_of(space.column_axis)}};
    lanes.are_aligned = space.groups == 1 || columns % lanes.span() == 0;
    lanes.limit("column", columns, round_up(space.stored_columns(), tile.group_columns()));
    return lanes;
}

View view_of(Storage storage, const Layout& layout, const Space& space) {
    View view{std::move(storage), layout.type};
    int axis = static_cast<int>(space.dims.size()) - layout.rank();
    for (const Axis& own : layout.axes) {
        // An axis of size 1 that stretches may have blocks all the same.
        if (own.size == space.dims[axis]) view.along(coordinate_of(axis), own);
        ++axis;
    }
    if (space.experts)
        for (const auto& [key, experts] : space.experts->axes)
            if (view.storage.key == key || view.storage.key == second_key(key)) view.along("expert", experts);
    return view;
}

}  // namespace epifuse::opencl
