#include "core/post_ops.hpp"

#include <epifuse/arguments.hpp>

namespace epifuse {

std::vector<Operand> operands_of(const PostOp& op, int index, const Layout& dst) {
    const std::string name = describe(op, index);
    const int key = EPIFUSE_ARG_ATTR_MULTIPLE_POST_OP(index);
    std::vector<Operand> operands;
    if (const auto* sum = std::get_if<SumOp>(&op)) {
        operands.push_back({"old dst", EPIFUSE_ARG_DST, dst});
        if (sum->type != DataType::undef) operands.back().layout.type = sum->type;
    } else if (const auto* binary = std::get_if<BinaryOp>(&op)) {
        operands.push_back({name + ": operand", key | EPIFUSE_ARG_SRC_1, binary->operand});
        if (binary->condition)
            operands.push_back({name + ": condition", key | EPIFUSE_ARG_SRC_2, *binary->condition});
    } else if (const auto* prelu = std::get_if<PreluOp>(&op)) {
        operands.push_back({name + ": slopes", key | EPIFUSE_ARG_WEIGHTS,
                            channels_last_layout(masked(dst.dims(), prelu->mask), DataType::f32)});
    }
    return operands;
}

Program as_program(const std::vector<PostOp>& post_ops, const Layout& dst, bool has_accumulator,
                   Program program) {
    using StepKind = Program::Step::Kind;
    const auto add = [&](Program::Step step) {
        program.steps.push_back(std::move(step));
        return static_cast<int>(program.steps.size()) - 1;
    };
    for (int index = 0; const PostOp& op : post_ops) {
        const int x = program.dst_step ? *program.dst_step
                                       : add({has_accumulator ? StepKind::accumulator : StepKind::constant});
        Program::Step step{.kind = StepKind::prelu, .args = {x, -1, -1}, .label = describe(op, index)};
        for (int place = 1; Operand & operand : operands_of(op, index++, dst)) {
            step.args[place++] =
                add({.kind = StepKind::input, .number = static_cast<int>(program.tensors.size())});
            program.tensors.push_back({.name = {},
                                       .layout = std::move(operand.layout),
                                       .key = operand.argument,
                                       .label = operand.name,
                                       .is_flat = std::holds_alternative<PreluOp>(op)});
        }
        if (const auto* sum = std::get_if<SumOp>(&op)) {
            step = {StepKind::sum, step.args, 0, {}, sum->scale, static_cast<float>(sum->zero_point),
                    step.label};
        } else if (const auto* eltwise = std::get_if<EltwiseOp>(&op)) {
            step = {StepKind::eltwise, step.args,     0,         eltwise->function,
                    eltwise->alpha,    eltwise->beta, step.label};
        } else if (const auto* binary = std::get_if<BinaryOp>(&op)) {
            step.kind = binary->condition ? StepKind::select : StepKind::binary;
            step.function = binary->function;
            if (binary->condition) step.args = {step.args[2], x, step.args[1]};
        }
        program.dst_step = add(std::move(step));
    }
    return program;
}

}  // namespace epifuse
