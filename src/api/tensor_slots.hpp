// Every tensor of a request whose descriptor the user gives.
#pragma once

#include <functional>

#include "api/description.hpp"

namespace epifuse::detail {

struct TensorSlot {
    int key;
    std::string name;
    /// An input whose axes of size 1 stretch to dst's.
    bool is_operand;
    Layout& layout;
};

void for_each_operand(Attributes& attributes, const std::function<void(const TensorSlot&)>& visit);
/// dst comes first. What `visit` leaves in a layout stays.
void for_each_tensor(Description& description, const std::function<void(const TensorSlot&)>& visit);

}  // namespace epifuse::detail
