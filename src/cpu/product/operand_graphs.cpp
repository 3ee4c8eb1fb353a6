#include "cpu/product/operand_graphs.hpp"

#include <numeric>

#include "cpu/runtime/lower.hpp"
#include "cpu/tiles/blocking.hpp"
#include "ir/convert.hpp"

namespace epifuse::cpu {
namespace {

using ir::Op;
using ir::Value;

/// An element as a field of an operand, with nothing above it.
Value load_field(ir::Builder& b, DataType type, const Arithmetic& arithmetic) {
    const int tensor = b.declare("element", type);
    const bool is_half =
        arithmetic.product == x64::Product::s16_pairs || arithmetic.product == x64::Product::bf16_pairs;
    const int bits = is_half ? 16 : arithmetic.operand.field_bits;
    if (bits == bits_of(type)) return b.load(tensor, Op::load_bits);
    const Value x = as_int(as_summand(b.load(tensor), arithmetic.is_integer()));
    return is_signed_integer(type) && bits < 32 ? x & ((1 << bits) - 1) : x;
}

/// Operand number `index` of a word of 4-bit integers, whose fields are `bits` wide.
Value spread_nibbles(Value word, int index, int bits, bool is_signed) {
    const int fields = 32 / bits;
    Value x = word.builder->constant(0);
    std::int32_t signs = 0;
    for (int field = 0; field < fields; ++field) {
        const int shift = 4 * (index * fields + field) - bits * field;
        x = x | ((shift < 0 ? word << -shift : word >> shift) & (0xf << (bits * field)));
        signs |= 8 << (bits * field);
    }
    // A sign of 8 times this is the ones that extend it through its field.
    return is_signed ? x | (x & signs) * ((1 << (bits - 3)) - 2) : x;
}

/// A 4-bit code plus this less its zero point is never negative, and fits in 5 bits.
constexpr int widest_difference = 15;

/// For each byte of a word: what makes the code there an index into a table of differences.
Value difference_offsets(Value zero_point, DataType type) {
    return ((is_signed_integer(type) ? widest_difference - 8 : widest_difference) - zero_point) * 0x01010101;
}

/// Pair number `index` of a word of 4-bit integers, less their zero point, as two bf16.
Value nibbles_as_bf16(Value word, int index, DataType type, const std::optional<Value>& offsets) {
    // Two pairs share a register, with a byte for each nibble: the first pair has the low byte of each half.
    Value codes =
        index < 2 ? bit_select(0xffff, word, word << 12) : bit_select(0xffff, word >> 16, word >> 4);
    codes = codes & 0x0f0f0f0f;
    if (is_signed_integer(type)) codes = codes ^ 0x08080808;
    if (offsets) codes = codes + as_int(*offsets);
    ir::Table values(32);
    std::iota(values.begin(), values.end(),
              offsets                   ? -float{widest_difference}
              : is_signed_integer(type) ? -8.f
                                        : 0.f);
    return lookup_halves(values, codes >> (8 * (index % 2)));
}

Value decode_operand(const x64::Target& target, const Arithmetic& arithmetic, Value word, int index,
                     DataType type) {
    if (arithmetic.operand.depth > 1)
        return spread_nibbles(word, index, arithmetic.operand.field_bits, is_signed_integer(type));
    if (is_nibble(type) && target.avx512 && !arithmetic.is_integer())
        return lookup(ir::nibble_values(type), word >> (4 * index));
    return as_summand(decode_field(word, index, type), arithmetic.is_integer());
}

}  // namespace

DataType raw_type(Dim bytes) {
    return bytes == 4 ? DataType::s32 : bytes == 2 ? DataType::bf16 : DataType::u8;
}

ir::Graph src_graph(const x64::Target& target, const Arithmetic& arithmetic, DataType src,
                    const Factors& factors) {
    ir::Builder b(2, staging_axes);
    const int field = b.declare("field", raw_type(arithmetic.operand.bytes(1)));
    Value x = load_field(b, src, arithmetic);
    if (factors.any())
        x = as_int(ir::LoadedFactors::of(b, factors, arithmetic.is_integer())
                       .dequantize(arithmetic.is_integer() ? x : as_float(x)));
    if (arithmetic.src_shift != 0) x = x ^ 0x80;
    b.store(field, b.apply(Op::zero_padding, ir::Type::i32, {x}));
    return lower(b.finish(), target);
}

TileMap::Shape src_staging_shape(const Contraction& problem, Dim total, Dim piece, int word_depth) {
    const PanelWidths widths(total, piece);
    return {
        staging_rows,
        staging_lanes,
        {{widths.full, round_up(widths.full, word_depth)}, {widths.last, round_up(widths.last, word_depth)}},
        std::gcd(total > piece ? piece : 0, problem.groups.size > 1 ? total : 0)};
}

ir::Graph lanewise_src_graph(const x64::Target& target, const Arithmetic& arithmetic,
                             std::optional<DataType> src) {
    ir::Builder b(2, staging_axes);
    const Value x = src ? load_field(b, *src, arithmetic) : b.load(b.declare("field", DataType::s32));
    b.store(b.declare("operand", DataType::s32), x);
    return lower(b.finish(), target);
}

FactorRows FactorRows::of(const Factors& factors) {
    // Fusing them is exact if their product is.
    const auto is_narrow = [](const std::optional<Factor>& factor, int bits) {
        return factor && bits_of(factor->operand.layout.type) <= bits;
    };
    return {factors.scale.has_value(), factors.zero_point.has_value(),
            is_narrow(factors.scale, 16) && is_narrow(factors.zero_point, 8)};
}

ir::LoadedFactors FactorRows::load(ir::Builder& b, bool is_integer) const {
    const auto load_if = [&](bool is_there) {
        return is_there
                   ? std::optional(b.load(b.declare("factor", is_integer ? DataType::s32 : DataType::f32)))
                   : std::nullopt;
    };
    return {load_if(has_scale), load_if(has_zero_point), are_fused};
}

ir::Graph factor_graph(const x64::Target& target, const Arithmetic& arithmetic, const Factors& factors,
                       int row) {
    ir::Builder b(2, staging_axes);
    const int table = b.declare("factor", DataType::s32);
    const auto loaded = ir::LoadedFactors::of(b, factors, arithmetic.is_integer());
    Value x = row == 0 && loaded.scale ? *loaded.scale : loaded.zero_point.value();
    if (arithmetic.product == x64::Product::bf16_pairs && (row == 1 || !loaded.scale))
        x = difference_offsets(to_int(x), factors.zero_point.value().operand.layout.type);
    else if (row == 1 && FactorRows::of(factors).are_fused)
        x = x * loaded.scale.value();
    // A zero point in the lanes past the last column would make their sums other than zero.
    b.store(table, b.apply(Op::zero_padding, ir::Type::i32, {as_int(x)}));
    return lower(b.finish(), target);
}

ir::Graph decode_graph(const x64::Target& target, const Arithmetic& arithmetic, DataType weights, Word stored,
                       FactorRows factors) {
    ir::Builder b(2, staging_axes);
    const bool is_operand = stored == arithmetic.operand ||
                            (arithmetic.product == x64::Product::bf16_pairs && weights == DataType::bf16);
    const bool is_pair = !is_operand && is_int8(weights) && arithmetic.operand.depth == 2;
    const bool is_element = !is_operand && stored.depth == 1;
    const int tensor = b.declare("word", is_pair || is_element ? weights : raw_type(stored.bytes()));
    const Value word = b.load(tensor, is_pair ? Op::load_pairs : is_element ? Op::load : Op::load_bits);
    const ir::LoadedFactors loaded = factors.load(b, arithmetic.is_integer());
    for (int index = 0; index < stored.depth / arithmetic.operand.depth; ++index) {
        if (arithmetic.product == x64::Product::bf16_pairs && !is_operand) {
            b.store(b.declare("operand", DataType::s32),
                    nibbles_as_bf16(word, index, weights, loaded.zero_point));
            continue;
        }
        Value x = is_element              ? as_summand(word, arithmetic.is_integer())
                  : is_operand || is_pair ? word
                                          : decode_operand(target, arithmetic, word, index, weights);
        if (factors.count() > 0) x = loaded.dequantize(arithmetic.is_integer() ? x : as_float(x));
        b.store(b.declare("operand", DataType::s32), as_int(x));
    }
    return lower(b.finish(), target);
}

ir::Graph interleave_graph(const x64::Target& target, DataType weights, Word word,
                           const Arithmetic* arithmetic) {
    ir::Builder b(2, staging_axes);
    const int words = b.declare("word", raw_type(word.bytes()));
    Value x = b.constant(0);
    for (int field = 0; field < word.depth; ++field) {
        Value bits = arithmetic ? load_field(b, weights, *arithmetic)
                                : b.load(b.declare("element", weights), Op::load_bits);
        // A store of a nibble leaves the rest of its byte undefined.
        if (word.field_bits == 4) bits = bits & 0xf;
        x = x | (bits << (word.field_bits * field));
    }
    b.store(words, x);
    return lower(b.finish(), target);
}

}  // namespace epifuse::cpu
