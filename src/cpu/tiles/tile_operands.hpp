// Gives a kernel each tensor of its graph: in place where rows are evenly spaced and each vector is
// contiguous or uniform, and otherwise through a dense tile in scratch memory.
#pragma once

#include "core/layout.hpp"
#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

/// An axis cut into cells, and each cell into pieces of `step`, of which the last may be short.
struct Cuts {
    Dim cell = 1;
    Dim step = 1;
    Dim stride = 0;  ///< Between pieces.

    Dim piece_of(Dim index) const { return index / cell * ceil_div(cell, step) + index % cell / step; }
    Dim offset(Dim index) const { return stride == 0 ? 0 : piece_of(index) * stride; }
};

/// A tensor as tiles see it: the outer axes, then rows, then lanes.
struct View {
    /// Whoever calls the kernel sets the cursor: to contiguous lanes or, if the last stride is 0, to one
    /// value.
    static constexpr int local = -1;
    /// There is no memory: the offsets are the values.
    static constexpr int index = -2;

    Layout layout;
    int buffer = local;
    bool is_output = false;
    /// For partial results, which have a place for each tile along the axes that they reduce.
    Cuts row_pieces{};
    Cuts lane_pieces{};
    /// For a table: one more axis, whose coordinates are the elements of the next view.
    std::optional<Axis> gathered{};
    bool is_accessed = true;  ///< By the kernel.

    bool is_local() const { return buffer == local; }
    const Axis& rows() const { return layout.axes[layout.axes.size() - 2]; }
    const Axis& lanes() const { return layout.axes.back(); }
};

View local_view(DataType type, bool varies_by_lane = true);

struct Tile {
    std::span<const Dim> outer;
    Range rows;
    Range columns;
    Dim stored_columns;  ///< With the padding of dst that the kernel writes.
    /// Where the next tile starts, relative to this one, for prefetching.
    Dim rows_to_next = 0;
    Dim columns_to_next = 0;
};

struct TileDistance {
    Dim lines = 0;
    Dim rows = 0;
    Dim tiles_across = 0;
};

/// The elements of a staged tile that leaves room in the level-1 cache.
inline constexpr Dim level1_tile = 48 * 64;

class TileOperands {
public:
    /// Tiles are at most `width` wide, and start at multiples of `alignment`.
    TileOperands(Executable& owner, std::vector<View> views, Dim width, Dim alignment,
                 Dim staged_elements = level1_tile);

    /// The most rows in a tile, if anything is staged.
    Dim staged_rows() const { return staged_rows_; }

    bool is_staged(int tensor) const { return entries_[tensor].staging.has_value(); }
    /// Whether a kernel reads or writes whole vectors in the caller's memory.
    bool has_lanes_in_place(int tensor) const {
        return entries_[tensor].view.buffer >= 0 && !is_staged(tensor) && entries_[tensor].varies_by_lane;
    }
    bool has_staged() const { return has_staged_; }
    /// A kernel may prefetch a later tile, of the tensors that it reads or writes in place.
    std::vector<x64::LaneMap> lane_maps(const TileDistance& prefetched = {}) const;

    /// For each tensor, the bytes from a tile to the one `columns` further right. Nothing unless that is all
    /// that differs between any two such tiles.
    std::optional<Dims> steps_across(Dim columns) const;

    /// Whether in each tensor a line of that many rows ends where the next one starts.
    bool has_adjacent_lines(Dim rows) const;

    x64::Cursor* cursors(const Workspace& workspace) const { return cursors_.in(workspace.scratch); }
    /// Sets the cursors and stages the inputs.
    void open(Buffers buffers, const Tile& tile, const Workspace& workspace) const;
    /// Moves staged outputs to their places.
    void close(Buffers buffers, const Tile& tile, const Workspace& workspace) const;

private:
    struct Entry {
        View view;
        int bytes;
        bool varies_by_row;
        bool varies_by_lane;
        std::optional<ScratchArea<>> staging{};
    };

    bool is_direct(const Entry& entry, Dim alignment) const;

    int vector_lanes_;
    Dim width_;
    Dim staged_rows_;
    std::vector<Entry> entries_;
    bool has_staged_ = false;
    ScratchArea<x64::Cursor> cursors_;
};

}  // namespace epifuse::cpu
