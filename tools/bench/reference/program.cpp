#include "bench/reference/program.hpp"

#include <algorithm>

#include "bench/data/layout.hpp"
#include "bench/reference/conversion.hpp"
#include "bench/reference/functions.hpp"
#include "bench/reference/groups.hpp"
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

/// What a library reads from a table, for each element of dst.
Values gathered(const Problem& problem, const Inputs& inputs, const Node& node, const Values& indices) {
    const Dims& dst = problem.dst().dims;
    const Dims& own = problem.tensors.at(key::named(node.which)).dims;
    const Dims dims = with_rank(own, dst.size());
    const std::size_t gathered_axis =
        place_of_axis(problem.program.tensors[node.which].gathered_axis, own) + dst.size() - own.size();
    const Values& table = inputs.at(key::named(node.which));
    Values values(indices.size());
    for (std::int64_t index = 0; index < std::ssize(values); ++index) {
        const auto chosen = static_cast<std::int64_t>(indices[index]);
        if (chosen < 0 || chosen >= dims[gathered_axis]) continue;
        const Dims at = coordinates(index, dst);
        std::int64_t offset = 0;
        for (std::size_t axis = 0; axis < dims.size(); ++axis)
            offset = offset * dims[axis] + (axis == gathered_axis ? chosen : dims[axis] == 1 ? 0 : at[axis]);
        values[index] = table[offset];
    }
    return values;
}

/// Gives the values of a program's nodes, for each element of dst.
class Evaluator {
public:
    Evaluator(const Problem& problem, const Inputs& inputs, const std::vector<Expected>& accumulators,
              const Accuracy& accuracy)
        : nodes_(problem.program.nodes),
          dims_(problem.dst().dims),
          row_axis_(problem.has_windows() ? 1 : dims_.size() - 1),
          accumulators_(accumulators),
          accuracy_(accuracy) {
        for (std::size_t place = 0; place < nodes_.size(); ++place) {
            const Node& node = nodes_[place];
            const int tensor = key::named(node.which);
            if (node.kind == Node::Kind::input)
                loaded_[place] =
                    stretched_input(problem, inputs, tensor, problem.tensors.at(tensor).dims, dims_);
            if (node.kind == Node::Kind::gather)
                loaded_[place] = gathered(problem, inputs, node, loaded_[node.operands[0]]);
            if (!node.needs_row() || element_count(dims_) == 0) continue;
            const Expected x = std::move(evaluate({node.operands[0]}).begin()->second);
            from_rows_[place] = node.kind == Node::Kind::row
                                    ? row_value(static_cast<reduction>(node.which), x)
                                    : rotated(x, node.which);
        }
    }

    /// By node.
    std::map<int, Expected> evaluate(const std::vector<int>& wanted) const {
        std::map<int, Expected> results;
        for (const int node : wanted) results[node];
        const std::vector<int> order = nodes_behind(wanted);
        Expected values(nodes_.size());
        for (std::int64_t index = 0; index < element_count(dims_); ++index) {
            for (const int node : order) {
                // A program never fuses, so a product is rounded before anything uses it.
                const Interval value = value_of(node, index, values);
                values[node] = {to_f32(value.low), to_f32(value.high), value.nan};
            }
            for (auto& [node, elements] : results) elements.push_back(values[node]);
        }
        return results;
    }

private:
    /// In order, the nodes that each element must compute to reach `wanted`.
    std::vector<int> nodes_behind(const std::vector<int>& wanted) const {
        std::vector<bool> needed(nodes_.size());
        for (const int node : wanted) needed[node] = true;
        std::vector<int> order;
        for (int node = static_cast<int>(nodes_.size()); node-- > 0;) {
            if (!needed[node]) continue;
            order.push_back(node);
            if (nodes_[node].kind != Node::Kind::operation) continue;
            for (const int operand : nodes_[node].operands) needed[operand] = true;
        }
        std::reverse(order.begin(), order.end());
        return order;
    }

    /// The distance between neighbours along an axis, in row-major order.
    std::int64_t step_along(std::size_t axis) const {
        std::int64_t step = 1;
        while (++axis < dims_.size()) step *= dims_[axis];
        return step;
    }
    std::int64_t coordinate(std::int64_t index, std::size_t axis) const {
        return index / step_along(axis) % dims_.at(axis);
    }

    Interval value_of(int place, std::int64_t index, const Expected& earlier) const {
        const Node& node = nodes_[place];
        switch (node.kind) {
            case Node::Kind::number: return Interval::of(node.number);
            case Node::Kind::accumulator: return accumulators_.at(node.which)[index];
            case Node::Kind::input:
            case Node::Kind::gather: return Interval::of(loaded_[place][index]);
            case Node::Kind::index:
                return Interval::of(static_cast<double>(coordinate(index, place_of_axis(node.which, dims_))));
            case Node::Kind::row:
            case Node::Kind::rotation: return from_rows_[place][index];
            case Node::Kind::row_length: return Interval::of(static_cast<double>(dims_[row_axis_]));
            case Node::Kind::operation: break;
        }
        return operate(node, earlier, accuracy_);
    }

    Expected row_value(reduction kind, const Expected& x) const {
        const Dims rows = masked(dims_, ~(1 << row_axis_));
        const Expected results = reduce(kind, x, dims_, rows);
        Expected repeated;
        for_each_offset(broadcast_offsets(rows, dims_),
                        [&](std::int64_t /*index*/, std::int64_t row) { repeated.push_back(results[row]); });
        return repeated;
    }

    Expected rotated(const Expected& x, std::int64_t half) const {
        const std::int64_t distance = half * step_along(row_axis_);
        Expected y(x.size(), Interval::of(0));
        for (std::int64_t index = 0; index < std::ssize(x); ++index) {
            const std::int64_t column = coordinate(index, row_axis_);
            if (column / half % 2 != 0) {
                y[index] = x[index - distance];
            } else if (column + half < dims_[row_axis_]) {
                y[index] = multiply(x[index + distance], -1);
            }
        }
        return y;
    }

    const std::vector<Node>& nodes_;
    const Dims& dims_;
    std::size_t row_axis_;
    const std::vector<Expected>& accumulators_;
    const Accuracy& accuracy_;
    std::vector<Values> loaded_{nodes_.size()};       ///< By node: inputs and tables, at dst's sizes.
    std::vector<Expected> from_rows_{nodes_.size()};  ///< By node: row values and rotations.
};

}  // namespace

Results run_program(const Problem& problem, const Inputs& inputs, const std::vector<Expected>& accumulators,
                    const Accuracy& accuracy) {
    const Program& program = problem.program;
    std::vector<int> wanted;
    if (problem.writes_dst()) wanted.push_back(program.result);
    for (const NamedTensor& tensor : program.tensors) {
        if (tensor.is_output) wanted.push_back(tensor.written);
    }
    const std::map<int, Expected> written =
        Evaluator(problem, inputs, accumulators, accuracy).evaluate(wanted);

    Results results{problem.writes_dst() ? written.at(program.result) : Expected()};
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
