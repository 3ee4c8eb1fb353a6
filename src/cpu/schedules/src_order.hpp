// The pass that puts src's channels in the order of the weights' rows.
#pragma once

#include "core/experts.hpp"
#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

/// `product` then finds the copy as its src.
std::unique_ptr<Executable> after_ordering_src(const SrcOrder& order, std::unique_ptr<Executable> product);

}  // namespace epifuse::cpu
