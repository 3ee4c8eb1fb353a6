// Takes a contraction's sums through the epilogue to memory. It owns the operands, dst's padding, reductions
// and dynamic scales. A product runs its graph: unrolled on registers, in a loop, or between AMX steps.
#pragma once

#include "cpu/finish/block_scaler.hpp"
#include "cpu/finish/reductions.hpp"
#include "cpu/finish/tile_skipper.hpp"
#include "cpu/tiles/canonical.hpp"

namespace epifuse::cpu {

EpilogueNeeds needs_of(const CanonicalContraction& canonical, Dim scale_block);

class Finisher {
public:
    /// Both `canonical` and `blocking` outlive it.
    Finisher(Executable& owner, CanonicalContraction& canonical, const Blocking& blocking, Layout dst);

    void add_kernels(x64::Module& module);
    std::string explain_graphs() const;
    std::string explain_skipping() const;
    std::string explain_staging() const;

    /// @name For a product as it is planned.
    /// @{
    const ir::Graph& graph() const { return epilogue_.graph(); }
    /// The graph over a panel of that width, with its accumulators in memory. It may prefetch a later tile.
    x64::TileGraph tile_graph(int variant, const TileDistance& prefetched = {}) const;
    /// The same for AMX, whose loads leave a store that misses level 1 waiting for long.
    x64::TileGraph tile_graph_between_steps(int variant) const;
    const PanelWidths& widths() const { return widths_; }
    bool needs(ir::Provided what) const { return provided_[static_cast<int>(what)].has_value(); }
    bool needs_anything() const;
    bool reduces() const { return !partials_.empty(); }
    bool has_staged() const { return operands_.has_staged(); }
    /// Of a piece that stays in the level-1 cache. If a tensor is staged, no piece may have more.
    Dim rows_in_level1() const { return operands_.staged_rows(); }
    /// Whether a kernel may run on into the next piece of a line, without `close` and `open` between them.
    bool joins_pieces() const { return !operands_.has_staged() && !reduces() && !block_scaler_; }
    /// Whether it may even run on from the end of a line into the next.
    bool joins_lines() const;
    /// What takes each cursor to the next panel of its group, if `close` and `open` would do no more than
    /// that. It is 0 for what the product provides.
    std::optional<Dims> steps_to_next_panel() const;
    /// @}

    /// @name For each piece: `open`, give it the sums, run the graph over `cursors`, and `close`.
    /// @{
    void open(const Piece& piece, const Workspace& workspace) const;
    x64::Cursor* cursors(const Workspace& workspace) const { return operands_.cursors(workspace); }
    x64::Cursor& accumulators(const Workspace& workspace) const {
        return cursors(workspace)[graph().tensors.size()];
    }
    /// Only for what it `needs`.
    x64::Cursor& provided(ir::Provided what, const Workspace& workspace) const {
        return cursors(workspace)[provided_[static_cast<int>(what)].value()];
    }
    void close(const Piece& piece, const Workspace& workspace) const;
    /// @}

    /// A line's rows, less the whole granules at either end whose outputs provably need no sums.
    Range rows_with_sums(const Piece& line, const Workspace& workspace) const;
    /// Writes the rows of the line that lie outside `with_sums`.
    void finish_without_sums(const Piece& line, Range with_sums, const Workspace& workspace) const;

    /// Each thread's share of the padding that no kernel writes.
    void fill_padding(Buffers buffers, int part, int parts) const { padding_.run(buffers, part, parts); }
    /// After all pieces, with no more threads than those had.
    void finish_reductions(Buffers buffers, int threads) const { reductions_.finish(buffers, threads); }

private:
    /// The padding that the epilogue's kernel writes: none if dst is the block scaler's.
    Dim epilogue_padding() const { return has_block_scaling_ ? 0 : padding_lanes_; }
    Tile tile_of(const Piece& piece, const Line& line) const;

    const Contraction& problem_;
    const Blocking& blocking_;
    Layout dst_;
    AxisSet lane_axes_;
    PanelWidths widths_;
    bool has_block_scaling_;
    Dim padding_lanes_;  ///< Of dst's padding, in the last vector of a row.
    LoweredEpilogue epilogue_;
    std::array<std::optional<int>, ir::kinds_of_provided> provided_{};
    std::vector<Partials> partials_;
    TileOperands operands_;
    PaddingFill padding_;
    Reductions reductions_;
    std::optional<TileSkipper> skipper_;
    std::optional<BlockScaler> block_scaler_;
};

}  // namespace epifuse::cpu
