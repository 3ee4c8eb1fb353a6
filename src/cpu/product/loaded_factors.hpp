// The scale and the zero point that dequantise an element, inside a graph.
#pragma once

#include "cpu/product/operand_graphs.hpp"
#include "ir/operators.hpp"

namespace epifuse::cpu {

/// A value in the type that the sum has.
inline ir::Value as_summand(ir::Value x, bool is_integer) { return is_integer ? x : to_float(x); }

/// Each constructor declares and loads the next tensors.
struct LoadedFactors {
    std::optional<ir::Value> scale;
    std::optional<ir::Value> zero_point;

    /// As the caller gives them.
    LoadedFactors(ir::Builder& b, const Factors& factors, bool is_integer) {
        const auto load = [&](const Factor& factor) {
            return as_summand(b.load(b.declare(factor.operand.name, factor.operand.layout.type)), is_integer);
        };
        if (factors.scale) scale = load(*factors.scale);
        if (factors.zero_point) zero_point = load(*factors.zero_point);
    }

    /// From the rows of a table.
    LoadedFactors(ir::Builder& b, FactorRows rows, bool is_integer) {
        const auto load = [&] {
            return b.load(b.declare("factor", is_integer ? DataType::s32 : DataType::f32));
        };
        if (rows.has_scale) scale = load();
        if (rows.has_zero_point) zero_point = load();
    }

    ir::Value dequantize(ir::Value x, bool are_fused) const {
        if (are_fused) return fms(x, scale.value(), zero_point.value());
        if (zero_point) x = x - *zero_point;
        return scale ? x * *scale : x;
    }
};

}  // namespace epifuse::cpu
