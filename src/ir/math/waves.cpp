#include "ir/math/waves.hpp"

#include <cmath>
#include <numbers>

#include "ir/math/coefficients.hpp"
#include "ir/operators.hpp"

namespace epifuse::ir {
namespace {

/// sin(x - turns pi), negated if the last bit of `parity` is set. `turns` leaves about pi / 2 at most.
Value sine_of_rest(Value x, Value turns, Value parity) {
    const Value r = fnma(turns, fits::pi_parts[1], fnma(turns, fits::pi_parts[0], x));
    const Value square = r * r;
    const Value sine = fma(r * square, polynomial(square, fits::sin_full), r);
    return select(abs(x) <= 0x1p22f, sine ^ as_float(as_int(parity) << 31), NAN);
}

}  // namespace

Value sin(Value x) {
    const Value shifted = fma(x, std::numbers::inv_pi_v<float>, rounding_shift);
    return sine_of_rest(x, shifted - rounding_shift, shifted);
}

// cos x = (-1)^k sin(x - (k - 1/2) pi), for any whole k.
Value cos(Value x) {
    const Value shifted = fma(x, std::numbers::inv_pi_v<float>, 0.5f) + rounding_shift;
    return sine_of_rest(x, shifted - rounding_shift - 0.5f, shifted);
}

}  // namespace epifuse::ir
