#include "ir/post_op_context.hpp"

#include <epifuse/arguments.hpp>

#include "ir/convert.hpp"
#include "ir/eltwise.hpp"
#include "ir/operators.hpp"
#include "ir/program_context.hpp"
#include "ir/quantize.hpp"
#include "ir/reduce.hpp"

namespace epifuse::ir {
namespace {

constexpr int dst_tensor = 0;

class PostOpContext {
public:
    PostOpContext(const Epilogue& epilogue, const std::optional<IntegerSums>& sums, DataType stored)
        : epilogue_(epilogue),
          sums_(sums),
          b_({"dst", EPIFUSE_ARG_DST, epilogue.dst}, stored, epilogue.overflow) {}

    BoundGraph build() {
        const Value x = results();
        return x.builder ? store(x) : b_.finish();
    }

    BoundGraph build_unscaled_results() {
        b_.store(dst_tensor, to_float(results()));
        return b_.finish();
    }

    BoundGraph build_block_scaling() {
        return store(load(Provided::unscaled_results, "results", DataType::f32, b_.graph().axes));
    }

private:
    Value results() {
        if (epilogue_.program.empty()) return epilogue_.accumulators == 0 ? b_.constant(0.f) : dequantized(0);
        return build_program(
            b_, epilogue_.program, [this](int number) { return to_float(dequantized(number)); },
            last_precision());
    }

    /// Both accumulators of a gated matmul may ask for the same tensor.
    Value load(Provided what, std::string name, DataType type, AxisSet axes) {
        const auto [entry, is_new] = provided_.try_emplace(what);
        if (is_new) entry->second = b_.load(b_.bind(what, std::move(name), type, axes));
        return entry->second;
    }
    Value load_sum(Provided sum, std::string name, AxisSet axes) {
        return load(sum, std::move(name), DataType::s32, axes);
    }
    Value load_or(const std::optional<Operand>& operand, float neutral, int accumulator = 0) {
        return operand ? to_float(b_.load(for_accumulator(*operand, accumulator))) : b_.constant(neutral);
    }

    Value source(const Operand& operand) {
        b_.begin_origin("src");
        const Value x = b_.load(operand);
        if (!epilogue_.src_zero_point) return x;
        const Value zero_point = b_.load(*epilogue_.src_zero_point);
        return x - (is_float(x) ? to_float(zero_point) : zero_point);
    }

    /// sum (a - za)(b - zb) = sum ab - za sum b - zb (sum a - za sum 1), which is exact modulo 2^32.
    Value accumulator(int number) {
        b_.begin_origin(sums_ ? "the accumulator" : "the floating-point accumulator");
        const bool is_gate = number + 1 < epilogue_.accumulators;
        Value x = is_gate
                      ? load(Provided::gate, "gate", sums_ ? DataType::s32 : DataType::f32, b_.graph().axes)
                      : b_.accumulator(sums_ ? Type::i32 : Type::f32);
        if (!sums_) return x;
        b_.begin_origin("zero points");
        Value za = b_.constant(sums_->include_src_zero_point ? 1 : sums_->src_shift);
        if (epilogue_.src_zero_point && !sums_->include_src_zero_point)
            za = za + b_.load(*epilogue_.src_zero_point);
        const bool has_za = za.bits() != 0U;
        if (has_za)
            x = x - za * load_sum(is_gate ? Provided::sum_of_gate_weights : Provided::sum_of_weights,
                                  "sum of weights", sums_->weights_axes);
        if (!epilogue_.weights_zero_point) return x;
        Value src_sum = load_sum(Provided::sum_of_src, "sum of src", sums_->src_axes);
        if (has_za)
            src_sum = src_sum - za * load_sum(Provided::sum_of_ones, "count of terms", sums_->ones_axes);
        return x - b_.load(for_accumulator(*epilogue_.weights_zero_point, number)) * src_sum;
    }

    Value dequantized(int number) {
        const Value x = epilogue_.source ? source(*epilogue_.source) : accumulator(number);
        if (!epilogue_.src_scale && !epilogue_.weights_scale && !epilogue_.bias) return x;
        b_.begin_origin("scales and bias");
        const Value src_scale = load_or(epilogue_.src_scale, 1.f);
        const Value scale = src_scale * load_or(epilogue_.weights_scale, 1.f, number);
        return fma(to_float(x), scale, load_or(epilogue_.bias, -0.f, number));
    }

    /// Only a plain rounding hides a cheaper function's error. A zero point can move a value of any size into
    /// dst's range, a dynamic scale may jump, and stochastic rounding would keep the error as a bias.
    Precision last_precision() const {
        const bool is_rounded_next =
            !epilogue_.dst_zero_point && !epilogue_.has_dynamic_scales() && !epilogue_.seed;
        return is_rounded_next && bits_of(epilogue_.dst.type) <= 16 ? Precision::reduced : Precision::full;
    }

    Value quantize(Value x) {
        if (!epilogue_.dst_scale && !epilogue_.dst_zero_point) return x;
        b_.begin_origin("dst scale and zero point");
        const Value scale = load_or(epilogue_.dst_scale, 1.f);
        const Value zero_point = load_or(epilogue_.dst_zero_point, -0.f);
        if (epilogue_.divides_by_dst_scale || epilogue_.has_many_dst_scales())
            return to_float(x) / scale + zero_point;
        return fma(to_float(x), 1.f / scale, zero_point);
    }

    Value scale_dynamically(Value x) {
        b_.begin_origin("dynamic scales");
        const auto [scale, element] =
            scale_blocks(to_float(x), epilogue_.dst_scale_mode, epilogue_.scale_block, epilogue_.dst.type,
                         epilogue_.narrows_as_onednn);
        b_.store(b_.bind(epilogue_.dst_scale.value()), scale);
        return element;
    }

    /// dst is stored last, because an operand may be dst itself.
    BoundGraph store(Value x) {
        x = epilogue_.has_dynamic_scales() ? scale_dynamically(x) : quantize(x);
        b_.begin_origin("dst");
        const DataType type = epilogue_.dst.type;
        if (is_copy(x)) {
            x = b_.load(dst_tensor + 1, Op::load_bits);
        } else if (epilogue_.seed) {
            const Index row_major{row_major_layout(epilogue_.dst.dims(), type)};
            const Value index =
                b_.load(b_.bind(row_major, "index", DataType::s32, b_.graph().axes), Op::load_index);
            x = round_stochastically(to_float(x), type, random_bits(b_.load(*epilogue_.seed), index));
        } else if (epilogue_.narrows_as_onednn && (type == DataType::f8_e4m3 || type == DataType::f8_e5m2)) {
            x = round_to_f16(to_float(x));
        } else if (type != DataType::s32) {
            x = to_float(x);
        }
        b_.store(dst_tensor, x);
        return b_.finish();
    }

    /// A copy keeps every bit.
    bool is_copy(Value x) const {
        if (!epilogue_.source || epilogue_.source->layout.type != epilogue_.dst.type ||
            !epilogue_.program.empty())
            return false;
        const Node& node = x.node().op == Op::stretch ? b_.graph()[x.node().args[0]] : x.node();
        return node.op == Op::load && node.imm == dst_tensor + 1;
    }

    const Epilogue& epilogue_;
    std::optional<IntegerSums> sums_;
    BindingBuilder b_;
    std::unordered_map<Provided, Value> provided_;
};

}  // namespace

BoundGraph build_epilogue(const Epilogue& epilogue, const std::optional<IntegerSums>& sums) {
    return PostOpContext(epilogue, sums, epilogue.dst.type).build();
}

BoundGraph build_unscaled_results(const Epilogue& epilogue, const std::optional<IntegerSums>& sums) {
    return PostOpContext(epilogue, sums, DataType::f32).build_unscaled_results();
}

BoundGraph build_block_scaling(const Epilogue& epilogue) {
    return PostOpContext(epilogue, std::nullopt, epilogue.dst.type).build_block_scaling();
}

BoundGraph build_reduction_result(const Reduced& reduced, const Operand& partials, bool saturates) {
    BindingBuilder b(reduced.output, reduced.output.layout.type,
                     saturates ? fp8_overflow::saturate : fp8_overflow::non_finite);
    b.store(dst_tensor, from_partial(reduced.kind, b.load(partials)));
    return b.finish();
}

}  // namespace epifuse::ir
