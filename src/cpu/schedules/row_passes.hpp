// The passes of a program that reads across its rows. A few rows go through all of them while they are in the
// cache.
#pragma once

#include "cpu/schedules/row_pass.hpp"

namespace epifuse::cpu {

class RowPasses final : public Executable {
public:
    RowPasses(const x64::Target& target, const RowStages& stages);

    std::string explain() const override;
    void claim_scratch() const override { get_scratch(threads_worth_waking()); }

private:
    void add_kernels(x64::Module& module) override;
    void run(Buffers buffers) const override;
    int threads_worth_waking() const;
    /// A strip is some neighbouring rows of one matrix.
    Dim strips() const;
    Range rows_of(Dim strip) const;
    void run_pass(const RowPass& pass, Dim strip, Range columns, const Workspace& workspace) const;
    /// Combines the partial results of each row into its first.
    void fold_rows(const RowPass& pass, Dim strip, Buffers buffers) const;
    void run_by_strips(Buffers buffers, int parts) const;
    void run_by_columns(Buffers buffers, int parts) const;

    Layout dst_;
    Dims outer_;
    Dim rows_ = 1;
    Dim columns_ = 1;
    Dim strip_rows_ = 1;
    Dim piece_columns_ = 1;
    std::list<RowPass> passes_;
    std::optional<PaddingFill> padding_;
    std::optional<Reductions> reductions_;
};

}  // namespace epifuse::cpu
