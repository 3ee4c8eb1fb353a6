// Transposes a block that is too narrow for a square: a few rows to or from their elements side by side, as
// between three planes of colour and pixels. Each vector is put together from shuffles of the others.
#include <algorithm>
#include <bit>
#include <utility>

#include "jit/x64/generators.hpp"

namespace epifuse::x64 {
namespace {

using Xbyak::Reg64;
using Xbyak::Xmm;
using Xbyak::Ymm;

/// A shuffle stays within each half of a register, so the halves take neighbouring stretches of this length.
constexpr int half_bytes = 16;

class WeaveGenerator {
public:
    WeaveGenerator(Assembler& a, const MoveSpec& spec)
        : a_(a), rows_(spec.side), bytes_(spec.bytes), weaves_(spec.kind == MoveSpec::Kind::weave) {}

    void emit() {
        a_.begin_function();
        a_.mov(stride_,
               field(weaves_ ? offsetof(MoveCall, from_outer_stride) : offsetof(MoveCall, to_outer_stride)));
        emit_cover(a_, place_, field(offsetof(MoveCall, inner_count)), 2 * half_bytes, [&] {
            a_.mov(apart_, field(weaves_ ? offsetof(MoveCall, from) : offsetof(MoveCall, to)));
            a_.add(apart_, place_);
            a_.imul(woven_, place_, rows_);
            a_.add(woven_, field(weaves_ ? offsetof(MoveCall, to) : offsetof(MoveCall, from)));
            for (int input = 0; input < rows_; ++input) load(input);
            for (int output = 0; output < rows_; ++output) {
                shuffle(output);
                store(output);
            }
        });
        a_.end_function();
    }

private:
    Xbyak::Address field(std::size_t offset) const { return a_.qword[call_ + offset]; }
    Xbyak::Address woven_half(int vector, int half) const {
        return a_.ptr[woven_ + Dim{half * rows_ + vector} * half_bytes];
    }

    void load(int input) {
        if (weaves_) {
            a_.vmovups(Ymm(input), a_.ptr[apart_]);
            return a_.add(apart_, stride_);
        }
        a_.vmovups(Xmm(input), woven_half(input, 0));
        a_.vinserti128(Ymm(input), Ymm(input), woven_half(input, 1), 1);
    }

    void store(int output) {
        if (weaves_) {
            a_.vmovups(woven_half(output, 0), Xmm(result_.getIdx()));
            return a_.vextracti128(woven_half(output, 1), result_, 1);
        }
        a_.vmovups(a_.ptr[apart_], result_);
        a_.add(apart_, stride_);
    }

    /// Where a byte of the outputs comes from, counted through all inputs.
    int source_of(int output, int byte) const {
        if (!weaves_) return (byte / bytes_ * rows_ + output) * bytes_ + byte % bytes_;
        const int element = (output * half_bytes + byte) / bytes_;
        return element % rows_ * half_bytes + element / rows_ * bytes_ + byte % bytes_;
    }

    void shuffle(int output) {
        constexpr std::uint8_t gives_zero = 0x80;
        bool is_first = true;
        for (int input = 0; input < rows_; ++input) {
            std::array<std::uint8_t, half_bytes> picks{};
            for (int byte = 0; byte < half_bytes; ++byte) {
                const int source = source_of(output, byte);
                picks[byte] = source / half_bytes == input ? source % half_bytes : gives_zero;
            }
            if (std::ranges::count(picks, gives_zero) == half_bytes) continue;
            const auto words = std::bit_cast<std::array<std::uint32_t, half_bytes / 4>>(picks);
            a_.vpshufb(is_first ? result_ : part_, Ymm(input), a_.ptr[a_.constant_vector(words).address]);
            if (!std::exchange(is_first, false)) a_.vpor(result_, result_, part_);
        }
    }

    Assembler& a_;
    int rows_;
    int bytes_;
    bool weaves_;
    const Ymm result_{14};
    const Ymm part_{15};
    const Reg64 call_ = a_.rdi;
    const Reg64 place_ = a_.rsi;  ///< Along a row, in bytes.
    const Reg64 apart_ = a_.rdx;
    const Reg64 woven_ = a_.rcx;
    const Reg64 stride_ = a_.r8;
};

}  // namespace

void emit_weave_kernel(Assembler& a, const MoveSpec& spec) { WeaveGenerator(a, spec).emit(); }

}  // namespace epifuse::x64
