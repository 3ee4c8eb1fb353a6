#include "jit/x64/products.hpp"

#include "jit/x64/memory_access.hpp"

namespace epifuse::x64 {
namespace {

void emit_product(VectorBlock& block, Product product, const Vector& sum) {
    Assembler& a = block.assembler();
    const Vnni vnni = a.target().vnni;
    const Vector x = block.in_vector(0);
    const bool may_broadcast =
        vnni != Vnni::none || (product != Product::s16_pairs && !sums_in_halves(product));
    const Xbyak::Operand& y = block.operand(1, may_broadcast);
    const auto encoding = vnni == Vnni::vex ? Xbyak::VexEncoding : Xbyak::EvexEncoding;
    switch (product) {
        case Product::f32: return a.vfmadd231ps(sum, x, y);
        case Product::bf16_pairs: return a.vdpbf16ps(sum, x, y);
        case Product::u8_by_s8_quads:
        case Product::s8_by_u8_quads: return a.vpdpbusd(sum, x, y, encoding);
        case Product::s16_pairs:
            if (vnni != Vnni::none) return a.vpdpwssd(sum, x, y, encoding);
            break;
        default: break;
    }
    const Vector products = block.temporary();
    if (sums_in_halves(product)) {
        a.vpmaddubsw(products, x, y);
        return a.vpaddw(sum, sum, products);
    }
    product == Product::s32 ? a.vpmulld(products, x, y) : a.vpmaddwd(products, x, y);
    a.vpaddd(sum, sum, products);
}

}  // namespace

Slot add_operand_load(VectorBlock& block, const Xbyak::RegExp& address, ir::Op load, DataType type,
                      Dim lanes) {
    const int full = block.assembler().target().lanes();
    if (bytes_of(type) == 4 && lanes >= full) return block.in_memory({address});
    return block.add_step(VectorBlock::Result::vector, {no_slot, no_slot, no_slot},
                          [=, loaded = static_cast<int>(std::min<Dim>(lanes, full))](VectorBlock& b) {
                              emit_load(b.assembler(), b.result_vector(), address, load, type, loaded);
                          });
}

Slot add_decoded(VectorBlock& block, const ir::Graph& decode, const Xbyak::RegExp& address, Dim lanes) {
    Slot operand = no_slot;
    add_decoding(
        block, decode, 1,
        [&](const ir::Node& load, int) {
            return add_operand_load(block, address, load.op, decode.tensors[0].type, lanes);
        },
        [&](TileValues& values, ir::Id stored) { operand = values.at(stored, {}); });
    return operand;
}

int word_bytes(const ir::Graph& decode) {
    return bytes_of(decode.tensors[0].type) * (decode.has(ir::Op::load_pairs) ? 2 : 1);
}

void add_product(VectorBlock& block, Product product, int sum, Slot src, Slot weights, bool src_in_register) {
    // The unsigned bytes must be in a register.
    if (product == Product::u8_by_s8_quads || product == Product::u8_by_s8_halves) src_in_register = true;
    if (product == Product::s8_by_u8_quads || product == Product::s8_by_u8_halves || !src_in_register)
        std::swap(src, weights);
    block.add_step(VectorBlock::Result::none, {src, weights, no_slot},
                   [product, sum](VectorBlock& b) { emit_product(b, product, b.assembler().vector(sum)); });
}

}  // namespace epifuse::x64
