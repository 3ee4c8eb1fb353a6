#include "jit/x64/assembler.hpp"

#include <algorithm>

namespace epifuse::x64 {
namespace {

struct HeapAllocator : Xbyak::Allocator {
    std::uint8_t* alloc(std::size_t size) override { return new std::uint8_t[size]; }
    void free(std::uint8_t* bytes) override { delete[] bytes; }
    bool useProtect() const override { return false; }
};

HeapAllocator* heap() {
    static HeapAllocator allocator;
    return &allocator;
}

constexpr std::size_t first_capacity = 16 << 10;

}  // namespace

Assembler::Assembler(const Target& target)
    : CodeGenerator(first_capacity, Xbyak::AutoGrow, heap()), target_(target) {
    for (int index = 0; index < target.registers(); ++index)
        vectors_[index] = target.avx512 ? Vector(index, Xbyak::Operand::ZMM, 512) : Vector(index);
}

void Assembler::begin_function() {
    for (const Xbyak::Reg64& saved : {rbx, rbp, r12, r13, r14, r15}) push(saved);
    lea(constants, ptr[rip + pool_label_]);
}

void Assembler::end_function() {
    for (const Xbyak::Reg64& saved : {r15, r14, r13, r12, rbp, rbx}) pop(saved);
    vzeroupper();
    ret();
}

void Assembler::pad_to(std::size_t alignment) { nop((alignment - getSize() % alignment) % alignment); }

Location Assembler::constant(std::uint32_t bits) {
    // AVX2 has no broadcasting operands.
    if (!target_.avx512) return constant_vector({&bits, 1});
    const auto [entry, is_new] = scalars_.try_emplace(bits, pool_.size());
    if (is_new) pool_.push_back(bits);
    return {constants + entry->second * sizeof bits, true};
}

Location Assembler::constant_vector(std::span<const std::uint32_t> words) {
    const std::size_t lanes = target_.lanes();
    std::array<std::uint32_t, 16> whole{};
    for (std::size_t lane = 0; lane < lanes; ++lane) whole[lane] = words[lane % words.size()];

    std::size_t at = 0;
    while (at + lanes <= pool_.size() && !std::equal(whole.data(), whole.data() + lanes, &pool_[at]))
        at += lanes;
    if (at + lanes > pool_.size()) {
        at = round_up(std::ssize(pool_), target_.lanes());
        pool_.resize(at + lanes);
        std::copy_n(whole.begin(), lanes, &pool_[at]);
    }
    return {constants + at * sizeof(std::uint32_t)};
}

Location Assembler::spill_slot(int index) {
    const Dim offset = Dim{index} * target_.vector_bytes();
    spill_bytes_ = std::max(spill_bytes_, round_up(offset + target_.vector_bytes(), cache_line));
    return {spills + offset};
}

void Assembler::finish() {
    pad_to(cache_line);
    L(pool_label_);
    for (const std::uint32_t bits : pool_) dd(bits);
    ready();
}

}  // namespace epifuse::x64
