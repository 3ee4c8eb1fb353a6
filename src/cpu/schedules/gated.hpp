// A gated matmul has two weight tensors. For each panel it computes the first product into scratch memory,
// then the second, and gives both to the epilogue.
#pragma once

#include "cpu/schedules/schedule.hpp"

namespace epifuse::cpu {

class GatedSchedule final : public Schedule {
public:
    /// After the product, which has named the buffers of the first weights by then.
    explicit GatedSchedule(Executable& owner) {
        for (const int key : std::vector(owner.arguments()))
            twins_.push_back(owner.buffer_of(second_key(key)));
        second_buffers_ = owner.reserve<std::byte*>(std::ssize(twins_));
    }

    void run(const Share& share, ProductWorker& product, const Workspace& workspace) const override {
        const std::span second(second_buffers_.in(workspace.scratch), twins_.size());
        std::transform(twins_.begin(), twins_.end(), second.begin(),
                       [&](int twin) { return workspace.buffers[twin]; });
        const std::array<Buffers, 2> buffers{workspace.buffers, second};
        const auto in_set = [&](int set, const PanelBlock& p) {
            return PanelBlock{buffers[set], p.group, 2 * p.index + set, 2 * p.slot + set, p.columns, p.depth};
        };
        share.for_each_panel([&](const PanelBlock& panel, const PanelBlock& next) {
            const Sums gate = product.keep(in_set(0, panel), in_set(1, panel));
            product.finish(in_set(1, panel), in_set(0, next), gate);
        });
    }

private:
    /// For each buffer, the one that takes its place in the second product.
    std::vector<int> twins_;
    ScratchArea<std::byte*> second_buffers_;
};

}  // namespace epifuse::cpu
