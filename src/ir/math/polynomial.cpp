#include "ir/math/polynomial.hpp"

#include "ir/operators.hpp"

namespace epifuse::ir {

Value polynomial(Value x, std::span<const float> c) {
    Value sum = x.builder->constant(c.back());
    for (std::size_t k = c.size() - 1; k-- > 0;) sum = fma(sum, x, c[k]);
    return sum;
}

Value piecewise(Value a, const Pieces& pieces) {
    // Either way the piece's number is in the low four bits, and a lookup ignores the others.
    const Value piece = pieces.spacing == Spacing::even ? as_int(fma(a, pieces.density, rounding_shift))
                                                        : as_int(fma(a, pieces.density, 2.125f)) >> 21;
    if (pieces.centers) a = a - lookup(*pieces.centers, piece);
    Value sum = lookup(pieces.rows.back(), piece);
    for (std::size_t k = pieces.rows.size() - 1; k-- > 0;) sum = fma(sum, a, lookup(pieces.rows[k], piece));
    return sum;
}

}  // namespace epifuse::ir
