#include "cpu/arithmetic.hpp"

#include "cpu/lower.hpp"
#include "ir/operators.hpp"

namespace epifuse::cpu {
namespace {

using ir::Op;
using ir::Value;
using x64::Product;

constexpr AxisSet staging_axes = staging_rows | staging_lanes;

/// An element in the low bits of a lane, widened to a field and with nothing above it.
Value load_field(ir::Builder& b, int tensor, int field_bytes) {
    const DataType type = b.graph().tensors[tensor].type;
    if (field_bytes == bytes_of(type)) return b.load(tensor, Op::load_bits);
    const Value x = b.load(tensor);
    return type == DataType::s8 ? x & 0xffff : as_int(x);
}

}  // namespace

std::string_view Arithmetic::name() const {
    switch (product) {
        case Product::f32: return "f32 products";
        case Product::bf16_pairs: return "products of bf16 pairs";
        case Product::s16_pairs: return "products of s16 pairs";
        default: return "products of 8-bit quads";
    }
}

Arithmetic choose_arithmetic(const x64::Target& target, DataType src, DataType weights, bool is_depthwise) {
    const int bytes = bytes_of(weights);
    // A lane's src is one zero-extended 16-bit half, so whatever is above the weight's half does not count.
    if (is_depthwise)
        return {is_int8(weights) ? Product::s16_pairs : Product::f32, {1, 4}, {1, bytes}, 0, true};
    if (weights == DataType::f32) return {Product::f32, {1, 4}, {1, 4}};
    if (weights == DataType::bf16)
        return target.bf16 ? Arithmetic{Product::bf16_pairs, {2, 2}, {2, 2}}
                           : Arithmetic{Product::f32, {1, 4}, {2, 2}};
    // `vpmaddubsw` would take a quarter less time than this, but it saturates.
    if (target.vnni == x64::Vnni::none) return {Product::s16_pairs, {2, 2}, {2, 1}};
    const bool signed_weights = weights == DataType::s8;
    const int shift = src != weights ? 0 : signed_weights ? 128 : -128;
    return {signed_weights ? Product::u8_by_s8_quads : Product::s8_by_u8_quads, {4, 1}, {4, 1}, shift};
}

DataType raw_type(int bytes) {
    return bytes == 4 ? DataType::s32 : bytes == 2 ? DataType::bf16 : DataType::u8;
}

ir::Graph src_graph(const x64::Target& target, const Arithmetic& arithmetic, DataType src) {
    const int field_bytes = arithmetic.operand.field_bytes;
    ir::Builder b(2, staging_axes);
    const int field = b.declare("field", raw_type(field_bytes));
    Value x = load_field(b, b.declare("src", src), field_bytes);
    if (arithmetic.src_shift != 0) x = b.apply(Op::zero_padding, ir::Type::i32, {x ^ 0x80});
    b.store(field, x);
    return lower(b.finish(), target);
}

ir::Graph decode_graph(const x64::Target& target, const Arithmetic& arithmetic, DataType weights,
                       Word stored) {
    ir::Builder b(2, staging_axes);
    const auto yield = [&](Value operand) { b.store(b.declare("operand", DataType::s32), as_int(operand)); };
    if (stored == arithmetic.operand) {
        yield(b.load(b.declare("word", DataType::s32)));
    } else if (stored.depth == 1 || is_int8(weights)) {
        yield(b.load(b.declare("word", weights), stored.depth == 1 ? Op::load : Op::load_pairs));
    } else {
        const Value pair = b.load(b.declare("word", DataType::s32));
        yield(pair << 16);
        yield(pair & ~0xffff);
    }
    return lower(b.finish(), target);
}

ir::Graph interleave_graph(const x64::Target& target, DataType weights, Word word) {
    ir::Builder b(2, staging_axes);
    const int words = b.declare("word", raw_type(word.bytes()));
    Value x = b.constant(0);
    for (int field = 0; field < word.depth; ++field)
        x = x |
            (load_field(b, b.declare("row", weights), word.field_bytes) << (8 * word.field_bytes * field));
    b.store(words, x);
    return lower(b.finish(), target);
}

}  // namespace epifuse::cpu
