// Matmul, inner product and convolution.
#pragma once

#include "cpu/schedules/schedule.hpp"

namespace epifuse::cpu {

class PlainSchedule final : public Schedule {
public:
    void run(const Share& share, ProductWorker& product, const Workspace& /*workspace*/) const override {
        share.for_each_panel(
            [&](const PanelBlock& panel, const PanelBlock& next) { product.finish(panel, next, {}); });
    }
};

}  // namespace epifuse::cpu
