#include "cpu/product/runs/run_arithmetic.hpp"

#include <numeric>

#include "cpu/product/panel_writer.hpp"
#include "cpu/runtime/lower.hpp"
#include "ir/convert.hpp"

namespace epifuse::cpu {
namespace {

using x64::RunTensor;

/// Twice a value of fp4 is a whole number from -12 to 12.
constexpr int largest_doubled_fp4 = 12;

RunArithmetic for_integer_src(const x64::Target& target, const Contraction& p) {
    using enum x64::Product;
    // The sum of so many products of bytes is exact in f32.
    constexpr Dim longest_run = 256;
    const DataType type = p.weights_type;
    const bool is_src_signed = is_signed_integer(p.src_type);
    const bool has_vnni = target.vnni != x64::Vnni::none;
    RunArithmetic a{
        {is_src_signed ? s8_by_u8_quads : u8_by_s8_quads, {4, 8}, packed_word(target, type, false)},
        longest_run};
    if (!is_nibble(type)) {
        if (!has_vnni)
            a.words = {s16_pairs, {2, 16}, a.words.packed};
        else if (is_signed_integer(type) == is_src_signed)
            a.shift = is_src_signed ? 128 : -128;
        return a;
    }
    const bool is_fp4 = !is_integer(type);
    a.shift = is_fp4 ? largest_doubled_fp4 : is_signed_integer(type) ? 8 : 0;
    a.unit = is_fp4 ? 0.5f : 1;
    if (has_vnni) return a;
    // Each half of a lane takes half of the run's products. It may wrap around on the way, since it starts
    // from the shift's term.
    a.words.product = is_src_signed ? s8_by_u8_halves : u8_by_s8_halves;
    const Dim largest_product = Dim{is_src_signed ? 128 : 255} * (a.shift == 0 ? 15 : a.shift);
    a.run = static_cast<Dim>(std::bit_floor<std::uint64_t>(2 * (INT16_MAX / largest_product)));
    return a;
}

RunArithmetic for_float_src(const x64::Target& target, DataType weights) {
    constexpr Dim longest_run = 256;
    const float unit = weights == DataType::f4_e2m1 && !target.avx512 ? 0.5f : x64::fp8_operand_unit(weights);
    return {{x64::Product::f32, {1, 32}, packed_word(target, weights, false)}, longest_run, 0, unit};
}

ir::Table doubled_fp4(int shift) {
    ir::Table values = ir::nibble_values(DataType::f4_e2m1);
    for (float& value : values) value = 2 * value + static_cast<float>(shift);
    return values;
}

ir::Value nibbles_as_bytes(ir::Value word, bool are_odd) { return (are_odd ? word >> 4 : word) & 0x0f0f0f0f; }

ir::Value integer_operand(const RunArithmetic& a, ir::Value word, int index, DataType type) {
    if (!is_nibble(type)) return a.shift == 0 ? word : word ^ std::bit_cast<std::int32_t>(0x80808080);
    if (type == DataType::s4) word = word ^ std::bit_cast<std::int32_t>(0x88888888);
    const ir::Value codes = nibbles_as_bytes(word, index == 1);
    return is_integer(type) ? codes : lookup_bytes(doubled_fp4(a.shift), codes);
}

ir::Value float_operand(const x64::Target& target, ir::Value word, int index, DataType type,
                        std::optional<ir::Value> zero_point) {
    const auto less_zero_point = [&](ir::Value x) { return zero_point ? x - *zero_point : x; };
    if (!is_nibble(type)) return less_zero_point(to_float(decode_field(word, index, type)));
    if (target.avx512) return less_zero_point(lookup(ir::nibble_values(type), word >> (4 * index)));
    if (!is_integer(type))
        return to_float(decode_field(lookup_bytes(doubled_fp4(0), nibbles_as_bytes(word, index % 2 == 1)),
                                     index / 2, DataType::s8));
    if (type == DataType::s4 && zero_point) return to_float(decode_field(word, index, type)) - *zero_point;
    // A nibble is converted where it lies. Masks run on more units than shifts do.
    if (type == DataType::s4) word = word ^ std::bit_cast<std::int32_t>(0x88888888);
    const ir::Value offset =
        zero_point ? *zero_point : word.builder->constant(type == DataType::s4 ? 8.f : 0.f);
    const int place = 4 * (index % 4);
    return fms(to_float((word >> (4 * index - place)) & (0xf << place)), 1.f / static_cast<float>(1 << place),
               offset);
}

}  // namespace

std::optional<RunArithmetic> choose_run_arithmetic(const x64::Target& target, const Contraction& p) {
    const auto has_window = [](const Position& each) {
        return each.window != Window{} || each.has_borders();
    };
    const bool is_integer_src = is_integer(p.src_type);
    const bool gains = is_integer_src
                           ? p.src_factors.any() || p.weights_factors.any() || is_nibble(p.weights_type)
                           : bits_of(p.weights_type) <= 8 && p.packed;
    if (!gains || p.is_depthwise || p.groups.size > 1 || p.k.size == 0 ||
        std::ranges::any_of(p.positions, has_window))
        return std::nullopt;

    RunArithmetic a = is_integer_src ? for_integer_src(target, p) : for_float_src(target, p.weights_type);
    Dim shared = p.k.size;
    // A floating-point src is dequantised as it is staged.
    for (const Factors& factors : {p.weights_factors, is_integer_src ? p.src_factors : Factors{}})
        for (const std::optional<Factor>& factor : {factors.scale, factors.zero_point})
            if (factor && factor->k.size > 1) shared = std::gcd(shared, factor->k.block_size());
    if (shared % deepest_word != 0) return std::nullopt;
    while (shared % a.run != 0) a.run -= deepest_word;
    return a;
}

ir::Graph run_decode_graph(const x64::Target& target, const RunArithmetic& a, DataType weights,
                           DataType zero_point) {
    const Word stored = a.words.packed;
    if (a.words.product == x64::Product::s16_pairs) return decode_graph(target, a.words, weights, stored);
    ir::Builder b(2, staging_axes);
    const ir::Value word = b.load(b.declare("word", raw_type(stored.bytes())), ir::Op::load_bits);
    std::optional<ir::Value> offset;
    if (!a.words.is_integer() && zero_point != DataType::undef)
        offset = to_float(b.load(b.declare("zero point", zero_point)));
    for (int index = 0; index < stored.depth / a.words.operand.depth; ++index)
        b.store(b.declare("operand", DataType::s32),
                a.words.is_integer() ? integer_operand(a, word, index, weights)
                                     : as_int(float_operand(target, word, index, weights, offset)));
    return lower(b.finish(), target);
}

ir::Graph run_scaling_graph(const x64::Target& target, const RunArithmetic& a, const Contraction& p,
                            const FactorTypes& types) {
    const bool is_exact = p.has_integer_sums();
    const DataType summand = is_exact ? DataType::s32 : DataType::f32;
    ir::Builder b(2, staging_axes);
    for (const DataType type : {types[0], types[1], DataType::s32})
        b.declare({"column", type, 2, staging_lanes});
    for (const DataType type : {DataType::s32, DataType::f32, summand, summand})
        b.declare({"row", type, 2, staging_rows});
    b.declare("total so far", summand);
    b.declare("total", summand);
    const auto load = [&](RunTensor tensor) { return b.load(static_cast<int>(tensor)); };
    const auto term = [&](ir::Value x) { return ir::as_summand(x, is_exact); };

    const bool is_integer_product = a.words.is_integer();
    ir::Value x = term(b.accumulator(is_integer_product ? ir::Type::i32 : ir::Type::f32));
    if (is_integer_product && p.src_factors.zero_point) {
        const ir::Value sum = term(load(RunTensor::weights_sum) - a.shift * static_cast<int>(a.run));
        const ir::Value zero_point = load(RunTensor::src_zero_point);
        x = is_exact ? x - zero_point * sum : fnma(zero_point, sum, x);
    }
    if (is_integer_product && p.weights_factors.zero_point) {
        const ir::Value zero_point = term(load(RunTensor::weights_zero_point));
        const ir::Value sum = load(RunTensor::src_sum);
        x = is_exact ? x + zero_point * sum : fma(zero_point, sum, x);
    }
    // The last factor joins the addition. The table of src's scales has the unit in it.
    std::vector<ir::Value> factors;
    const bool has_src_scale = is_integer_product && p.src_factors.scale;
    if (a.unit != 1 && !has_src_scale) factors.push_back(b.constant(a.unit));
    if (p.weights_factors.scale) factors.push_back(load(RunTensor::weights_scale));
    if (has_src_scale) factors.push_back(load(RunTensor::src_scale));
    for (std::size_t factor = 0; factor + 1 < factors.size(); ++factor) x = x * factors[factor];
    const ir::Value so_far = load(RunTensor::total_so_far);
    b.store(static_cast<int>(RunTensor::total),
            factors.empty() ? x + so_far : fma(x, factors.back(), so_far));
    return lower(b.finish(), target);
}

}  // namespace epifuse::cpu
