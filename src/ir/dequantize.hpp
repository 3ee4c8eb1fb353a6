// The scale and the zero point that dequantise an element inside a sum.
#pragma once

#include "core/contraction.hpp"
#include "ir/operators.hpp"

namespace epifuse::ir {

/// A value in the type that the sum has.
inline Value as_summand(Value x, bool is_integer) { return is_integer ? x : to_float(x); }

struct LoadedFactors {
    std::optional<Value> scale;
    std::optional<Value> zero_point;
    bool are_fused = false;  ///< The zero point comes multiplied by the scale.

    /// Declares and loads them as the next tensors, the scale first.
    static LoadedFactors of(Builder& b, const Factors& factors, bool is_integer) {
        const auto load = [&](const std::optional<Factor>& factor) -> std::optional<Value> {
            if (!factor) return std::nullopt;
            return as_summand(b.load(b.declare(factor->operand.name, factor->operand.layout.type)),
                              is_integer);
        };
        return {load(factors.scale), load(factors.zero_point)};
    }

    Value dequantize(Value x) const {
        if (are_fused) return fms(x, scale.value(), zero_point.value());
        if (zero_point) x = x - *zero_point;
        return scale ? x * *scale : x;
    }
};

}  // namespace epifuse::ir
