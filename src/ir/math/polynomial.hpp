// Evaluating the fits of ir/math/coefficients.hpp.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "ir/builder.hpp"

namespace epifuse::ir {

/// c[0] + c[1] x + c[2] x^2 ..., by Horner's rule: the fewest instructions, and back ends hide its latency.
Value polynomial(Value x, std::span<const float> c);

enum class Spacing {
    even,     ///< Piece i lies around a * density = i.
    growing,  ///< Four pieces to each binade of a * density + 2.125. The eighth makes the first piece
              ///< narrower.
};

/// A function of a >= 0 as 16 polynomials in a. The last is the function's limit, exactly.
struct Pieces {
    using Row = std::array<float, 16>;

    Spacing spacing;
    float density;
    float end;                  ///< A point of the last piece.
    std::span<const Row> rows;  ///< Row k holds each piece's coefficient of a^k.
    /// If given, each polynomial is in a less its piece's center. That takes two more instructions, but far
    /// from 0 the powers of a itself cancel, and their rounding errors remain.
    std::optional<Row> centers{};
};

/// For a in [0, pieces.end]. NaN passes.
Value piecewise(Value a, const Pieces& pieces);

}  // namespace epifuse::ir
