#include "bench/reference/epilogue.hpp"

#include <array>

#include "bench/reference/conversion.hpp"
#include "bench/reference/dynamic_src.hpp"
#include "bench/reference/functions.hpp"
#include "bench/reference/groups.hpp"
#include "bench/reference/program.hpp"
#include "bench/reference/sums.hpp"
#include "bench/reference/winograd.hpp"

namespace epifuse::bench {
namespace {

class Epilogue {
public:
    Epilogue(const Problem& problem, const Inputs& inputs, const Accuracy& accuracy)
        : problem_(problem), inputs_(inputs), accuracy_(accuracy) {}

    Expected accumulator(const Values& sums) {
        start(sums);
        return finish();
    }

    Expected after_post_ops(const Values& sums) {
        start(sums);
        for (std::size_t index = 0; index < problem_.post_ops.size(); ++index) apply_post_op(index);
        return finish();
    }

    Expected stored(Expected unscaled) {
        x_ = std::move(unscaled);
        for (const Interval& x : x_) met_extreme_.push_back(!x.is_finite());
        if (problem_.has(key::scales(key::dst))) divide_by_dst_scales();
        if (problem_.has(key::zero_points(key::dst))) add_operand(key::zero_points(key::dst));
        store();
        return finish();
    }

private:
    Expected finish() {
        for (std::size_t index = 0; index < x_.size(); ++index) {
            if (!accuracy_.exact_at_extremes && met_extreme_[index]) x_[index] = Interval::anything();
        }
        return std::move(x_);
    }

    /// `step(x, index)` gives each element's next value.
    template <class Step>
    void advance(Step step) {
        for (std::size_t index = 0; index < x_.size(); ++index) {
            x_[index] = step(x_[index], index);
            if (!x_[index].is_finite()) met_extreme_[index] = true;
        }
    }

    /// An input, stretched to dst and converted to f32.
    Values operand(int tensor) const {
        const Dims& dst = problem_.dst().dims;
        Dims dims = problem_.tensors.at(tensor).dims;
        if (tensor == key::bias && !problem_.has_matmul_axes()) dims = masked(dst, 0b10);
        Values values = problem_.quantization.contains(tensor)
                            ? per_element(problem_, inputs_, tensor, key::dst)
                            : stretched_input(problem_, inputs_, tensor, dims, dst);
        for (double& value : values) value = to_f32(value);
        return values;
    }

    bool has_input_scales() const {
        return problem_.has(key::scales(key::src)) || problem_.has(key::scales(key::weights));
    }

    bool stores_sum_itself() const {
        return problem_.dst().type == DataType::s32 && info(problem_.src_type()).is_integer &&
               !has_input_scales() && !problem_.has(key::bias) && !problem_.has_operations() &&
               !problem_.has(key::scales(key::dst)) && !problem_.has(key::zero_points(key::dst));
    }

    void start(const Values& sums) {
        x_.resize(sums.size());
        met_extreme_.resize(sums.size());
        if (problem_.dynamic_src_group) {
            x_ = sums_with_dynamic_src(problem_, inputs_, sums);
        } else if (allows_winograd(problem_)) {
            x_ = sums_by_winograd(problem_, inputs_, sums);
        } else {
            round_exact_sums(sums);
        }
        if (problem_.has(key::bias)) add_operand(key::bias);
    }

    void round_exact_sums(const Values& sums) {
        const bool stays_integer = stores_sum_itself();
        const bool scaled = has_input_scales();
        advance([&](const Interval& /*x*/, std::size_t index) {
            const double sum = sums[index];
            if (stays_integer) return accuracy_.exact_at_extremes ? Interval::of(sum) : as_product(sum);
            // If the product of the sum and its scales fits f32, so does that of any two of them.
            if (!scaled || to_f32(sum) == sum) return Interval::of(to_f32(sum));
            // Otherwise the conversion and each of two multiplications may round.
            const double error = 3 * 0x1p-24 * std::abs(sum);
            return Interval{sum - error, sum + error}.with(to_f32(sum));
        });
    }

    void add_operand(int tensor) {
        const Values y = operand(tensor);
        advance([&](const Interval& x, std::size_t index) { return add(x, y[index]); });
    }

    void add_old_dst(const PostOp& op) {
        const TypeInfo& written = info(problem_.old_dst_type());
        const TypeInfo& read = info(problem_.type_read_by(op));
        const Values& old = inputs_.at(key::dst);
        advance([&](const Interval& x, std::size_t index) {
            std::array<std::byte, sizeof(double)> bytes{};
            written.store(bytes.data(), 0, old[index]);
            const Interval shifted =
                add(Interval::of(to_f32(read.load(bytes.data(), 0))), -to_f32(op.zero_point));
            return add(x, multiply(shifted, op.alpha));
        });
    }

    void apply_post_op(std::size_t position) {
        const PostOp& op = problem_.post_ops[position];
        if (op.kind == PostOp::Kind::sum) return add_old_dst(op);
        if (op.kind == PostOp::Kind::eltwise) {
            return advance(
                [&](const Interval& x, std::size_t /*index*/) { return eltwise(op, x, accuracy_); });
        }
        if (op.kind == PostOp::Kind::prelu) {
            const Values slopes = operand(key::slopes(position));
            return advance([&](const Interval& x, std::size_t index) { return leaky(x, slopes[index]); });
        }
        const Values y = operand(key::operand(position));
        if (op.alg != algorithm::binary_select) {
            return advance([&](const Interval& x, std::size_t index) { return binary(op.alg, x, y[index]); });
        }
        const Values condition = operand(key::condition(position));
        advance([&](const Interval& x, std::size_t index) {
            return condition[index] != 0 ? x : Interval::of(y[index]);
        });
    }

    void divide_by_dst_scales() {
        const Values scales = operand(key::scales(key::dst));
        const bool is_scalar =
            inputs_.at(key::scales(key::dst)).size() == 1 && !problem_.has_dynamic_scales();
        const bool may_invert = is_scalar || accuracy_.inverts_every_dst_scale;
        advance([&](const Interval& x, std::size_t index) {
            const Interval quotient = divide(x, scales[index]);
            return may_invert ? quotient.with(multiply(x, to_f32(1 / scales[index]))) : quotient;
        });
    }

    /// Before a narrow store, the last function may be a cheaper one that misses by a step of that type.
    void allow_cheaper_last_function() {
        const DataType type = problem_.dst().type;
        advance([&](const Interval& x, std::size_t /*index*/) {
            if (!std::isfinite(x.low) || !std::isfinite(x.high)) return x;
            const double absolute = accuracy_.other_functions.absolute;
            const double low = x.low - std::max(step_near(type, x.low), absolute);
            const double high = x.high + std::max(step_near(type, x.high), absolute);
            // Inwards, since the promise is about the stored value.
            return x.with(std::ceil(low / step_near(type, low)) * step_near(type, low))
                .with(std::floor(high / step_near(type, high)) * step_near(type, high));
        });
    }

    bool rounds_plainly() const {
        return !problem_.has(key::zero_points(key::dst)) && !problem_.has_dynamic_scales() &&
               problem_.modes.rounding != rounding_mode::stochastic;
    }

    bool ends_in_function() const {
        if (problem_.driver == Driver::attention) return false;  // Its functions end in the scores.
        if (!problem_.program.empty()) return ends_in_approximation(problem_.program);
        return !problem_.post_ops.empty() && is_approximated(problem_.post_ops.back());
    }

    void store() {
        const TypeInfo& type = info(problem_.dst().type);
        if (type.bits <= 16 && rounds_plainly() && ends_in_function()) allow_cheaper_last_function();
        const bool stays_integer = stores_sum_itself();
        for (std::size_t index = 0; index < x_.size(); ++index) {
            Interval& x = x_[index];
            if (type.type == DataType::s32 && x.high >= type.highest) met_extreme_[index] = true;
            x = stays_integer ? image(x, type.round) : converted(x, type.type, problem_.modes, accuracy_);
        }
    }

    const Problem& problem_;
    const Inputs& inputs_;
    const Accuracy& accuracy_;
    Expected x_;
    std::vector<bool> met_extreme_;
};

}  // namespace

Results run_epilogue(const Problem& problem, const Inputs& inputs, const Values& sums,
                     const Accuracy& accuracy) {
    if (problem.program.empty()) return {Epilogue(problem, inputs, accuracy).after_post_ops(sums)};
    std::vector<Expected> accumulators;
    accumulators.push_back(Epilogue(problem, inputs, accuracy).accumulator(sums));
    if (problem.driver == Driver::gated) {
        const Inputs second = second_product(inputs);
        accumulators.push_back(Epilogue(problem, second, accuracy).accumulator(scaled_sums(problem, second)));
    }
    return run_program(problem, inputs, accumulators, accuracy);
}

Expected expected_dst(const Problem& problem, const Inputs& inputs, Expected unscaled,
                      const Accuracy& accuracy) {
    return Epilogue(problem, inputs, accuracy).stored(std::move(unscaled));
}

}  // namespace epifuse::bench
