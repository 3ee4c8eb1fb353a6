#include "ir/operators.hpp"

#include "core/error.hpp"

namespace epifuse::ir {

Value apply(Op op, std::initializer_list<Arg> args, std::uint32_t imm) {
    Builder* builder = nullptr;
    for (const Arg& arg : args)
        if (arg.value.builder) builder = arg.value.builder;
    ensure(builder != nullptr, "an op needs an argument that is no literal");

    std::array<Value, 3> values{};
    std::size_t count = 0;
    for (const Arg& arg : args)
        values[count++] = arg.value.builder ? arg.value : builder->constant(arg.type, arg.bits);

    const char result = info(op).signature.front();
    Type type = values[count - 1].type();
    if (result != 'T') type = result == 'f' ? Type::f32 : result == 'i' ? Type::i32 : Type::mask;
    return builder->apply(op, type, std::span(values).first(count), imm);
}

}  // namespace epifuse::ir
