#include "bench/data/inputs.hpp"

#include "bench/data/attention_inputs.hpp"
#include "bench/data/dynamic_src.hpp"
#include "bench/data/quantization.hpp"
#include "bench/data/widest_spreads.hpp"

namespace epifuse::bench {
namespace {

class Filler {
public:
    Filler(const Problem& problem, const FillOptions& options)
        : problem_(problem),
          seed_(options.seed),
          for_timing_(options.for_timing),
          plan_(plan_fill(problem, options)) {}

    Inputs fill() {
        fill_scales(key::src, plan_.src_scale);
        for (const int weights : {key::weights, key::second_weights})
            fill_scales(weights, plan_.weights_scale);
        if (!problem_.has_dynamic_scales()) fill_scales(key::dst, plan_.dst_scale);
        fill_dst_zero_points();
        if (problem_.has(key::rounding_seed)) fill_rounding_seed();
        fill_src_indices();
        fill_factor(key::src, plan_.src);
        if (problem_.dynamic_src_group && !for_timing_)
            vary_dynamic_src(inputs_.at(key::src), problem_, seed_);
        for (const int weights : {key::weights, key::second_weights}) fill_factor(weights, plan_.weights);
        if (!problem_.has(key::weights) && problem_.has(key::src)) shorten_some_significands();
        for (const int bias : {key::bias, key::second_bias}) {
            if (problem_.has(bias)) fill_addend(bias, type_of(bias));
        }
        if (problem_.has_sum()) fill_addend(key::dst, problem_.old_dst_type());
        for (std::size_t index = 0; index < problem_.post_ops.size(); ++index) fill_post_op(index);
        for (std::size_t node = 0; node < problem_.program.nodes.size(); ++node) fill_named(node);
        return std::move(inputs_);
    }

private:
    DataType type_of(int tensor) const { return problem_.tensors.at(tensor).type; }

    /// `draw(bits, index)` gives each element.
    template <class Draw>
    void generate(int tensor, Draw draw) {
        const std::uint64_t seed = hash(seed_, tensor);
        Values& values = inputs_[tensor];
        values.resize(element_count(problem_.tensors.at(tensor).dims));
        for (std::size_t index = 0; index < values.size(); ++index)
            values[index] = draw(hash(seed, index), index);
    }

    /// Whole numbers from `low` to `high` times `unit`, as near as their type comes, unless the command
    /// line gave a value.
    void fill_quantization(int tensor, double low, double high, double unit) {
        if (!problem_.has(tensor)) return;
        const std::optional<double> given = problem_.quantization.at(tensor).value;
        const auto round = info(type_of(tensor)).round;
        generate(tensor, [&](std::uint64_t bits, std::size_t /*index*/) {
            return given.value_or(round(unit * uniform(bits, low, high)));
        });
    }

    /// Short significands keep the reference's products exact.
    void fill_scales(int tensor, double size) {
        if (plan_.whole) return fill_quantization(key::scales(tensor), 1, 2, size);
        if (problem_.scales_vary_along_k(tensor)) {
            constexpr double count = 1 << inner_scale_bits;
            return fill_quantization(key::scales(tensor), 1, count - 1, 2 * size / count);
        }
        fill_quantization(key::scales(tensor), 8, 23, size / 16);
    }

    void fill_zero_points(int tensor, double low, double high) {
        if (!problem_.has(key::zero_points(tensor))) return;
        const TypeInfo& limits = info(type_of(key::zero_points(tensor)));
        fill_quantization(key::zero_points(tensor), std::ceil(std::max(low, limits.lowest)),
                          std::floor(std::min(high, limits.highest)), 1);
    }

    void fill_dst_zero_points() {
        const TypeInfo& limits = info(type_of(key::dst));
        const double reach = std::min(20.0, limits.highest / 3);
        fill_zero_points(key::dst, std::max(limits.lowest, -reach), reach);
    }

    void fill_rounding_seed() {
        const TypeInfo& limits = info(DataType::s32);
        const auto chosen = static_cast<std::int32_t>(uniform(hash(seed_, 0), limits.lowest, limits.highest));
        inputs_[key::rounding_seed].assign(1, problem_.modes.rounding_seed.value_or(chosen));
    }

    void fill_src_indices() {
        const Dims& src = problem_.has(key::src) ? problem_.src().dims : problem_.dst().dims;
        if (problem_.has(key::src_rows))
            generate(key::src_rows, [&](std::uint64_t bits, std::size_t /*index*/) {
                return uniform(bits, 0, static_cast<double>(src.front() - 1));
            });
        if (!problem_.has(key::src_order)) return;
        const auto length = static_cast<std::size_t>(src.back());
        generate(key::src_order, [&](std::uint64_t /*bits*/, std::size_t index) {
            return static_cast<double>(index % length);
        });
        Values& orders = inputs_[key::src_order];
        for (std::size_t index = 0; index < orders.size(); ++index)
            std::swap(orders[index], orders[index - hash(seed_, index) % (index % length + 1)]);
    }

    /// src or weights, with their zero points.
    void fill_factor(int tensor, const Spread& spread) {
        if (!problem_.has(tensor)) return;
        const int zero_points = key::zero_points(tensor);
        const double typical = typical_zero_point(problem_, tensor, spread);
        fill_zero_points(tensor, std::max(typical - 24, spread.lowest),
                         std::min(typical + 24, spread.highest));
        const Values centres =
            problem_.has(zero_points) ? per_element(problem_, inputs_, zero_points, tensor) : Values();
        if (problem_.has_float_zero_points(tensor) && !problem_.quantization.at(zero_points).value)
            move_between_integers(zero_points);
        const TypeInfo& type = info(type_of(tensor));
        const bool may_be_inexact = !type.is_integer && (!centres.empty() || type.bits <= 8);
        generate(tensor, [&](std::uint64_t bits, std::size_t index) {
            const double value = spread.draw(bits, centres.empty() ? 0 : centres[index]);
            return may_be_inexact ? type.round(value) : value;
        });
    }

    /// About half of them.
    void move_between_integers(int tensor) {
        const auto round = info(type_of(tensor)).round;
        std::uint64_t index = 0;
        for (double& value : inputs_[tensor]) value = round(value - uniform(hash(~seed_, index++), 0, 1) / 2);
    }

    /// A value with all its bits in use almost never lies halfway between two of a narrower type.
    void shorten_some_significands() {
        if (info(type_of(key::src)).is_integer || plan_.whole) return;
        std::uint64_t index = 0;
        for (double& value : inputs_[key::src]) {
            const int bits = static_cast<int>(uniform(hash(seed_, index++), 3, 24));
            if (value == 0) continue;
            const double step = std::ldexp(1.0, std::ilogb(value) + 1 - bits);
            value = std::trunc(value / step) * step;
        }
    }

    /// Something that is added to the sum or compared with it, and so has its size.
    void fill_addend(int tensor, DataType type) {
        const TypeInfo& limits = info(type);
        double unit = 1;
        double steps = 1;
        if (!plan_.whole) {
            steps = limits.is_integer ? std::clamp(plan_.magnitude, 3.0, limits.highest - 1)
                                      : std::exp2(std::min(limits.precision, 12)) - 1;
            unit = limits.is_integer
                       ? 1
                       : std::min(plan_.magnitude, std::ldexp(1.0, std::ilogb(limits.highest))) / (steps + 1);
        }
        const double low = plan_.positive ? 1 : std::max(-steps, limits.lowest / unit);
        generate(tensor, [&](std::uint64_t bits, std::size_t /*index*/) {
            return limits.round(unit * uniform(bits, low, steps));
        });
    }

    /// Something that multiplies or divides: of about size 1, never 0, and 1 only if its type is coarse.
    void fill_multiplier(int tensor) {
        const TypeInfo& limits = info(type_of(tensor));
        const bool whole = limits.is_integer || plan_.whole;
        const bool has_sign = limits.lowest < 0 && !plan_.positive;
        generate(tensor, [&](std::uint64_t bits, std::size_t /*index*/) {
            const double size = whole ? uniform(bits, 2, 4) : (2 * uniform(bits, 32, 127) + 1) / 128;
            return limits.round(has_sign && (bits >> 63) != 0 ? -size : size);
        });
    }

    /// Zero half of the time.
    void fill_condition(int tensor) {
        const TypeInfo& limits = info(type_of(tensor));
        generate(tensor, [&](std::uint64_t bits, std::size_t /*index*/) {
            return limits.round((bits >> 63) != 0 ? uniform(bits, limits.lowest < 0 ? -128 : 0, 127) : 0);
        });
    }

    void fill_post_op(std::size_t index) {
        const PostOp& op = problem_.post_ops[index];
        if (op.kind == PostOp::Kind::prelu) return fill_multiplier(key::slopes(index));
        if (op.kind != PostOp::Kind::binary) return;
        if (op.alg == algorithm::binary_mul || op.alg == algorithm::binary_div) {
            return fill_multiplier(key::operand(index));
        }
        fill_addend(key::operand(index), type_of(key::operand(index)));
        if (op.alg == algorithm::binary_select) fill_condition(key::condition(index));
    }

    /// The size along its gathered axis of the largest table that `node` holds the indices of.
    std::optional<double> table_size(std::size_t node) const {
        std::optional<double> size;
        for (const Node& user : problem_.program.nodes) {
            if (user.kind != Node::Kind::gather || user.operands[0] != static_cast<int>(node)) continue;
            const Dims& dims = problem_.tensors.at(key::named(user.which)).dims;
            const int axis = problem_.program.tensors[user.which].gathered_axis;
            size = std::max(size.value_or(0), static_cast<double>(dims.at(place_of_axis(axis, dims))));
        }
        return size;
    }

    /// One in eight lies outside the table, unless the case is timed.
    void fill_indices(int tensor, double size) {
        const TypeInfo& limits = info(DataType::s32);
        // The last is inside again if a byte offset wraps around in 32 bits.
        const std::array<double, 5> outside = {-1, size, limits.highest, limits.lowest, 0x1p30};
        generate(tensor, [&](std::uint64_t bits, std::size_t /*index*/) {
            return for_timing_ || (bits >> 61) != 0 ? uniform(bits, 0, size - 1)
                                                    : outside.at(bits % outside.size());
        });
    }

    /// If the node is an input or a table of the program, fills it to suit what is done with it.
    void fill_named(std::size_t node) {
        const Program& program = problem_.program;
        const Node::Kind kind = program.nodes[node].kind;
        if (kind != Node::Kind::input && kind != Node::Kind::gather) return;
        const int tensor = key::named(program.nodes[node].which);
        const auto is_operand = [&](algorithm alg, std::size_t position) {
            return std::any_of(program.nodes.begin(), program.nodes.end(), [&](const Node& user) {
                return user.op.alg == alg && user.operands[position] == static_cast<int>(node);
            });
        };
        if (const std::optional<double> value = program.tensors[program.nodes[node].which].value) {
            inputs_[tensor] = {*value};
        } else if (const std::optional<double> size = table_size(node)) {
            fill_indices(tensor, *size);
        } else if (is_operand(algorithm::binary_select, 0)) {
            fill_condition(tensor);
        } else if (is_operand(algorithm::eltwise_log, 0) || is_operand(algorithm::eltwise_sqrt, 0) ||
                   is_operand(algorithm::eltwise_pow, 0)) {
            fill_multiplier(tensor);
            for (double& factor : inputs_[tensor]) factor = std::abs(factor);
        } else if (is_operand(algorithm::binary_mul, 0) || is_operand(algorithm::binary_mul, 1) ||
                   is_operand(algorithm::binary_div, 1)) {
            fill_multiplier(tensor);
        } else {
            fill_addend(tensor, type_of(tensor));
        }
    }

    const Problem& problem_;
    std::uint64_t seed_;
    bool for_timing_;
    FillPlan plan_;
    Inputs inputs_;
};

}  // namespace

Inputs make_inputs(const Problem& problem, const FillOptions& options) {
    if (problem.driver == Driver::attention) return make_attention_inputs(problem, options);
    return Filler(problem, options).fill();
}

Inputs second_product(Inputs inputs) {
    for (const auto& [first, second] : key::twins) {
        if (inputs.contains(second)) inputs[first] = std::move(inputs[second]);
    }
    return inputs;
}

Values broadcast(const Values& values, const Dims& from, const Dims& to) {
    Values stretched(element_count(to));
    for_each_offset(broadcast_offsets(from, to),
                    [&](std::int64_t index, std::int64_t offset) { stretched[index] = values[offset]; });
    return stretched;
}

Values per_element(const Problem& problem, const Inputs& inputs, int values, int tensor) {
    const Dims& dims = problem.tensors.at(tensor).dims;
    const Values& dense = inputs.at(values);
    Values stretched(element_count(dims));
    for_each_offset(quantization_offsets(problem.quantization.at(values), dims),
                    [&](std::int64_t index, std::int64_t offset) { stretched[index] = dense[offset]; });
    return stretched;
}

}  // namespace epifuse::bench
