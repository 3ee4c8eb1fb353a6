// A schedule is the loop that takes a product through the panels of one block of rows.
#pragma once

#include "cpu/product/product.hpp"
#include "cpu/schedules/share.hpp"

namespace epifuse::cpu {

class Schedule {
public:
    virtual ~Schedule() = default;
    /// After the product's `begin`.
    virtual void run(const Share& share, ProductWorker& product, const Workspace& workspace) const = 0;
};

}  // namespace epifuse::cpu
