#include "core/epilogue.hpp"

#include <epifuse/arguments.hpp>

namespace epifuse {

Operand operand_of(const Program& program, int tensor) {
    return {program.tensors[tensor].describe(), program.tensors[tensor].key, program.tensors[tensor].layout};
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
