// One stage of a program that reads across its rows, as the schedules of such programs run it.
#pragma once

#include <list>

#include "core/row_stages.hpp"
#include "cpu/finish/reductions.hpp"

namespace epifuse::cpu {

/// The graphs of all passes, and for each its tensors.
struct PassViews {
    PassViews(Executable& owner, const RowStages& stages, const std::vector<int>& order);

    /// Makes `axis` and the next into one in all views, or in none if some do not allow it.
    bool join(int axis);
    Dims sizes() const { return views.back().front().layout.dims(); }

    std::vector<ir::BoundGraph> graphs;
    std::vector<std::vector<View>> views;
};

struct RowPass {
    RowPass(Executable& owner, const ir::BoundGraph& graph, std::vector<Partials> placed,
            std::vector<View> views, const TileMap::Shape& shape);

    /// Combines the partial results of each of those rows into its first.
    void fold(Buffers buffers, Range rows) const;

    std::vector<Partials> partials;
    std::vector<int> partials_buffers;
    LoweredEpilogue epilogue;
    TileMap map;
};

/// Each pass, under a heading that ends with `walk`.
std::string explain_passes(const std::list<RowPass>& passes, const Layout& dst, std::string_view walk);

int threads_for_passes(const std::list<RowPass>& passes, double vectors);

}  // namespace epifuse::cpu
