// What the attribute API collects.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <epifuse/attributes.hpp>

#include "core/program.hpp"

namespace epifuse {

inline constexpr int max_post_ops = 256;

struct SumOp {
    float scale;
    std::int32_t zero_point;
    DataType type;  ///< `undef` means dst's own.
};

struct EltwiseOp {
    algorithm function;
    float alpha;
    float beta;
};

struct BinaryOp {
    algorithm function;
    Layout operand;
    std::optional<Layout> condition;  ///< Only select has one.
};

struct PreluOp {
    AxisSet mask;
};

using PostOp = std::variant<SumOp, EltwiseOp, BinaryOp, PreluOp>;

/// A tensor's scales, or its zero points.
struct QuantizationParameter {
    AxisSet mask;  ///< The axes along which they vary.
    Dims groups;   ///< How many neighbours along the last axes share one.
    DataType type;
    quantization_mode mode = quantization_mode::static_sazp;
};

struct Quantization {
    std::optional<QuantizationParameter> scales;
    std::optional<QuantizationParameter> zero_points;
};

struct Attributes {
    Quantization src;
    Quantization second_src;  ///< Of a `binary`.
    Quantization weights;
    Quantization dst;
    /// How many neighbours along K share a scale, if src is quantised at execution. 0 stands for all.
    std::optional<Dim> dynamic_src_group;
    bool gathers_src_rows = false;
    bool orders_src = false;
    std::vector<PostOp> post_ops;
    Program program;
    rounding_mode rounding = rounding_mode::environment;
    fp8_overflow overflow = fp8_overflow::saturate;
    subnormal_mode subnormals = subnormal_mode::keep;
    fpmath_mode fpmath = fpmath_mode::strict;
    bool fpmath_applies_to_int = false;
    accumulation_mode accumulation = accumulation_mode::strict;
    scratchpad_mode scratchpad = scratchpad_mode::library;
    bool deterministic = false;
    /// Only the bridge sets this, since its programs expect oneDNN's bits: fp8 is rounded by way of f16, and
    /// nothing limits a `dynamic_fp` scale.
    bool narrows_as_onednn = false;
};

/// Such as "eltwise_relu"; empty for a value that is no algorithm.
std::string_view name_of(algorithm function);

inline bool is_eltwise(algorithm function) { return name_of(function).starts_with("eltwise_"); }
inline bool is_binary(algorithm function) { return name_of(function).starts_with("binary_"); }

/// Its name, or else its number.
std::string describe(algorithm function);
/// Such as "post-op 2 (binary_div)".
std::string describe(const PostOp& op, int index);

}  // namespace epifuse
