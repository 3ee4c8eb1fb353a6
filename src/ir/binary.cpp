#include "ir/binary.hpp"

#include "ir/operators.hpp"

namespace epifuse::ir {
namespace {

Value as_number(Value mask) { return select(mask, 1.f, 0.f); }

/// The mask that `as_number` made `x` from, if it did.
std::optional<Value> mask_behind(Value x) {
    const Node& node = x.node();
    const auto arg = [&](int i) { return Value{x.builder, node.args[i]}; };
    if (node.op != Op::select || arg(1).bits() != std::bit_cast<std::uint32_t>(1.f) || arg(2).bits() != 0U)
        return std::nullopt;
    return arg(0);
}

}  // namespace

Value binary(algorithm function, Value x, Value y) {
    switch (function) {
        case algorithm::binary_add: return x + y;
        case algorithm::binary_sub: return x - y;
        case algorithm::binary_mul: return x * y;
        case algorithm::binary_div: return x / y;
        // The IR's min and max pass a NaN only in their second argument. y is the one that tends to be
        // hoisted.
        case algorithm::binary_min: return select(is_nan(y), y, min(y, x));
        case algorithm::binary_max: return select(is_nan(y), y, max(y, x));
        case algorithm::binary_ge: return as_number(x >= y);
        case algorithm::binary_gt: return as_number(x > y);
        case algorithm::binary_le: return as_number(x <= y);
        case algorithm::binary_lt: return as_number(x < y);
        case algorithm::binary_eq: return as_number(equal(x, y));
        default: return as_number(not_equal(x, y));
    }
}

Value select_if_nonzero(Value condition, Value x, Value y) {
    if (const std::optional<Value> mask = mask_behind(condition)) return select(*mask, x, y);
    return select(is_float(condition) ? equal(condition, 0.f) : equal(condition, 0), y, x);
}

}  // namespace epifuse::ir
