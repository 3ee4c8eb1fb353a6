#include "bench/reference/program.hpp"

#include "bench/reference/conversion.hpp"
#include "bench/reference/functions.hpp"
#include "bench/reference/reduction.hpp"

namespace epifuse::bench {
namespace {

Interval select(const Interval& condition, const Interval& x, const Interval& y) {
    const bool may_be_true = condition.nan || condition.low < 0 || condition.high > 0;
    return (may_be_true ? x : Interval()).with(condition.contains(0) ? y : Interval());
}

Interval operate(const Node& node, const Expected& values, const Accuracy& accuracy) {
    const auto x = [&](std::size_t operand) { return values[node.operands[operand]]; };
    if (node.operands.size() == 1) return eltwise(node.op, x(0), accuracy);
    return node.operands.size() == 2 ? binary(node.op.alg, x(0), x(1)) : select(x(0), x(1), x(2));
}

/// For each element of dst, the nodes that `wanted` has a key for.
void evaluate(const Problem& problem, const Inputs& inputs, const std::vector<Expected>& accumulators,
              const Accuracy& accuracy, std::map<int, Expected>& wanted) {
    const Program& program = problem.program;
    const Dims& dims = problem.dst().dims;
    std::vector<Values> stretched(program.tensors.size());
    for (const Node& node : program.nodes) {
        if (node.kind != Node::Kind::input) continue;
        const int tensor = key::named(node.which);
        stretched[node.which] = broadcast(inputs.at(tensor), problem.tensors.at(tensor).dims, dims);
    }

    Expected values;
    for (std::int64_t index = 0; index < element_count(dims); ++index) {
        const Dims at = coordinates(index, dims);
        const auto value_of = [&](const Node& node) {
            switch (node.kind) {
                case Node::Kind::number: return Interval::of(node.number);
                case Node::Kind::accumulator: return accumulators.at(node.which)[index];
                case Node::Kind::input: return Interval::of(stretched[node.which][index]);
                case Node::Kind::index:
                    return Interval::of(
                        static_cast<double>(at.at(node.which + (node.which < 0 ? at.size() : 0))));
                case Node::Kind::operation: break;
            }
            return operate(node, values, accuracy);
        };
        values.clear();
        for (const Node& node : program.nodes) {
            // A program never fuses, so a product is rounded before anything uses it.
            const Interval value = value_of(node);
            values.push_back({to_f32(value.low), to_f32(value.high), value.nan});
        }
        for (auto& [node, elements] : wanted) elements.push_back(values[node]);
    }
}

}  // namespace

Results run_program(const Problem& problem, const Inputs& inputs, const std::vector<Expected>& accumulators,
                    const Accuracy& accuracy) {
    const Program& program = problem.program;
    std::map<int, Expected> written = {{program.result, {}}};
    for (const NamedTensor& tensor : program.tensors) {
        if (tensor.is_output) written[tensor.written];
    }
    evaluate(problem, inputs, accumulators, accuracy, written);

    Results results{written.at(program.result)};
    Modes modes;
    modes.overflow = problem.modes.overflow;
    for (std::size_t index = 0; index < program.tensors.size(); ++index) {
        const NamedTensor& tensor = program.tensors[index];
        if (!tensor.is_output) continue;
        const TensorSpec& spec = problem.tensors.at(key::named(index));
        const Expected& values = written.at(tensor.written);
        Expected& output = results.extra_outputs[key::named(index)];
        output = tensor.reduced ? reduce(*tensor.reduced, values, problem.dst().dims, spec.dims) : values;
        for (Interval& x : output) x = converted(x, spec.type, modes, accuracy);
    }
    return results;
}

bool ends_in_approximation(const Program& program) {
    std::vector<bool> needed(program.nodes.size());
    for (const NamedTensor& tensor : program.tensors) {
        if (tensor.is_output) needed[tensor.written] = true;
    }
    for (std::size_t node = needed.size(); node-- > 0;) {
        if (!needed[node]) continue;
        for (const int operand : program.nodes[node].operands) needed[operand] = true;
    }
    const Node& last = program.nodes[program.result];
    return !needed[program.result] && last.kind == Node::Kind::operation && is_approximated(last.op);
}

}  // namespace epifuse::bench
