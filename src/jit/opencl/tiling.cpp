#include "jit/opencl/tiling.hpp"

namespace epifuse::opencl {
namespace {

std::vector<Digit> digits_of(const Space& space, const std::vector<int>& axes) {
    std::vector<Digit> digits;
    digits.reserve(axes.size());
    for (const int axis : axes) digits.push_back({coordinate_of(axis), space.dims[axis]});
    return digits;
}

}  // namespace

Dims Space::sizes_of(const std::vector<int>& axes) const {
    Dims sizes;
    for (const int axis : axes) sizes.push_back(dims[axis]);
    return sizes;
}

Kernel Tiling::begin_kernel() const {
    const Dim row_tiles = ceil_div(space.rows(), tile.group_rows());
    std::vector<Digit> digits = digits_of(space, space.batch_axes);
    digits.push_back({"group", space.groups});
    const bool has_batch = product(space.sizes_of(space.batch_axes)) * space.groups > 1;
    // Without a batch the rows' tiles are outermost, and the text is the same for any count of them over 1.
    const bool has_open_rows = space.rows_vary && !has_batch && tile.form != Form::few_rows;
    digits.push_back({"row_tile", has_open_rows ? std::max<Dim>(row_tiles, 2) : row_tiles});
    digits.push_back({"column_tile", ceil_div(space.stored_columns(), tile.group_columns())});

    Kernel kernel(product(space.sizes_of(space.batch_axes)) * space.groups * row_tiles * digits.back().size,
                  tile.items());
    kernel.uses_sub_groups = tile.form == Form::sub_groups;
    if (space.rows_vary) kernel.rows = space.rows();
    kernel.reach(std::max(space.rows(), space.groups * space.stored_columns()));
    kernel.line("const int item = get_local_id(0);");
    if (kernel.uses_sub_groups)
        kernel.line("const int down = get_sub_group_id(), across = get_sub_group_local_id();");
    else if (tile.counts_downward)
        kernel.line("const int down = item % {0}, across = item / {0};", tile.down);
    else
        kernel.line("const int down = item / {0}, across = item % {0};", tile.across);
    kernel.line("const idx tile = get_group_id(0);");
    kernel.unravel("tile", digits);
    kernel.line("const idx tile_row = row_tile * {}, tile_column = column_tile * {};", tile.group_rows(),
                tile.group_columns());
    kernel.line("const idx first_row = tile_row + down * {};", tile.finished_rows());
    define_column(kernel, fmt::format("tile_column + across * {}", tile.spacing() > 1 ? 1 : tile.width));
    return kernel;
}

void Tiling::define_row(Kernel& kernel, std::string_view value) const {
    if (!value.empty()) kernel.line("const idx row = {};", value);
    kernel.unravel("row", digits_of(space, space.row_axes));
}

void Tiling::define_column(Kernel& kernel, std::string_view value) const {
    kernel.line("const idx column = {}, {} = group * {} + column;", value, coordinate_of(space.column_axis),
                space.columns());
}

std::string Tiling::has_row(std::string_view row) const {
    if (space.rows_vary) return fmt::format("{} < (idx)row_count", row);
    return space.rows() % tile.group_rows() == 0 ? "" : fmt::format("{} < {}", row, space.rows());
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
    return view;
}

}  // namespace epifuse::opencl
