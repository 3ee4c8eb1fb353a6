// A request whose sizes may come at execution, as the user gave it.
#pragma once

#include "api/plan.hpp"

namespace epifuse::detail {

struct Description {
    /// Needs every size and stride.
    std::function<std::shared_ptr<plan_state>(const Description&)> planner;
    primitive::kind kind;
    engine owner;
    memory::desc src;
    memory::desc weights;
    memory::desc bias;
    memory::desc dst;
    attr_state attr;
    /// Other sizes along dst's last axis but one will follow.
    bool rows_vary = false;
};

using request::TensorSlot;
/// dst comes first. What `visit` leaves in a layout stays.
void for_each_tensor(Description& description, const std::function<void(const TensorSlot&)>& visit);

/// The planner of a standalone epilogue, whole or for tiles.
std::shared_ptr<plan_state> plan_epilogue(const Description& d, const memory::desc& sums,
                                          std::optional<backend::TileSize> tile);

/// Plans now, or else checks what can be checked and leaves the planning to each execution.
std::shared_ptr<const plan_state> plan_now_or_later(const Description& description);

}  // namespace epifuse::detail
