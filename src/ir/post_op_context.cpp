#include "ir/post_op_context.hpp"

#include <epifuse/arguments.hpp>

#include "ir/convert.hpp"
#include "ir/eltwise.hpp"
#include "ir/operators.hpp"
#include "ir/quantize.hpp"

namespace epifuse::ir {
namespace {

Value binary(algorithm function, Value x, Value y) {
    const auto number = [](Value condition) { return select(condition, 1.f, 0.f); };
    switch (function) {
        case algorithm::binary_add: return x + y;
        case algorithm::binary_sub: return x - y;
        case algorithm::binary_mul: return x * y;
        case algorithm::binary_div: return x / y;
        // The IR's min and max pass a NaN only in their second argument. y is the one that tends to be
        // hoisted.
        case algorithm::binary_min: return select(is_nan(y), y, min(y, x));
        case algorithm::binary_max: return select(is_nan(y), y, max(y, x));
        case algorithm::binary_ge: return number(x >= y);
        case algorithm::binary_gt: return number(x > y);
        case algorithm::binary_le: return number(x <= y);
        case algorithm::binary_lt: return number(x < y);
        case algorithm::binary_eq: return number(equal(x, y));
        default: return number(not_equal(x, y));
    }
}

class PostOpContext {
public:
    explicit PostOpContext(const Epilogue& epilogue)
        : epilogue_(epilogue), b_(epilogue.dst.rank(), all_axes(epilogue.dst.rank())) {}

    BoundGraph build(const std::optional<IntegerSums>& sums) {
        const int dst = declare_dst(epilogue_.has_dynamic_scales() ? DataType::f32 : epilogue_.dst.type);
        Value x = dequantize(epilogue_.source ? source(*epilogue_.source) : accumulator(sums));
        for (int index = 0; index < std::ssize(epilogue_.post_ops); ++index) x = post_op(index, to_float(x));
        if (epilogue_.has_dynamic_scales())
            b_.store(dst, to_float(x));
        else
            store(dst, quantize(x));
        return {b_.finish(), std::move(bindings_)};
    }

    BoundGraph build_block_scaling(const Operand& scales) {
        const int dst = declare_dst(epilogue_.dst.type);
        b_.begin_origin("dynamic scales");
        const Value x =
            b_.load(declare(Provided::unscaled_results, "results", DataType::f32, b_.graph().axes));
        const auto [scale, element] =
            scale_blocks(x, epilogue_.dst_scale_mode, epilogue_.scale_block, epilogue_.dst.type);
        b_.store(declare(scales), scale);
        store(dst, element);
        return {b_.finish(), std::move(bindings_)};
    }

private:
    int declare_dst(DataType type) {
        bindings_.emplace_back(Operand{"dst", EPIFUSE_ARG_DST, epilogue_.dst});
        return b_.declare(
            {"dst", type, b_.graph().rank, b_.graph().axes, epilogue_.overflow == fp8_overflow::saturate});
    }

    int declare(Provided tensor, std::string name, DataType type, AxisSet axes) {
        bindings_.emplace_back(tensor);
        return b_.declare({std::move(name), type, b_.graph().rank, axes});
    }

    int declare(const Operand& operand) {
        const Layout& layout = operand.layout;
        bindings_.emplace_back(operand);
        return b_.declare({operand.name, layout.type, layout.rank(), varying_axes(layout.dims())});
    }

    Value load(const Operand& operand) { return b_.load(declare(operand)); }
    Value load_float(const Operand& operand) { return to_float(load(operand)); }

    Value load(Provided sum, std::string name, AxisSet axes) {
        return b_.load(declare(sum, std::move(name), DataType::s32, axes));
    }

    Value source(const Operand& operand) {
        b_.begin_origin("src");
        const Value x = load(operand);
        if (!epilogue_.src_zero_point) return x;
        const Value zero_point = load(*epilogue_.src_zero_point);
        return x - (is_float(x) ? to_float(zero_point) : zero_point);
    }

    /// sum (a - za)(b - zb) = sum ab - za sum b - zb (sum a - za sum 1), which is exact modulo 2^32.
    Value accumulator(const std::optional<IntegerSums>& sums) {
        b_.begin_origin(sums ? "the accumulator" : "the floating-point accumulator");
        Value x = b_.accumulator(sums ? Type::i32 : Type::f32);
        if (!sums) return x;

        b_.begin_origin("zero points");
        Value za = b_.constant(sums->include_src_zero_point ? 1 : sums->src_shift);
        if (epilogue_.src_zero_point && !sums->include_src_zero_point)
            za = za + load(*epilogue_.src_zero_point);
        const bool has_za = za.bits() != 0U;
        if (has_za) x = x - za * load(Provided::sum_of_weights, "sum of weights", sums->weights_axes);
        if (epilogue_.weights_zero_point) {
            Value src_sum = load(Provided::sum_of_src, "sum of src", sums->src_axes);
            if (has_za)
                src_sum = src_sum - za * load(Provided::sum_of_ones, "count of terms", sums->ones_axes);
            x = x - load(*epilogue_.weights_zero_point) * src_sum;
        }
        return x;
    }

    Value dequantize(Value x) {
        if (!epilogue_.src_scale && !epilogue_.weights_scale && !epilogue_.bias) return x;
        b_.begin_origin("scales and bias");
        const Value scale = load_or(epilogue_.src_scale, 1.f) * load_or(epilogue_.weights_scale, 1.f);
        return fma(to_float(x), scale, load_or(epilogue_.bias, -0.f));
    }

    Value post_op(int index, Value x) {
        const PostOp& op = epilogue_.post_ops[index];
        b_.begin_origin(describe(op, index));
        const std::vector<Operand> operands = operands_of(op, index, epilogue_.dst);
        if (const auto* function = std::get_if<EltwiseOp>(&op))
            return eltwise(*function, x, precision_at(index));

        const Value y = load_float(operands[0]);
        if (const auto* sum = std::get_if<SumOp>(&op))
            return fma(y - static_cast<float>(sum->zero_point), sum->scale, x);
        if (std::holds_alternative<PreluOp>(op)) return select(x >= 0.f, x, x * y);
        if (operands.size() == 1) return binary(std::get<BinaryOp>(op).function, x, y);
        const Value condition = load(operands[1]);
        return select(is_float(condition) ? equal(condition, 0.f) : equal(condition, 0), y, x);
    }

    /// Only a plain rounding hides a cheaper function's error. A zero point can move a value of any size into
    /// dst's
    /// range, a dynamic scale may jump, and stochastic rounding would keep the error as a bias.
    Precision precision_at(int index) const {
        const bool is_rounded_next = index + 1 == std::ssize(epilogue_.post_ops) &&
                                     !epilogue_.dst_zero_point && !epilogue_.has_dynamic_scales() &&
                                     !epilogue_.seed;
        return is_rounded_next && bits_of(epilogue_.dst.type) <= 16 ? Precision::reduced : Precision::full;
    }

    Value quantize(Value x) {
        if (!epilogue_.dst_scale && !epilogue_.dst_zero_point) return x;
        b_.begin_origin("dst scale and zero point");
        const Value scale = load_or(epilogue_.dst_scale, 1.f);
        const Value zero_point = load_or(epilogue_.dst_zero_point, -0.f);
        if (epilogue_.dst_scale && varying_axes(epilogue_.dst_scale->layout.dims()) != 0)
            return to_float(x) / scale + zero_point;
        return fma(to_float(x), 1.f / scale, zero_point);
    }

    void store(int dst, Value x) {
        b_.begin_origin("dst");
        const DataType type = epilogue_.dst.type;
        // A copy keeps every bit, and so does an integer that stays one.
        if (epilogue_.source && epilogue_.source->layout.type == type && is_untouched(x))
            return b_.store(dst, b_.load(dst + 1, Op::load_bits));
        if (epilogue_.seed) {
            const Value index =
                b_.load(declare(Provided::index, "index", DataType::s32, b_.graph().axes), Op::load_index);
            x = round_stochastically(to_float(x), type, random_bits(load(*epilogue_.seed), index));
        }
        b_.store(dst, type == DataType::s32 ? x : to_float(x));
    }

    bool is_untouched(Value x) const {
        const Node& node = x.node().op == Op::stretch ? b_.graph()[x.node().args[0]] : x.node();
        return node.op == Op::load;
    }

    Value load_or(const std::optional<Operand>& operand, float neutral) {
        return operand ? load_float(*operand) : b_.constant(neutral);
    }

    const Epilogue& epilogue_;
    Builder b_;
    std::vector<Binding> bindings_;
};

}  // namespace

BoundGraph build_epilogue(const Epilogue& epilogue, const std::optional<IntegerSums>& sums) {
    return PostOpContext(epilogue).build(sums);
}

BoundGraph build_block_scaling(const Epilogue& epilogue) {
    return PostOpContext(epilogue).build_block_scaling(epilogue.dst_scale.value());
}

}  // namespace epifuse::ir
