#pragma once

#include "ir/builder.hpp"

namespace epifuse::ir {

/// A simpler value with the same bits, if there is one. Only what is exact for NaN, infinity and -0 folds:
/// x * 1 does; x * 0 and x + 0 do not.
std::optional<Value> fold(Op op, Type type, std::span<const Value> args, std::uint32_t imm);

}  // namespace epifuse::ir
