#include "ir/program_context.hpp"

#include <fmt/core.h>

#include <utility>

#include "ir/binary.hpp"
#include "ir/operators.hpp"
#include "ir/reduce.hpp"

namespace epifuse::ir {
namespace {

using Kind = Program::Step::Kind;

/// For each step, how many outputs and other needed steps take it.
std::vector<int> count_uses(const Program& program) {
    std::vector<int> uses(program.steps.size());
    if (program.dst_step) ++uses[*program.dst_step];
    for (const Program::Tensor& tensor : program.tensors)
        if (tensor.step) ++uses[*tensor.step];
    for (auto step = std::ssize(uses) - 1; step >= 0; --step)
        for (const int arg : program.steps[step].args)
            if (arg >= 0 && uses[step] > 0) ++uses[arg];
    return uses;
}

class ProgramContext {
public:
    ProgramContext(BindingBuilder& b, const Program& program, const std::function<Value(int)>& accumulator)
        : b_(b), program_(program), accumulator_(accumulator), values_(program.steps.size()) {}

    Value build(Precision last) {
        const std::vector<int> uses = count_uses(program_);
        // A reorder's src is to be the first tensor after dst.
        if (program_.steps[0].kind == Kind::accumulator && uses[0] > 0) value_of(0);
        for (int step = 0; step < std::ssize(uses); ++step) {
            const bool is_last = step == program_.dst_step && uses[step] == 1;
            if (uses[step] > 0 && program_.steps[step].args[0] >= 0)
                values_[step] = compute(step, is_last ? last : Precision::full);
            // At once, so that the value holds no register until the end.
            for (int tensor = 0; tensor < std::ssize(program_.tensors); ++tensor)
                if (program_.tensors[tensor].step == step) write(tensor, to_float(value_of(step)));
        }
        return program_.dst_step ? to_float(value_of(*program_.dst_step)) : Value{};
    }

private:
    /// Steps without arguments wait for their first use: people declare all their inputs first.
    Value value_of(int step) {
        if (!values_[step].builder) values_[step] = fetch(program_.steps[step]);
        return values_[step];
    }

    Value fetch(const Program::Step& step) {
        if (step.kind == Kind::constant) return b_.constant(step.alpha);
        if (step.kind == Kind::accumulator) {
            Value& sum = accumulators_.at(step.number);
            return sum.builder ? sum : sum = accumulator_(step.number);
        }
        if (step.kind == Kind::index) {
            const int axis = step.number < 0 ? step.number + b_.dst().rank() : step.number;
            Value& coordinate = indices_.at(axis);
            return coordinate.builder ? coordinate : coordinate = index(axis);
        }
        b_.begin_origin(program_.tensors[step.number].describe());
        if (const auto& gather = program_.tensors[step.number].gather)
            return load_gathered(step.number, *gather);
        const Value element = b_.load(operand_of(program_, step.number));
        const std::optional<reduction> kind = program_.tensors[step.number].reduced_by;
        return kind ? from_partial(*kind, element) : element;
    }

    Value load_gathered(int tensor, Program::Gather gather) {
        Operand table = operand_of(program_, tensor);
        const Operand indices = operand_of(program_, gather.indices);
        const Axis along = std::exchange(table.layout.axes[gather.axis], Axis{});
        const auto axes_of = [&](const Layout& layout) {
            return varying_axes(layout.dims()) << (b_.dst().rank() - layout.rank());
        };
        const int bound = b_.bind(Gathered{table, along}, table.name, table.layout.type,
                                  axes_of(table.layout) | axes_of(indices.layout));
        b_.bind(indices);
        return b_.load(bound);
    }

    Value index(int axis) {
        Layout layout{DataType::s32};
        for (const Dim size : b_.dst().dims()) layout.axes.push_back({size, layout.rank() == axis ? 1 : 0});
        const std::string name = fmt::format("index along axis {}", axis);
        b_.begin_origin(name);
        return to_float(b_.load(b_.bind(Index{layout}, name, DataType::s32, axis_bit(axis)), Op::load_index));
    }

    Value compute(int number, Precision precision) {
        const Program::Step& step = program_.steps[number];
        std::array<Value, 3> x;
        for (int i = 0; i < 3 && step.args[i] >= 0; ++i) x[i] = value_of(step.args[i]);
        b_.begin_origin(program_.describe(number));
        // A condition may stay an integer.
        for (int i = step.kind == Kind::select ? 1 : 0; i < 3 && step.args[i] >= 0; ++i)
            x[i] = to_float(x[i]);
        switch (step.kind) {
            case Kind::eltwise: return eltwise({step.function, step.alpha, step.beta}, x[0], precision);
            case Kind::binary: return binary(step.function, x[0], x[1]);
            case Kind::sum: return fma(x[1] - step.beta, step.alpha, x[0]);
            case Kind::prelu: return select(x[0] >= 0.f, x[0], x[0] * x[1]);
            default: return select_if_nonzero(x[0], x[1], x[2]);
        }
    }

    void write(int tensor, Value x) {
        Operand output = operand_of(program_, tensor);
        std::vector<Axis>& axes = output.layout.axes;
        axes.insert(axes.begin(), b_.dst().axes.size() - axes.size(), Axis{});
        b_.begin_origin(output.name);
        const std::optional<reduction> kind = program_.tensors[tensor].reduced_by;
        if (!kind) return b_.store_extra(output, x);
        const int partials = b_.bind(Reduced{output, *kind}, output.name, partial_type(*kind),
                                     varying_axes(output.layout.dims()));
        b_.apply(Op::reduce, Type::none, {to_partial(*kind, x)}, partials);
    }

    BindingBuilder& b_;
    const Program& program_;
    const std::function<Value(int)>& accumulator_;
    std::vector<Value> values_;
    /// Any number of steps may ask for these, but their tensors must be bound once.
    std::array<Value, 2> accumulators_{};
    std::array<Value, max_rank> indices_{};
};

}  // namespace

Value build_program(BindingBuilder& b, const Program& program, const std::function<Value(int)>& accumulator,
                    Precision last) {
    return ProgramContext(b, program, accumulator).build(last);
}

}  // namespace epifuse::ir
