// The passes of a program whose rows run across memory, such as a softmax along the channels of nchw. Each
// lane has a row of its own, so nothing is transposed and no lanes are combined.
#pragma once

#include "cpu/schedules/row_pass.hpp"

namespace epifuse::cpu {

class StridedRows final : public Executable {
public:
    static bool suits(const x64::Target& target, const Epilogue& epilogue);

    /// The tensors that `stages` adds are in natural order.
    StridedRows(const x64::Target& target, const RowStages& stages);

    std::string explain() const override;
    void claim_scratch() const override { get_scratch(threads_worth_waking()); }

private:
    void add_kernels(x64::Module& module) override;
    void run(Buffers buffers) const override;
    int threads_worth_waking() const;
    /// All passes, on some of the rows that lie side by side.
    void run_strip(Dim matrix, Range rows, const Workspace& workspace) const;

    Layout dst_;
    Dims outer_;
    Dim row_length_ = 1;
    Dim side_by_side_ = 1;
    std::list<RowPass> passes_;
    std::optional<PaddingFill> padding_;
    std::optional<Reductions> reductions_;
};

}  // namespace epifuse::cpu
