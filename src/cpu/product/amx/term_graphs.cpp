#include "cpu/product/amx/term_graphs.hpp"

#include <cmath>

#include "cpu/runtime/lower.hpp"
#include "ir/convert.hpp"

namespace epifuse::cpu {
namespace {

using ir::Value;

constexpr float largest_bf16 = 0x1.fep127f;
constexpr std::int32_t upper_half = ~0xffff;

/// All terms but the last are exact in bf16.
///
/// They are cut off and not rounded, so that all have the sign of x: products that overflow then add up to an
/// infinity, and not to NaN. An infinite x leaves its infinity to the last term. That one meets only the
/// other side's first term, which is zero only if the other side is.
std::vector<Value> split(Value x, DataType type, Terms terms) {
    const auto finite = [](Value y) { return clamp(y, -largest_bf16, largest_bf16); };
    // The largest floats would round to infinity.
    if (terms.count == 1 && type == DataType::f32) return {select(abs(x) < INFINITY, finite(x), x)};
    std::vector<Value> all;
    while (std::ssize(all) + 1 < terms.count) {
        all.push_back(as_float(as_int(finite(x)) & upper_half));
        x = x - all.back();
    }
    all.push_back(x);
    return all;
}

/// x and half a step of bf16 more, so that cutting it off rounds it. Unlike a sum of the bits, this keeps
/// NaN.
Value plus_half_step(Value x) { return fma(x & -INFINITY, 0x1p-8f, x); }

Value field_as_float(Value word, int index, DataType type) {
    if (is_nibble(type)) return lookup(ir::nibble_values(type), word >> (4 * index));
    return to_float(decode_field(word, index, type));
}

}  // namespace

ir::Graph src_term_graph(const x64::Target& target, DataType src, const Factors& factors, Terms terms,
                         int index) {
    ir::Builder b(2, staging_axes);
    const int term = b.declare("term", DataType::bf16);
    const Value element = b.load(b.declare("element", src));
    const Value x = split(ir::LoadedFactors::of(b, factors, false).dequantize(element), src, terms)[index];
    b.store(term, b.apply(ir::Op::zero_padding, ir::Type::f32, {x}));
    return lower(b.finish(), target);
}

ir::Graph weights_terms_graph(const x64::Target& target, const StoredWeights& stored, Terms terms) {
    ir::Builder b(2, staging_axes);
    for (int output = 0; output < stored.rows() / 2 * terms.count; ++output) b.declare("pair", DataType::s32);
    std::vector<Value> rows;
    if (stored.depth == 1) {
        for (int row = 0; row < 2; ++row) rows.push_back(to_float(b.load(b.declare("element", stored.type))));
    } else {
        const Value word = b.load(b.declare("word", DataType::s32));
        for (int row = 0; row < stored.depth; ++row) rows.push_back(field_as_float(word, row, stored.type));
    }
    std::vector<ir::LoadedFactors> factors;
    factors.reserve(stored.factor_sets());
    for (int set = 0; set < stored.factor_sets(); ++set) factors.push_back(stored.factors.load(b, false));

    const auto terms_of = [&](int row) {
        const Value x = factors[row % factors.size()].dequantize(rows[row]);
        std::vector<Value> all = split(x, stored.type, terms);
        if (!terms.is_exact) all.back() = plus_half_step(all.back());
        return all;
    };
    for (int row = 0; row < stored.rows(); row += 2) {
        const std::vector<Value> even = terms_of(row);
        const std::vector<Value> odd = terms_of(row + 1);
        for (int term = 0; term < terms.count; ++term)
            b.store(row / 2 * terms.count + term,
                    bit_select(upper_half, as_int(odd[term]), as_int(even[term]) >> 16));
    }
    return lower(b.finish(), target);
}

ir::Graph word_copy_graph(const x64::Target& target) {
    ir::Builder b(2, staging_axes);
    const int to = b.declare("copy", DataType::s32);
    b.store(to, b.load(b.declare("word", DataType::s32)));
    return lower(b.finish(), target);
}

}  // namespace epifuse::cpu
