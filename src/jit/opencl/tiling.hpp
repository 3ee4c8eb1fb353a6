// How dst is shared among work-groups and their items. A kernel sees it as a batch of matrices.
#pragma once

#include <memory>

#include "core/experts.hpp"
#include "jit/opencl/access.hpp"
#include "jit/opencl/target.hpp"

namespace epifuse::opencl {

/// The variable that holds the coordinate along an axis of dst.
inline std::string coordinate_of(int axis) { return fmt::format("x{}", axis); }
/// The one that holds the work-group's phase along it.
inline std::string phase_of(int axis) { return fmt::format("phase{}", axis); }

struct Space {
    Dims dims;  ///< dst's.
    int column_axis;
    std::vector<int> row_axes{};  ///< Outermost first.
    std::vector<int> batch_axes{};
    /// A convolution's groups split the column axis, and each is a matrix of its own.
    Dim groups = 1;
    /// Those of dst's padding that the kernel writes after the last column.
    Dim padding_columns = 0;
    /// The count of rows is an argument, so that one kernel serves many.
    bool rows_vary = false;
    /// By axis. Rows that are so far apart form a *phase*, and each phase is a matrix of its own.
    std::map<int, Dim> phase_steps{};
    /// Unless null, the rows come in groups whose sizes only the device knows, and no tile spans two.
    std::shared_ptr<const Experts> experts{};

    Dim columns() const { return dims[column_axis] / groups; }
    Dim stored_columns() const { return columns() + padding_columns; }
    Dim rows() const { return product(sizes_of(row_axes)); }
    /// Those that share their weights, on average.
    Dim typical_rows() const { return experts ? ceil_div(rows(), experts->count) : rows(); }
    bool has_fixed_rows() const { return !rows_vary && !experts; }
    /// Within a phase, which may then have one too many.
    Dims sizes_of(const std::vector<int>& axes) const;
    std::vector<Digit> phases() const;
};

enum class Form {
    elementwise,  ///< There are no sums.
    direct,       ///< Each item loads its own terms.
    few_rows,     ///< The same, and the items of a column share K.
    staged,       ///< The group shares its terms through local memory.
    sub_groups,   ///< A sub-group shares src through its registers.
    matrix,       ///< A sub-group multiplies on Intel's matrix engines. Its items are above each other.
};

/// A work-group has `down` by `across` items, and each holds `rows` vectors of `width` columns.
struct Tile {
    Form form;
    int rows = 1;
    int width = 1;
    int down = 1;
    int across = 1;
    int depth = 1;  ///< The terms of each sum that a step of the K loop takes.
    /// Items with neighbouring numbers are above each other, not side by side.
    bool counts_downward = false;
    int sub_group = 0;  ///< Its size, if the form has one.
    /// On the matrix engines: sub-groups above each other prepare the weights of one step each, and hand them
    /// round through local memory.
    bool shares_weights = false;

    int items() const { return down * across; }
    int spacing() const { return form == Form::sub_groups ? sub_group_size : 1; }
    /// Those that an item takes through the epilogue.
    int finished_rows() const {
        return form == Form::few_rows ? static_cast<int>(ceil_div(rows, down)) : rows;
    }
    int group_rows() const { return finished_rows() * down; }
    int group_columns() const { return width * across; }
};

struct Tiling {
    Space space;
    Tile tile;

    /// A kernel that has defined its item's place: `item`, `down`, `across`, `group`, `tile_row`,
    /// `tile_column`, `first_row`, and the coordinates of its batch and first column. Where they apply, it
    /// also has its phases, its `expert`, and its number in the sub-group as `member`.
    Kernel begin_kernel() const;
    /// These define `row` or `column`, and the coordinates in dst that follow from it.
    void define_row(Kernel& kernel, std::string_view value) const;
    void define_column(Kernel& kernel, std::string_view value) const;

    std::string row_end() const;
    /// The condition that the work-group has any row; empty if all do.
    std::string has_rows() const { return space.experts ? has_row("tile_row") : ""; }
    /// The condition that a row of some tile exists; empty if all do.
    std::string has_row(std::string_view row) const;
    /// The condition that the `row` in scope is not its phase's one too many.
    std::string has_output() const;
    /// An item's vector, along a matrix with so many columns.
    Lanes column_lanes(Dim columns) const;
};

/// An operand that broadcasts to dst, or an output.
View view_of(Storage storage, const Layout& layout, const Space& space);

}  // namespace epifuse::opencl
