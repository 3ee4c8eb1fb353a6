// Kernels that bring a block of any layout into a dense tile, or back. They use AVX2 on every target.
#include "jit/x64/generators.hpp"
#include "jit/x64/memory_access.hpp"

namespace epifuse::x64 {
namespace {

using Kind = MoveSpec::Kind;
using Xbyak::Reg64;
using Xbyak::Xmm;
using Xbyak::Ymm;

class MoveGenerator {
public:
    MoveGenerator(Assembler& a, const MoveSpec& spec) : a_(a), spec_(spec) {}

    void emit() {
        const bool transposes =
            spec_.kind == Kind::transpose_reading || spec_.kind == Kind::transpose_writing || is_listed();
        const int outer_step = transposes ? spec_.side : 1;
        const int inner_step = transposes ? spec_.side : spec_.bytes;
        a_.begin_function();
        emit_cover(a_, outer_, field(offsetof(MoveCall, outer_count)), outer_step, [&] {
            locate(from_row_, field(offsetof(MoveCall, from)), outer_, offsetof(MoveCall, from_outer_stride));
            locate(to_row_, field(offsetof(MoveCall, to)), outer_, offsetof(MoveCall, to_outer_stride));
            if (spec_.kind == Kind::strided) return emit_elements();
            emit_cover(a_, inner_, field(offsetof(MoveCall, inner_count)), inner_step,
                       [&] { transposes ? emit_transposition() : emit_copy(); });
        });
        a_.end_function();
    }

private:
    Xbyak::Address field(std::size_t offset) const { return a_.qword[call_ + offset]; }

    bool knows_strides() const { return spec_.from_stride != 0; }
    bool is_listed() const { return spec_.kind == Kind::transpose_listed; }

    void locate(const Reg64& pointer, const Xbyak::Operand& base, const Reg64& index, std::size_t stride) {
        a_.mov(pointer, index);
        a_.imul(pointer, field(stride));
        a_.add(pointer, base);
    }

    void move(const Xbyak::RegExp& to, const Xbyak::RegExp& from) {
        if (spec_.bytes >= 16) {
            const Xmm bytes = spec_.bytes >= 32 ? Xmm(Xbyak::Operand::YMM, 0) : Xmm(0);
            for (int done = 0; done < spec_.bytes; done += 32) {
                a_.vmovups(bytes, a_.ptr[from + done]);
                a_.vmovups(a_.ptr[to + done], bytes);
            }
            return;
        }
        if (spec_.bytes < 4)
            a_.movzx(a_.scratch.cvt32(), spec_.bytes == 1 ? a_.byte[from] : a_.word[from]);
        else
            a_.mov(a_.scratch.changeBit(8 * spec_.bytes), a_.ptr[from]);
        a_.mov(a_.ptr[to], a_.scratch.changeBit(8 * spec_.bytes));
    }

    void emit_copy() {
        if (spec_.kind == Kind::copy) return move(to_row_ + inner_, from_row_ + inner_);
        // A pair takes one 16-bit lane.
        const auto in_each_pair = [&](std::uint32_t bits) {
            return a_.ptr[a_.constant(bits * 0x10001).address];
        };
        const Ymm pairs(0);
        const Ymm temporary(1);
        if (spec_.kind == Kind::unpack_nibbles) {
            emit_load_bytes(a_, pairs, from_row_ + inner_, spec_.bytes);
            a_.vpmovzxbw(pairs, Xmm(0));
            a_.vpsllw(temporary, pairs, 4);
            a_.vpor(pairs, pairs, temporary);
            a_.vpand(pairs, pairs, in_each_pair(0x0f0f));
            return emit_store_bytes(a_, to_row_ + inner_ * 2, pairs, 2 * spec_.bytes, temporary);
        }
        emit_load_bytes(a_, pairs, from_row_ + inner_ * 2, 2 * spec_.bytes);
        a_.vpand(pairs, pairs, in_each_pair(0x0f0f));
        a_.vpmaddubsw(pairs, pairs, in_each_pair(0x1001));
        a_.vextracti128(Xmm(1), pairs, 1);
        a_.vpackuswb(Xmm(0), Xmm(0), Xmm(1));
        emit_store_bytes(a_, to_row_ + inner_, pairs, spec_.bytes, temporary);
    }

    /// No two elements share a cache line here, so a gather would be no faster.
    void emit_elements() {
        a_.mov(inner_, field(offsetof(MoveCall, inner_count)));
        a_.mov(from_stride_, field(offsetof(MoveCall, from_inner_stride)));
        a_.mov(to_stride_, field(offsetof(MoveCall, to_inner_stride)));
        a_.count_down(inner_, 1, [&] {
            move(to_row_, from_row_);
            a_.add(from_row_, from_stride_);
            a_.add(to_row_, to_stride_);
        });
    }

    /// With lists, the registers of the strides point at those.
    void locate_square() {
        if (is_listed() || knows_strides()) a_.lea(from_, a_.ptr[from_row_ + inner_ * spec_.bytes]);
        if (is_listed()) {
            a_.mov(from_stride_, field(offsetof(MoveCall, from_offsets)));
            return a_.mov(to_stride_, field(offsetof(MoveCall, to_offsets)));
        }
        locate(to_, to_row_, inner_, offsetof(MoveCall, to_inner_stride));
        if (knows_strides()) return;
        const bool reading = spec_.kind == Kind::transpose_reading;
        locate(from_, from_row_, inner_, offsetof(MoveCall, from_inner_stride));
        a_.mov(from_stride_, field(reading ? offsetof(MoveCall, from_outer_stride)
                                           : offsetof(MoveCall, from_inner_stride)));
        a_.mov(to_stride_,
               field(reading ? offsetof(MoveCall, to_inner_stride) : offsetof(MoveCall, to_outer_stride)));
        a_.mov(ahead_, field(offsetof(MoveCall, prefetch_distance)));
    }

    /// Where the square's row lies, and the one `apart` further. Rows are asked for in order.
    std::array<Xbyak::RegExp, 2> next_rows(int row, int apart, bool prefetches) {
        if (knows_strides())
            return {from_ + Dim{row} * spec_.from_stride, from_ + Dim{row + apart} * spec_.from_stride};
        if (is_listed()) {
            a_.mov(upper_, a_.ptr[from_stride_ + outer_ * 8 + row * sizeof(Dim)]);
            a_.mov(lower_, a_.ptr[from_stride_ + outer_ * 8 + (row + apart) * sizeof(Dim)]);
            return {from_ + upper_, from_ + lower_};
        }
        row == 0 ? a_.mov(upper_, from_) : a_.add(upper_, from_stride_);
        a_.lea(lower_, a_.ptr[upper_ + from_stride_ * apart]);
        for (const Reg64& pointer : {upper_, lower_})
            if (prefetches) a_.prefetcht1(a_.ptr[pointer + ahead_]);
        return {upper_, lower_};
    }

    /// Where the square's next column goes.
    Xbyak::RegExp next_column() {
        const int column = columns_stored_++;
        if (knows_strides()) return to_ + Dim{column} * spec_.to_stride;
        if (is_listed()) {
            a_.mov(to_, a_.ptr[to_stride_ + inner_ * 8 + column * sizeof(Dim)]);
            return to_row_ + to_;
        }
        if (column > 0) a_.add(to_, to_stride_);
        return to_;
    }

    void emit_transposition() {
        locate_square();
        // Register i gets part of row i in its lower half, and of row i + side / 2 in its upper. What is left
        // to do never crosses the middle of a register.
        const int registers = spec_.side / 2;
        for (int first = 0; first < spec_.side; first += part_size()) {
            for (int row = 0; row < registers; ++row) {
                const auto [upper, lower] = next_rows(row, registers, first == 0);
                load_part(row, upper + Dim{first} * spec_.bytes, lower + Dim{first} * spec_.bytes);
            }
            // A perfect shuffle for each bit of the row number.
            int in = 0;
            for (int rounds = registers; rounds > 1; rounds /= 2, in ^= 8)
                for (int i = 0; i < registers / 2; ++i)
                    interleave((in ^ 8) + 2 * i, Ymm(in + i), Ymm(in + i + registers / 2));
            for (int i = 0; i < registers; ++i) store_columns(Ymm(in + i), Ymm(in ^ 8));
        }
    }

    /// In a square of 8, narrow elements are widened to 4 bytes while they are in registers.
    int lane_bytes() const { return spec_.side == 8 ? 4 : spec_.bytes; }
    int part_size() const { return 16 / lane_bytes(); }

    void load_part(int row, const Xbyak::RegExp& upper, const Xbyak::RegExp& lower) {
        const auto load = [&](const Xmm& to, const Xbyak::RegExp& address) {
            if (spec_.bytes == lane_bytes()) return a_.vmovups(to, a_.ptr[address]);
            return spec_.bytes == 2 ? a_.vpmovzxwd(to, a_.ptr[address]) : a_.vpmovzxbd(to, a_.ptr[address]);
        };
        load(Xmm(row), upper);
        if (spec_.bytes == lane_bytes()) return a_.vinsertf128(Ymm(row), Ymm(row), a_.ptr[lower], 1);
        load(Xmm(8), lower);
        a_.vinsertf128(Ymm(row), Ymm(row), Xmm(8), 1);
    }

    /// Into register `first` and the next.
    void interleave(int first, const Ymm& x, const Ymm& y) {
        const Ymm low(first);
        const Ymm high(first + 1);
        lane_bytes() == 4   ? a_.vpunpckldq(low, x, y)
        : lane_bytes() == 2 ? a_.vpunpcklwd(low, x, y)
                            : a_.vpunpcklbw(low, x, y);
        lane_bytes() == 4   ? a_.vpunpckhdq(high, x, y)
        : lane_bytes() == 2 ? a_.vpunpckhwd(high, x, y)
                            : a_.vpunpckhbw(high, x, y);
    }

    /// A register holds one column, or two of bytes.
    void store_columns(const Ymm& columns, const Ymm& temporary) {
        if (spec_.bytes < lane_bytes()) emit_narrow(a_, columns, columns, temporary, spec_.bytes);
        if (lane_bytes() == 1) a_.vpermq(columns, columns, 0b11'01'10'00);
        emit_store_bytes(a_, next_column(), columns, spec_.side * spec_.bytes, temporary);
        if (lane_bytes() == 1) a_.vextracti128(a_.ptr[next_column()], columns, 1);
    }

    Assembler& a_;
    const MoveSpec& spec_;
    int columns_stored_ = 0;
    const Reg64 upper_ = a_.r12;
    const Reg64 lower_ = a_.r13;
    const Reg64 ahead_ = a_.r14;
    const Reg64 call_ = a_.rdi;
    const Reg64 outer_ = a_.rsi;
    const Reg64 inner_ = a_.rdx;
    const Reg64 from_row_ = a_.rcx;
    const Reg64 to_row_ = a_.rbx;
    const Reg64 from_ = a_.r8;
    const Reg64 to_ = a_.r9;
    const Reg64 from_stride_ = a_.r10;
    const Reg64 to_stride_ = a_.r11;
};

}  // namespace

void emit_kernel(Assembler& a, const MoveSpec& spec) {
    if (spec.kind == Kind::weave || spec.kind == Kind::unweave) return emit_weave_kernel(a, spec);
    MoveGenerator(a, spec).emit();
}

}  // namespace epifuse::x64
