#include <fmt/core.h>

#include "bench/parse/attributes.hpp"
#include "bench/parse/fields.hpp"
#include "bench/parse/groups.hpp"
#include "bench/parse/tags.hpp"
#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

using Kind = PostOp::Kind;

PostOp parse_name(std::string_view text) {
    const auto eltwise = [](algorithm alg) { return PostOp{Kind::eltwise, alg}; };
    const auto binary = [](algorithm alg) { return PostOp{Kind::binary, alg}; };
    static const std::vector<std::pair<std::string_view, PostOp>> names = {
        {"sum", {.kind = Kind::sum, .alpha = 1}},
        {"prelu", {.kind = Kind::prelu}},
        {"abs", eltwise(algorithm::eltwise_abs)},
        {"clip", eltwise(algorithm::eltwise_clip)},
        {"clip_v2", eltwise(algorithm::eltwise_clip_v2)},
        {"clip_v2_dst", eltwise(algorithm::eltwise_clip_v2_use_dst_for_bwd)},
        {"elu", eltwise(algorithm::eltwise_elu)},
        {"elu_dst", eltwise(algorithm::eltwise_elu_use_dst_for_bwd)},
        {"exp", eltwise(algorithm::eltwise_exp)},
        {"exp_dst", eltwise(algorithm::eltwise_exp_use_dst_for_bwd)},
        {"gelu_erf", eltwise(algorithm::eltwise_gelu_erf)},
        {"gelu_tanh", eltwise(algorithm::eltwise_gelu_tanh)},
        {"hardsigmoid", eltwise(algorithm::eltwise_hardsigmoid)},
        {"hardswish", eltwise(algorithm::eltwise_hardswish)},
        {"linear", eltwise(algorithm::eltwise_linear)},
        {"log", eltwise(algorithm::eltwise_log)},
        {"logistic", eltwise(algorithm::eltwise_logistic)},
        {"logistic_dst", eltwise(algorithm::eltwise_logistic_use_dst_for_bwd)},
        {"mish", eltwise(algorithm::eltwise_mish)},
        {"pow", eltwise(algorithm::eltwise_pow)},
        {"relu", eltwise(algorithm::eltwise_relu)},
        {"relu_dst", eltwise(algorithm::eltwise_relu_use_dst_for_bwd)},
        {"round", eltwise(algorithm::eltwise_round)},
        {"soft_relu", eltwise(algorithm::eltwise_soft_relu)},
        {"sqrt", eltwise(algorithm::eltwise_sqrt)},
        {"sqrt_dst", eltwise(algorithm::eltwise_sqrt_use_dst_for_bwd)},
        {"square", eltwise(algorithm::eltwise_square)},
        {"swish", eltwise(algorithm::eltwise_swish)},
        {"tanh", eltwise(algorithm::eltwise_tanh)},
        {"tanh_dst", eltwise(algorithm::eltwise_tanh_use_dst_for_bwd)},
        {"add", binary(algorithm::binary_add)},
        {"sub", binary(algorithm::binary_sub)},
        {"mul", binary(algorithm::binary_mul)},
        {"div", binary(algorithm::binary_div)},
        {"min", binary(algorithm::binary_min)},
        {"max", binary(algorithm::binary_max)},
        {"ge", binary(algorithm::binary_ge)},
        {"gt", binary(algorithm::binary_gt)},
        {"le", binary(algorithm::binary_le)},
        {"lt", binary(algorithm::binary_lt)},
        {"eq", binary(algorithm::binary_eq)},
        {"ne", binary(algorithm::binary_ne)},
        {"select", binary(algorithm::binary_select)},
    };
    // The longer spellings are those of oneDNN's verbose log.
    std::string name = lower_case(text);
    for (const std::string_view prefix : {"eltwise_", "binary_"}) {
        if (name.starts_with(prefix)) name.erase(0, prefix.size());
    }
    constexpr std::string_view long_suffix = "_use_dst_for_bwd";
    if (name.ends_with(long_suffix)) name.replace(name.size() - long_suffix.size(), name.size(), "_dst");
    if (name == "dw") throw NotCovered("the depthwise post-op");
    return parse_choice(name, "post-op", names);
}

void read_sum(PostOp& op, std::string_view text) {
    const Words fields = split_fields(text, ':', 4, "sum[:SCALE[:ZERO_POINT[:TYPE]]]");
    if (fields.size() > 1) op.alpha = parse_float(fields[1], "scale");
    if (fields.size() > 2) op.zero_point = parse_int32(fields[2], "zero point");
    if (fields.size() > 3) op.sum_type = parse_data_type(fields[3]);
}

void read_eltwise(PostOp& op, std::string_view text) {
    // benchdnn reads past a third number, a scale that oneDNN 3 no longer has.
    const Words fields = split_fields(text, ':', 4, "FUNCTION[:ALPHA[:BETA]]");
    if (fields.size() > 1) op.alpha = parse_float(fields[1], "alpha");
    if (fields.size() > 2) op.beta = parse_float(fields[2], "beta");
    if (fields.size() > 3) parse_float(fields[3], "scale");
}

void read_prelu(Problem& problem, PostOp& op, std::string_view text) {
    const Words fields = split_fields(text, ':', 2, "prelu[:MASK]");
    const Dims dst = problem.epilogue_dims();
    if (fields.size() > 1) op.mask = parse_mask(fields[1], problem, 0) & ((1 << dst.size()) - 1);
    problem.tensors[key::slopes(problem.post_ops.size())] = {masked(dst, op.mask), DataType::f32,
                                                             letter_tag("axb", dst.size())};
}

void read_binary(Problem& problem, std::string_view text) {
    constexpr std::string_view syntax = "OPERATION:TYPE[:MASK[:TAG[:STRIDES]]]";
    const Words fields = split_fields(text, ':', 5, syntax);
    if (fields.size() < 2) throw UsageError(fmt::format("'{}' has no data type; expected {}", text, syntax));
    TensorSpec& operand = problem.tensors[key::operand(problem.post_ops.size())] =
        parse_operand(problem, parse_data_type(fields[1]), {fields.begin() + 2, fields.end()}, 0);
    // As in benchdnn.
    if (problem.dst().groups != 0 && operand.mask == 0 && operand.strides.empty())
        give_a_row_to_each_group(problem, operand);
}

void read_select(Problem& problem, std::string_view text) {
    constexpr std::string_view syntax = "select:TYPE[.MASK[.TAG]][:MASK[.TAG]]";
    const Words inputs = split_fields(text, ':', 3, syntax);
    if (inputs.size() < 2) throw UsageError(fmt::format("'{}' has no data type; expected {}", text, syntax));
    const Words operand = split_fields(inputs[1], '.', 4, syntax);
    const Words condition = inputs.size() > 2 ? split_fields(inputs[2], '.', 3, syntax) : Words();
    const std::size_t index = problem.post_ops.size();
    problem.tensors[key::operand(index)] =
        parse_operand(problem, parse_data_type(operand[0]), {operand.begin() + 1, operand.end()}, 0);
    problem.tensors[key::condition(index)] = parse_operand(problem, DataType::s8, condition, ~0);
}

}  // namespace

void add_post_ops(Problem& problem, std::string_view text) {
    if (text.empty()) return;
    const Words entries = split(text, '+');
    constexpr std::size_t most_keys = 65534;
    if (entries.size() > most_keys) throw UsageError("too many post-ops to give each an argument key");
    for (const std::string_view entry : entries) {
        PostOp op = parse_name(entry.substr(0, entry.find(':')));
        if (op.kind == Kind::sum) {
            read_sum(op, entry);
        } else if (op.kind == Kind::eltwise) {
            read_eltwise(op, entry);
        } else if (op.kind == Kind::prelu) {
            read_prelu(problem, op, entry);
        } else if (op.alg == algorithm::binary_select) {
            read_select(problem, entry);
        } else {
            read_binary(problem, entry);
        }
        problem.post_ops.push_back(op);
    }
}

}  // namespace epifuse::bench
