#include "bench/backend/program.hpp"

namespace epifuse::bench {
namespace {

expression operate(program& made, const Program& text, const Node& node,
                   const std::vector<expression>& values) {
    std::vector<expression> x;
    for (const int operand : node.operands) x.push_back(values[operand]);
    const auto is_number = [&](int operand) { return text.nodes[operand].kind == Node::Kind::number; };
    if (std::all_of(node.operands.begin(), node.operands.end(), is_number))
        x[0] = made.constant(text.nodes[node.operands[0]].number);

    if (x.size() == 1) return eltwise(node.op.alg, x[0], node.op.alpha, node.op.beta);
    return x.size() == 2 ? binary(node.op.alg, x[0], x[1]) : select(x[0], x[1], x[2]);
}

/// The only argument of a function, which must belong to the program.
expression argument(program& made, const Program& text, int node, const std::vector<expression>& values) {
    return text.nodes[node].kind == Node::Kind::number ? made.constant(text.nodes[node].number)
                                                       : values[node];
}

expression call(const Call& call, const expression& x) {
    const std::string& name = call.function;
    if (name == "rsqrt") return rsqrt(x);
    if (name == "row_sum") return row_sum(x);
    if (name == "row_mean") return row_mean(x);
    if (name == "row_max") return row_max(x);
    if (name == "row_min") return row_min(x);
    if (name == "row_absmax") return row_absmax(x);
    if (name == "softmax") return softmax(x);
    if (name == "log_softmax") return log_softmax(x);
    return name == "rms_norm" ? rms_norm(x, call.epsilon) : layer_norm(x, call.epsilon);
}

}  // namespace

program make_program(const Problem& problem, const std::function<memory::desc(const TensorSpec&)>& describe) {
    const Program& text = problem.program;
    const auto desc_of = [&](std::size_t tensor) { return describe(problem.tensors.at(key::named(tensor))); };
    program made;
    std::vector<expression> values;
    for (const Node& node : text.nodes) {
        if (node.is_inside_call) {
            values.push_back(node.call ? call(*node.call, argument(made, text, node.call->argument, values))
                                       : expression());
            continue;
        }
        switch (node.kind) {
            case Node::Kind::number: values.emplace_back(node.number); break;
            case Node::Kind::accumulator: values.push_back(made.accumulator(node.which)); break;
            case Node::Kind::index: values.push_back(made.index(node.which)); break;
            case Node::Kind::input:
                values.push_back(made.input(text.tensors[node.which].name, desc_of(node.which)));
                break;
            case Node::Kind::gather: {
                const NamedTensor& table = text.tensors[node.which];
                values.push_back(made.gather(table.name, desc_of(node.which), table.gathered_axis,
                                             values[node.operands[0]]));
                break;
            }
            case Node::Kind::rotation:
                values.push_back(rotate_half(argument(made, text, node.operands[0], values), node.which));
                break;
            default: values.push_back(operate(made, text, node, values));
        }
    }
    if (problem.writes_dst()) made.store("dst", values[text.result]);
    for (std::size_t index = 0; index < text.tensors.size(); ++index) {
        const NamedTensor& tensor = text.tensors[index];
        if (!tensor.is_output) continue;
        made.output(tensor.name, desc_of(index));
        if (tensor.reduced) {
            made.reduce(tensor.name, *tensor.reduced, values[tensor.written]);
        } else {
            made.store(tensor.name, values[tensor.written]);
        }
    }
    return made;
}

}  // namespace epifuse::bench
