#include "bench/parse/expression.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include <fmt/core.h>

#include "bench/parse/text.hpp"

namespace epifuse::bench {
namespace {

using enum algorithm;

/// Only nesting makes the reader recurse; a chain of operators does not.
constexpr int deepest_nesting = 200;

struct Operator {
    std::string_view symbol;
    int precedence;
    algorithm alg = undef;
};

/// A symbol comes before any that it starts with.
constexpr auto operators = std::to_array<Operator>({{"||", 0},
                                                    {"&&", 1},
                                                    {"==", 2, binary_eq},
                                                    {"!=", 2, binary_ne},
                                                    {"<=", 3, binary_le},
                                                    {">=", 3, binary_ge},
                                                    {"<", 3, binary_lt},
                                                    {">", 3, binary_gt},
                                                    {"+", 4, binary_add},
                                                    {"-", 4, binary_sub},
                                                    {"*", 5, binary_mul},
                                                    {"/", 5, binary_div}});

/// Its arguments are so many values, then so many plain numbers: alpha and beta.
struct Function {
    algorithm alg;
    int values = 1;
    int numbers = 0;
    std::optional<float> default_alpha = {};
};

Function find_function(std::string_view name) {
    static const std::vector<std::pair<std::string_view, Function>> functions = {
        {"abs", {eltwise_abs}},
        {"clip", {eltwise_clip, 1, 2}},
        {"cos", {eltwise_cos}},
        {"elu", {eltwise_elu, 1, 1, 1}},
        {"erf", {eltwise_erf}},
        {"exp", {eltwise_exp}},
        {"gelu_erf", {eltwise_gelu_erf}},
        {"gelu_tanh", {eltwise_gelu_tanh}},
        {"hardsigmoid", {eltwise_hardsigmoid, 1, 2}},
        {"hardswish", {eltwise_hardswish, 1, 2}},
        {"index", {undef, 0, 1}},
        {"layer_norm", {undef, 1, 1}},
        {"linear", {eltwise_linear, 1, 2}},
        {"log", {eltwise_log}},
        {"log_softmax", {undef}},
        {"logistic", {eltwise_logistic}},
        {"max", {binary_max, 2}},
        {"min", {binary_min, 2}},
        {"mish", {eltwise_mish}},
        {"pow", {eltwise_pow, 1, 1}},
        {"relu", {eltwise_relu, 1, 1, 0}},
        {"rms_norm", {undef, 1, 1}},
        {"rotate_half", {undef}},
        {"round", {eltwise_round}},
        {"row_absmax", {undef}},
        {"row_max", {undef}},
        {"row_mean", {undef}},
        {"row_min", {undef}},
        {"row_sum", {undef}},
        {"rsqrt", {undef}},
        {"select", {binary_select, 3}},
        {"sin", {eltwise_sin}},
        {"soft_relu", {eltwise_soft_relu, 1, 1, 1}},
        {"softmax", {undef}},
        {"sqrt", {eltwise_sqrt}},
        {"square", {eltwise_square}},
        {"swish", {eltwise_swish, 1, 1, 1}},
        {"tanh", {eltwise_tanh}},
    };
    if (name.starts_with("reduce_"))
        throw UsageError("a reduction must be all that is assigned to a declared output");
    return parse_choice(name, "function", functions);
}

const std::map<std::string_view, Node>& built_ins() {
    const auto accumulator = [](int which) {
        return Node{.kind = Node::Kind::accumulator, .which = which, .follows_data = true};
    };
    static const std::map<std::string_view, Node> nodes = {
        {"acc", accumulator(0)},
        {"acc0", accumulator(0)},
        {"acc1", accumulator(1)},
        {"inf", {.number = std::numeric_limits<float>::infinity()}},
        {"nan", {.number = std::numeric_limits<float>::quiet_NaN()}}};
    return nodes;
}

}  // namespace

bool ExpressionReader::is_built_in(std::string_view name) { return built_ins().contains(name); }

int ExpressionReader::add(Node node) {
    for (const int operand : node.operands) node.follows_data |= nodes_[operand].follows_data;
    nodes_.push_back(std::move(node));
    return static_cast<int>(nodes_.size()) - 1;
}

int ExpressionReader::operation(algorithm alg, std::vector<int> operands) {
    const PostOp op{operands.size() == 1 ? PostOp::Kind::eltwise : PostOp::Kind::binary, alg};
    return add({.kind = Node::Kind::operation, .op = op, .operands = std::move(operands)});
}

float ExpressionReader::read_number() {
    const std::size_t place = scanner_.place();
    const int node = read();
    if (nodes_[node].kind != Node::Kind::number) scanner_.refuse(place, "expected a plain number");
    return nodes_[node].number;
}

int ExpressionReader::read_whole_number(std::string_view what, int lowest, int highest) {
    const std::size_t place = scanner_.place();
    const double value = read_number();
    if (value != std::trunc(value) || value < lowest || value > highest)
        scanner_.refuse(place, fmt::format("{} must be a whole number from {} to {}", what, lowest, highest));
    return static_cast<int>(value);
}

int ExpressionReader::read_operators(int least_precedence) {
    int x = read_unary();
    for (;;) {
        const auto next = std::find_if(operators.begin(), operators.end(),
                                       [&](const Operator& known) { return scanner_.is_at(known.symbol); });
        if (next == operators.end() || next->precedence < least_precedence) return x;
        scanner_.take(next->symbol);
        const int y = read_operators(next->precedence + 1);
        if (next->alg != undef) {
            x = operation(next->alg, {x, y});
            continue;
        }
        const int yes = number(1);
        const int no = number(0);
        const int y_holds = select(y, yes, no);
        x = next->symbol == "&&" ? select(x, y_holds, no) : select(x, yes, y_holds);
    }
}

int ExpressionReader::read_unary() {
    if (depth_++ > deepest_nesting)
        scanner_.refuse(scanner_.place(),
                        fmt::format("this is nested more than {} deep; give a part a name", deepest_nesting));
    int x = 0;
    if (scanner_.take("-")) {
        x = read_unary();
        x = nodes_[x].kind == Node::Kind::number ? number(-nodes_[x].number)
                                                 : operation(binary_mul, {x, number(-1)});
    } else if (scanner_.take("!")) {
        x = operation(binary_eq, {read_unary(), number(0)});
    } else {
        x = read_primary();
    }
    --depth_;
    return x;
}

int ExpressionReader::read_primary() {
    if (const std::optional<float> value = scanner_.take_number()) return number(*value);
    if (scanner_.take("(")) {
        const int x = read();
        scanner_.expect(")");
        return x;
    }
    const std::size_t place = scanner_.place();
    const std::string name = scanner_.take_name();
    if (name.empty()) scanner_.refuse_for_lack_of("a value");
    return scanner_.take("(") ? read_call(name, place) : look_up(name, place);
}

int ExpressionReader::look_up(const std::string& name, std::size_t place) {
    if (defines(name)) return names_.at(name);
    if (is_built_in(name)) return add(built_ins().at(name));
    Words known;
    for (const auto& entry : built_ins()) known.push_back(entry.first);
    for (const auto& entry : names_) known.push_back(entry.first);
    scanner_.refuse(place,
                    fmt::format("'{}' is neither an input nor assigned a value yet; did you mean '{}'?", name,
                                nearest_word(name, known)));
}

int ExpressionReader::formula(std::string_view function, int x, float epsilon) {
    const auto inner = [&](std::string_view name, int argument) { return formula(name, argument, epsilon); };
    const auto inverse = [&](int value) { return operation(binary_div, {number(1), value}); };
    if (function == "rsqrt") return inverse(operation(eltwise_sqrt, {x}));
    if (function == "row_sum") return row(reduction::sum, x);
    if (function == "row_max") return row(reduction::max, x);
    if (function == "row_min") return row(reduction::min, x);
    if (function == "row_absmax") return row(reduction::absmax, x);
    if (function == "row_mean")
        return operation(binary_div, {inner("row_sum", x), add({.kind = Node::Kind::row_length})});
    if (function == "layer_norm") return inner("rms_norm", operation(binary_sub, {x, inner("row_mean", x)}));
    if (function == "rms_norm") {
        const int variance = inner("row_mean", operation(eltwise_square, {x}));
        return operation(binary_mul, {x, inner("rsqrt", operation(binary_add, {variance, number(epsilon)}))});
    }
    const int shifted = operation(binary_sub, {x, inner("row_max", x)});
    const int powers = operation(eltwise_exp, {shifted});
    const int total = inner("row_sum", powers);
    if (function == "softmax") return operation(binary_mul, {powers, inverse(total)});
    return operation(binary_sub, {shifted, operation(eltwise_log, {total})});
}

int ExpressionReader::read_rotation() {
    const int x = read();
    if (!scanner_.take(",")) scanner_.refuse_for_lack_of("',': rotate_half takes 2 arguments");
    const int half = read_whole_number("the half", 1, largest_whole_number);
    if (!scanner_.take(")")) scanner_.refuse_for_lack_of("')': rotate_half takes 2 arguments");
    return add({.kind = Node::Kind::rotation, .which = half, .operands = {x}});
}

int ExpressionReader::read_call(const std::string& name, std::size_t place) {
    if (name == "rotate_half") return read_rotation();
    const Function function = scanner_.blaming(place, [&] { return find_function(name); });
    const int most = function.values + function.numbers;
    const int least = function.default_alpha ? most - 1 : most;
    const std::string takes = fmt::format("{} takes {}{} argument{}", name, least < most ? "1 or " : "", most,
                                          most == 1 ? "" : "s");
    std::vector<int> values;
    std::array<float, 2> numbers = {function.default_alpha.value_or(0), 0};
    for (int argument = 0; argument < most && (argument < least || !scanner_.is_at(")")); ++argument) {
        if (argument > 0 && !scanner_.take(",")) scanner_.refuse_for_lack_of("',': " + takes);
        if (argument < function.values) {
            values.push_back(read());
        } else {
            numbers.at(argument - function.values) = read_number();
        }
    }
    if (!scanner_.take(")")) scanner_.refuse_for_lack_of("')': " + takes);

    if (name == "index") {
        const float axis = numbers[0];
        if (axis != std::trunc(axis) || axis < -EPIFUSE_MAX_NDIMS || axis >= EPIFUSE_MAX_NDIMS)
            scanner_.refuse(place, fmt::format("no tensor has an axis {}", axis));
        return add({.kind = Node::Kind::index, .which = static_cast<int>(axis)});
    }
    if (function.alg == undef) {
        const std::size_t first = nodes_.size();
        const int last = formula(name, values[0], numbers[0]);
        for (Node& inside : std::span(nodes_).subspan(first)) inside.is_inside_call = true;
        nodes_[last].call = {name, values[0], numbers[0]};
        return last;
    }
    if (function.alg == eltwise_pow) numbers = {1, numbers[0]};
    const int call = operation(function.alg, std::move(values));
    nodes_[call].op.alpha = numbers[0];
    nodes_[call].op.beta = numbers[1];
    return call;
}

}  // namespace epifuse::bench
