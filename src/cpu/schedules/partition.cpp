#include "cpu/schedules/partition.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cpu/runtime/parallel.hpp"

namespace epifuse::cpu {

Dim Pieces::elements(Range pieces) const {
    const Dim in_a_run = ceil_div(length, piece);
    const auto before = [&](Dim index) { return index / in_a_run * length + index % in_a_run * piece; };
    return before(pieces.end) - before(pieces.begin);
}

Workload workload_of(const Contraction& p, const Blocking& b, const ProductCosts& costs) {
    constexpr double cycles_per_byte = 1. / 16;
    constexpr double shared_bytes_of_a_row = 256;
    const Dim lines = p.line_count();
    const Dim width = b.panel * b.panels_together;
    // Panels that go together count on from group to group.
    const Dim panels = ceil_div(p.n.size, b.panel) * p.groups.size;
    const Pieces columns =
        width == b.panel ? Pieces{p.groups.size, p.n.size, width} : Pieces{1, panels * b.panel, width};
    Workload workload{{lines, p.rows().size, b.granule_rows}, columns, b.panels_together, panels};

    const double rows = real(std::min(b.granule_rows, p.rows().size));
    const double products = real(b.panels_together * p.weight_sets);
    const double granules = real(lines) * real(ceil_div(nominal_rows(p), b.granule_rows));
    workload.tile_cost = costs.cycles / granules / real(panels) * real(b.panels_together);

    // Threads that share rows each read the same src, unless their channels differ. Even then they share
    // pages and prefetched lines, as they do in dst.
    const double channels = p.is_depthwise || p.groups.size > 1 ? 0 : real(p.k.size);
    const double src_bytes =
        channels * real(p.rows().window.stride) * real(p.lines().window.stride) * bytes_of(p.src_type);
    workload.rows_cost =
        rows * (src_bytes * (costs.copies_src ? 2 : 1) + shared_bytes_of_a_row) * cycles_per_byte;
    workload.columns_cost =
        p.has_batched_weights() && lines > 1 ? 0 : products * costs.panel_bytes * cycles_per_byte;
    return workload;
}

Partition::Partition(const Workload& workload, int available_threads) : workload_(workload) {
    if (available_threads == 1) return;
    const Dim row_pieces = workload.rows.count();
    const Dim column_pieces = workload.columns.count();
    const int threads = threads_for(workload.cycles(), available_threads);
    double least = std::numeric_limits<double>::infinity();
    for (int row_parts = 1; row_parts <= std::min<Dim>(threads, row_pieces); ++row_parts) {
        const Dim rows = ceil_div(row_pieces, row_parts);
        const Dim columns = ceil_div(column_pieces, threads / row_parts);
        const double cost = static_cast<double>(rows) *
                                (static_cast<double>(columns) * workload.tile_cost + workload.rows_cost) +
                            static_cast<double>(columns) * workload.columns_cost;
        if (cost >= least) continue;
        least = cost;
        // More threads than these would not shorten the longest part.
        row_parts_ = static_cast<int>(ceil_div(row_pieces, rows));
        column_parts_ = static_cast<int>(ceil_div(column_pieces, columns));
    }
}

double Partition::imbalance() const {
    double most = 0;
    double all = 0;
    for (int part = 0; part < parts(); ++part) {
        const double outputs = static_cast<double>(workload_.rows.elements(granules(part))) *
                               static_cast<double>(workload_.columns.elements(column_pieces(part)));
        most = std::max(most, outputs);
        all += outputs;
    }
    return most * parts() / all;
}

std::string Partition::explain() const {
    return fmt::format(
        "{} along the rows by {} along the columns; the busiest has {:.3f} times the mean work", row_parts_,
        column_parts_, imbalance());
}

}  // namespace epifuse::cpu
