#include "ir/fold.hpp"

#include <algorithm>

#include "ir/evaluate.hpp"

namespace epifuse::ir {
namespace {

constexpr auto one = std::bit_cast<std::uint32_t>(1.f);
constexpr auto negative_zero = std::bit_cast<std::uint32_t>(-0.f);

/// The other argument, if the second is `neutral`, or the first is and the op commutes.
std::optional<Value> without(std::uint32_t neutral, std::span<const Value> args, bool commutes) {
    if (args[1].bits() == neutral) return args[0];
    if (commutes && args[0].bits() == neutral) return args[1];
    return std::nullopt;
}

/// Whether `x` is the result of an `op`, min or max, whose bound is at least as tight as `bound`.
bool is_bounded(Value x, Op op, float bound, bool may_look_further = true) {
    const Node& node = x.node();
    if (node.op != Op::min && node.op != Op::max) return false;
    const std::optional<std::uint32_t> bits = Value{x.builder, node.args[0]}.bits();
    if (!bits) return false;
    const auto own_bound = std::bit_cast<float>(*bits);
    if (!(op == Op::max ? own_bound >= bound : own_bound <= bound)) return false;
    // The other half of a clamp gives its own bound or its argument.
    return node.op == op || (may_look_further && is_bounded({x.builder, node.args[1]}, op, bound, false));
}

}  // namespace

std::optional<Value> fold(Op op, Type type, std::span<const Value> args, std::uint32_t imm) {
    if (!is_arithmetic(op)) return std::nullopt;
    Builder& b = *args[0].builder;
    if (std::all_of(args.begin(), args.end(), [](Value arg) { return arg.bits().has_value(); })) {
        std::array<std::uint32_t, 3> bits{};
        for (std::size_t i = 0; i < args.size(); ++i) bits[i] = args[i].node().imm;
        return b.constant(type, evaluate(b.graph(), {.op = op, .type = type, .imm = imm}, bits));
    }
    switch (op) {
        case Op::add: return without(negative_zero, args, true);
        case Op::mul: return without(one, args, true);
        case Op::div: return without(one, args, false);
        case Op::int_mul: return without(1, args, true);
        case Op::sub:
        case Op::int_sub: return without(0, args, false);
        case Op::int_add:
        case Op::bit_or:
        case Op::bit_xor: return without(0, args, true);
        case Op::fma:
            if (const auto factor = without(one, args, true))
                return b.apply(Op::add, type, {*factor, args[2]});
            if (args[2].bits() == negative_zero) return b.apply(Op::mul, type, args.first(2));
            break;
        case Op::min:
        case Op::max:
            if (const auto bound = args[0].bits();
                bound && is_bounded(args[1], op, std::bit_cast<float>(*bound)))
                return args[1];
            break;
        case Op::shift_left:
        case Op::shift_right:
        case Op::shift_right_signed:
            if (imm == 0) return args[0];
            break;
        case Op::bitcast:
            if (args[0].type() == type) return args[0];
            if (args[0].node().op == Op::bitcast) return Value{&b, args[0].node().args[0]};
            break;
        case Op::select:
            if (const auto condition = args[0].bits()) return *condition != 0 ? args[1] : args[2];
            if (args[1].id == args[2].id) return args[1];
            break;
        default: break;
    }
    return std::nullopt;
}

}  // namespace epifuse::ir
