#include "ir/reduce.hpp"

#include "ir/operators.hpp"

namespace epifuse::ir {
namespace {

/// With its sign flipped, or all its bits if it is negative, an f32 sorts as an unsigned integer. That leaves
/// this many negative NaNs below -inf; subtracting it wraps them round to the top.
constexpr std::int32_t negative_nans = 0x007fffff;

Value to_key(Value x) {
    return (as_int(x) ^ (shift_right_signed(as_int(x), 31) | INT32_MIN)) - negative_nans;
}

Value from_key(Value key) {
    const Value sortable = key + negative_nans;
    return as_float(sortable ^ (shift_right_signed(sortable ^ -1, 31) | INT32_MIN));
}

}  // namespace

Value to_partial(reduction kind, Value x) {
    switch (kind) {
        case reduction::max: return to_key(x);
        case reduction::min: return to_key(-x);
        case reduction::absmax: return as_int(abs(x));
        default: return x;
    }
}

Value from_partial(reduction kind, Value partial) {
    switch (kind) {
        case reduction::max: return from_key(partial);
        case reduction::min: return -from_key(partial);
        default: return as_float(partial);
    }
}

}  // namespace epifuse::ir
