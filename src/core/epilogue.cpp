#include "core/epilogue.hpp"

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

Operand operand_of(const Program& program, int tensor) {
    return {program.tensors[tensor].describe(), Program::key_of(tensor), program.tensors[tensor].layout};
}

int second_key(int key) {
    const int kind = key & (EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_ATTR_ZERO_POINTS);
    if (key == (kind | EPIFUSE_ARG_WEIGHTS)) return kind | EPIFUSE_ARG_WEIGHTS_1;
    return key == EPIFUSE_ARG_BIAS ? EPIFUSE_ARG_BIAS_1 : key;
}

Operand for_accumulator(Operand operand, int number) {
    if (number == 0 || second_key(operand.argument) == operand.argument) return operand;
    return {"second " + operand.name, second_key(operand.argument), std::move(operand.layout)};
}

}  // namespace epifuse
