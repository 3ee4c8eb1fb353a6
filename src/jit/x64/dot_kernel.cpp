// The tile kernel whose lanes run along K, for weights that lie that way and too few rows to repay turning
// them.
#include "jit/x64/generators.hpp"
#include "jit/x64/memory_access.hpp"
#include "jit/x64/products.hpp"

namespace epifuse::x64 {
namespace {

using Xbyak::Reg64;
using Xbyak::Xmm;

/// Their sums are folded together, into the four lanes of one store.
constexpr int columns_together = 4;
/// Past the latency of memory.
constexpr Dim prefetched_bytes = 4096;

class DotGenerator {
public:
    DotGenerator(Assembler& a, const TileSpec& spec) : a_(a), spec_(spec) {}

    void emit() {
        a_.begin_function();
        a_.mov(a_.spills, field(offsetof(TileCall, spills)));
        emit_tail_masks(a_, static_cast<int>(spec_.depth % a_.target().lanes()), 0);
        a_.mov(tiles_, field(offsetof(TileCall, tiles)));
        a_.count_down(tiles_, 1, [&] { emit_tile(); });
        a_.end_function();
    }

private:
    Xbyak::Address field(std::size_t offset) const { return a_.qword[call_ + offset]; }

    void emit_src_prefetches() {
        a_.mov(src_, field(offsetof(TileCall, src)));
        a_.add(src_, field(offsetof(TileCall, prefetch_distance)));
        for (int row = 0; row < spec_.rows; ++row)
            for (Dim line = 0; line < spec_.depth * word_bytes(*spec_.decode_src); line += cache_line)
                a_.prefetcht0(a_.ptr[src_ + (row * spec_.src_row_stride + line)]);
    }

    void emit_tile() {
        if (spec_.prefetch.follows_reads) emit_src_prefetches();
        a_.mov(tap_, field(offsetof(TileCall, taps)));
        a_.mov(first_weights_, field(offsetof(TileCall, weights)));
        a_.mov(sums_, field(offsetof(TileCall, sums)));
        a_.mov(columns_, spec_.lanes);
        if (spec_.lanes >= columns_together)
            a_.count_down(columns_, columns_together, [&] { emit_columns(columns_together); });
        if (spec_.lanes % columns_together != 0) emit_columns(spec_.lanes % columns_together);
        a_.add(field(offsetof(TileCall, src)), spec_.rows * spec_.src_row_stride);
        a_.add(field(offsetof(TileCall, sums)), spec_.rows * spec_.sums_row_stride);
    }

    /// The rows that the registers cannot hold at once find the weights in the cache.
    void emit_columns(int columns) {
        const Dim parts = ceil_div(spec_.rows, (a_.target().registers() - columns - 2) / columns);
        for (Dim part = 0; part < parts; ++part) emit_sums(share(spec_.rows, parts, part), columns);
        a_.add(first_weights_, columns * spec_.weights_step);
        a_.add(sums_, columns * 4);
    }

    void emit_sums(Range rows, int columns) {
        const int lanes = a_.target().lanes();
        const int sums = static_cast<int>(rows.size()) * columns;
        // Two units with a latency of four cycles need eight chains, so few sums take turns among several
        // sets.
        const int sets =
            static_cast<int>(std::clamp<Dim>(std::min<Dim>(8 / sums, spec_.depth / lanes / 4), 1, 4));
        for (int sum = 0; sum < sets * sums; ++sum) a_.vxorps(a_.vector(sum), a_.vector(sum), a_.vector(sum));
        a_.mov(src_, field(offsetof(TileCall, src)));
        a_.add(src_, a_.ptr[tap_ + offsetof(Tap, src)]);
        a_.mov(weights_, first_weights_);
        a_.mov(steps_, spec_.depth / lanes / sets);
        a_.count_down(steps_, 1, [&] {
            emit_steps(rows, columns, sets, Dim{sets} * lanes);
            const Dim ahead =
                round_up(prefetched_bytes / (spec_.depth * word_bytes(*spec_.decode)) + 1, columns);
            for (int column = 0; rows.begin == 0 && spec_.lanes > columns && column < columns; ++column)
                a_.prefetcht1(
                    a_.ptr[weights_ + std::min<Dim>((ahead + column) * spec_.weights_step, INT32_MAX)]);
            a_.add(src_, sets * lanes * word_bytes(*spec_.decode_src));
            a_.add(weights_, sets * lanes * word_bytes(*spec_.decode));
        });
        emit_steps(rows, columns, sets, spec_.depth % (Dim{sets} * lanes));
        for (int sum = sums; sum < sets * sums; ++sum) add(a_.vector(sum % sums), a_.vector(sum));
        for (int row = 0; row < rows.size(); ++row)
            a_.vmovups(a_.ptr[sums_ + (rows.begin + row) * spec_.sums_row_stride],
                       fold(row * columns, columns));
    }

    /// The next `words`, a vector for each set of sums.
    void emit_steps(Range rows, int columns, int sets, Dim words) {
        const int sums = static_cast<int>(rows.size()) * columns;
        VectorBlock block(a_, sets * sums, 0);
        for (int set = 0; Dim{set} * a_.target().lanes() < words; ++set) {
            const Dim done = Dim{set} * a_.target().lanes();
            const auto load = [&](const ir::Graph& decode, const Reg64& base, Dim offset) {
                return add_decoded(block, decode, base + (offset + done * word_bytes(decode)), words - done);
            };
            std::array<Slot, columns_together> weights{};
            for (int column = 0; column < columns; ++column)
                weights[column] = load(*spec_.decode, weights_, column * spec_.weights_step);
            for (int row = 0; row < rows.size(); ++row) {
                const Slot src = load(*spec_.decode_src, src_, (rows.begin + row) * spec_.src_row_stride);
                for (int column = 0; column < columns; ++column)
                    add_product(block, spec_.product, set * sums + row * columns + column, src,
                                weights[column], columns > 1);
            }
        }
        block.emit();
    }

    /// Adds up the lanes of each of `count` registers, and gives the totals side by side.
    Xmm fold(int first, int count) {
        const auto sum = [&](int column) { return a_.vector(first + std::min(column, count - 1)); };
        const int last = a_.target().registers() - 1;
        const Vector low = a_.vector(last);
        const Vector second_pair = a_.vector(last - 1);
        const Vector all = a_.vector(last - 2);
        for (const auto& [pair, column] : {std::pair(all, 0), {second_pair, 2}}) {
            a_.vunpcklps(low, sum(column), sum(column + 1));
            a_.vunpckhps(pair, sum(column), sum(column + 1));
            add(pair, low);
        }
        a_.vunpcklpd(low, all, second_pair);
        a_.vunpckhpd(all, all, second_pair);
        add(all, low);
        const Xbyak::Ymm half(all.getIdx());
        if (a_.target().avx512) {
            a_.vextractf64x4(Xbyak::Ymm(last), Xbyak::Zmm(all.getIdx()), 1);
            add(half, Xbyak::Ymm(last));
        }
        a_.target().avx512 ? a_.vextractf32x4(Xmm(last), half, 1) : a_.vextractf128(Xmm(last), half, 1);
        add(Xmm(all.getIdx()), Xmm(last));
        return Xmm(all.getIdx());
    }

    void add(const Xmm& sum, const Xmm& term) {
        is_integer(spec_.product) ? a_.vpaddd(sum, sum, term) : a_.vaddps(sum, sum, term);
    }

    Assembler& a_;
    const TileSpec& spec_;

    const Reg64 call_ = a_.rdi;
    const Reg64 tiles_ = a_.r12;
    const Reg64 tap_ = a_.rbx;
    const Reg64 columns_ = a_.r8;
    const Reg64 first_weights_ = a_.r9;
    const Reg64 sums_ = a_.r10;
    const Reg64 src_ = a_.rsi;
    const Reg64 weights_ = a_.rdx;
    const Reg64 steps_ = a_.rcx;
};

}  // namespace

void emit_dot_kernel(Assembler& a, const TileSpec& spec) { DotGenerator(a, spec).emit(); }

}  // namespace epifuse::x64
