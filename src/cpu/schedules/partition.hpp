// Which thread computes which tiles. Any partition gives the same bits, since each sum has one owner.
#pragma once

#include <string>

#include "cpu/product/product.hpp"

namespace epifuse::cpu {

/// Runs of the same length, such as the lines of an image, each cut into pieces of which the last may be
/// short.
struct Pieces {
    Dim runs;
    Dim length;
    Dim piece;

    Dim count() const { return runs * ceil_div(length, piece); }
    Dim elements(Range pieces) const;
};

struct Workload {
    Pieces rows;
    Pieces columns;
    Dim panels_in_a_piece = 1;
    Dim panels = columns.count();
    /// In cycles: a tile, and bringing a piece's src or weights into a thread's cache.
    double tile_cost = 1;
    double rows_cost = 0;
    double columns_cost = 0;

    Range panels_of(Range pieces) const {
        return {pieces.begin * panels_in_a_piece, std::min(pieces.end * panels_in_a_piece, panels)};
    }
    double cycles() const { return real(rows.count()) * real(columns.count()) * tile_cost; }
};

Workload workload_of(const Contraction& problem, const Blocking& blocking, const ProductCosts& costs);

/// Threads form a grid over granules of rows and panels of columns. It follows from the arguments alone.
class Partition {
public:
    Partition(const Workload& workload, int available_threads);

    Dim rows_in_a_line() const { return workload_.rows.length; }
    int parts() const { return row_parts_ * column_parts_; }
    Range granules(int part) const { return share(workload_.rows.count(), row_parts_, part / column_parts_); }
    Range column_pieces(int part) const {
        return share(workload_.columns.count(), column_parts_, part % column_parts_);
    }
    Range panels(int part) const { return workload_.panels_of(column_pieces(part)); }
    /// The outputs of the busiest thread over the mean.
    double imbalance() const;
    std::string explain() const;

private:
    const Workload& workload_;
    int row_parts_ = 1;
    int column_parts_ = 1;
};

}  // namespace epifuse::cpu
