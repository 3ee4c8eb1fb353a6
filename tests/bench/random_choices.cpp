#include "random_choices.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

namespace epifuse::bench {

int RandomChoices::size(int most) {
    if (one_in(8)) return 1;
    if (most < 16 || one_in(2)) return between(1, most);
    const int multiple = 8 * between(1, most / 8);
    return std::min(most, multiple + between(-1, 1));
}

int RandomChoices::magnitude(int most) {
    const int unit = 1 << between(0, static_cast<int>(std::bit_width<unsigned>(most)) - 1);
    const int number = between(unit, std::min(most, 2 * unit - 1));
    if (unit < 16 || one_in(3)) return number;
    const int multiple = std::max(unit >> between(0, 3), 16);
    return number / multiple * multiple + (one_in(3) ? between(-1, 1) : 0);
}

std::string RandomChoices::axis_order(std::size_t rank) {
    std::string order("abcdefghijkl", rank);
    if (one_in(2)) return order;
    for (int last = static_cast<int>(rank) - 1; last > 0; --last)
        std::swap(order[last], order[between(0, last)]);
    return order;
}

std::string RandomChoices::tag(std::size_t rank) {
    std::string text = axis_order(rank);
    for (int blocks = may_block_ && one_in(4) ? between(1, 2) : 0; blocks > 0; --blocks) {
        const int axis = between(0, static_cast<int>(rank) - 1);
        const auto letter = static_cast<char>('a' + axis);
        std::replace(text.begin(), text.begin() + static_cast<int>(rank), letter,
                     static_cast<char>('A' + axis));
        text += pick({"2", "3", "4", "8", "16"}) + letter;
    }
    return text;
}

std::string RandomChoices::strides(const Dims& dims) {
    const std::string order = axis_order(dims.size());
    Dims result(dims.size());
    std::int64_t stride = one_in(4) ? between(2, 3) : 1;
    for (std::size_t place = order.size(); place-- > 0;) {
        const std::size_t axis = order[place] - 'a';
        result[axis] = stride;
        stride = stride * dims[axis] + between(0, 5);
    }
    return to_text(result);
}

std::string RandomChoices::post_op(const Dims& dst) {
    const int kind = between(0, 9);
    if (kind < 4) {
        return pick({"relu",
                     "relu:0.25",
                     "abs",
                     "clip:-1:2",
                     "clip_v2:0:6",
                     "elu:0.5",
                     "exp",
                     "gelu_erf",
                     "gelu_tanh",
                     "hardsigmoid:0.25:0.5",
                     "hardswish:0.1667:0.5",
                     "linear:0.7:0.3",
                     "linear:-2:1",
                     "log",
                     "logistic",
                     "mish",
                     "pow:1:2",
                     "pow:0.5:1.7",
                     "round",
                     "soft_relu:1",
                     "sqrt",
                     "square",
                     "swish:1",
                     "tanh"});
    }
    if (kind == 4) return pick({"sum", "sum:0.5", "sum:-1.5:2"});

    const int operand_mask = mask(dst.size());
    const std::string operand_type = type();
    const std::string operand_tag = one_in(2) ? "any" : tag(dst.size());
    if (kind == 5 && one_in(2)) return "prelu:" + std::to_string(operand_mask);
    if (kind == 5) {
        std::string text = fmt::format("select:{}.{}.{}", operand_type, operand_mask, operand_tag);
        if (one_in(2)) return text;
        const int condition_mask = mask(dst.size());
        return fmt::format("{}:{}.{}", text, condition_mask, tag(dst.size()));
    }
    std::string text = one_in(5) ? pick({"ge", "gt", "le", "lt", "eq", "ne"})
                                 : pick({"add", "sub", "mul", "div", "min", "max"});
    text += fmt::format(":{}:{}:{}", operand_type, operand_mask, operand_tag);
    if (one_in(8)) text += fmt::format(":{}", strides(masked(dst, operand_mask)));
    return text;
}

std::string RandomChoices::post_ops(const Dims& dst) {
    std::string chain;
    for (int left = between(0, one_in(8) ? 10 : 3); left > 0; --left)
        chain += post_op(dst) + (left > 1 ? "+" : "");
    return chain;
}

}  // namespace epifuse::bench
