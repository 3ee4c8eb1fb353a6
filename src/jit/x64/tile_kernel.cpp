// The kernel of matmul, inner product and convolution: sums over a list of taps into a tile of registers.
#include <deque>

#include "jit/x64/generators.hpp"
#include "jit/x64/graph_emitter.hpp"
#include "jit/x64/memory_access.hpp"
#include "jit/x64/tile_steps.hpp"

namespace epifuse::x64 {
namespace {

using Xbyak::Label;
using Xbyak::Reg64;

class TileGenerator {
public:
    TileGenerator(Assembler& a, const TileSpec& spec)
        : a_(a), spec_(spec), vectors_(static_cast<int>(ceil_div(spec.lanes, a.target().lanes()))) {
        if (spec.epilogue)
            epilogue_.emplace(a, *spec.epilogue, cursors_,
                              std::vector{src_, weights_, steps_, tap_, factors_, runs_, a.r10, a.r11});
    }

    void emit() {
        a_.begin_function();
        a_.mov(a_.spills, field(offsetof(TileCall, spills)));

        emit_tail_masks(a_, spec_.lanes, 0);
        if (epilogue_) {
            a_.mov(cursors_, field(offsetof(TileCall, cursors)));
            branch(
                offsetof(TileCall, finish), [&] { epilogue_->emit_invariants(); }, [] {});
        }
        a_.mov(tiles_, field(offsetof(TileCall, tiles)));
        a_.count_down(tiles_, 1, [&] { emit_tile(); });

        a_.end_function();
    }

private:
    Xbyak::Address field(std::size_t offset) const { return a_.qword[call_ + offset]; }
    Vector accumulator(int row, int vector) const { return a_.vector(row * vectors_ + vector); }

    template <class IfSet, class IfClear>
    void branch(std::size_t flag, IfSet if_set, IfClear if_clear) {
        Label clear;
        Label done;
        a_.cmp(a_.byte[call_ + flag], 0);
        a_.je(clear, Assembler::T_NEAR);
        if_set();
        a_.jmp(done, Assembler::T_NEAR);
        a_.L(clear);
        if_clear();
        a_.L(done);
    }

    template <class Visit>
    void for_each_sum(Visit visit) {
        a_.mov(a_.scratch, field(offsetof(TileCall, sums)));
        for (int row = 0; row < spec_.rows; ++row)
            for (int vector = 0; vector < vectors_; ++vector)
                visit(accumulator(row, vector), a_.ptr[a_.scratch + row * spec_.sums_row_stride +
                                                       Dim{vector} * a_.target().vector_bytes()]);
    }

    void emit_tile() {
        branch(
            offsetof(TileCall, resume),
            [&] { for_each_sum([&](const Vector& sum, const auto& stored) { a_.vmovups(sum, stored); }); },
            [&] { for_each_sum([&](const Vector& sum, const auto&) { clear(sum); }); });
        a_.mov(prefetch_, field(offsetof(TileCall, prefetch_distance)));
        spec_.scales_runs ? emit_scaled_taps() : emit_taps();
        const auto store_sums = [&] {
            for_each_sum([&](const Vector& sum, const auto& stored) { a_.vmovups(stored, sum); });
        };
        if (epilogue_)
            branch(
                offsetof(TileCall, finish), [&] { emit_epilogue(*epilogue_); }, store_sums);
        else
            store_sums();
        a_.add(field(offsetof(TileCall, src)), spec_.rows * spec_.src_row_stride);
        a_.add(field(offsetof(TileCall, sums)), spec_.rows * spec_.sums_row_stride);
        if (spec_.row_pixels > 0) a_.add(field(offsetof(TileCall, pixel)), spec_.rows * spec_.row_pixels);
        if (spec_.prefetch.lines > 0)
            a_.add(field(offsetof(TileCall, prefetch_distance)),
                   spec_.prefetch.lines * spec_.prefetch.spacing);
    }

    void emit_epilogue(GraphEmitter& epilogue) const {
        epilogue.load_cursors();
        epilogue.emit_rows(spec_.rows, true);
        epilogue.save_cursors();
    }

    void emit_taps() {
        Label next;
        Label test;
        a_.mov(tap_, field(offsetof(TileCall, taps)));
        a_.jmp(test, Assembler::T_NEAR);
        a_.L(next);
        a_.mov(src_, field(offsetof(TileCall, src)));
        a_.add(src_, a_.ptr[tap_ + offsetof(Tap, src)]);
        a_.mov(weights_, field(offsetof(TileCall, weights)));
        if (spec_.weights_step != 0) a_.add(weights_, a_.ptr[tap_ + offsetof(Tap, weights)]);
        emit_tap();
        a_.add(tap_, sizeof(Tap));
        a_.L(test);
        a_.cmp(tap_, field(offsetof(TileCall, taps_end)));
        a_.jne(next, Assembler::T_NEAR);
    }

    /// Each border has a loop of its own.
    void emit_tap() {
        constexpr Range whole_row{0, INT64_MAX};
        if (spec_.borders.empty()) return emit_runs(whole_row);
        std::deque<Label> loops;
        Label done;
        a_.mov(a_.scratch, field(offsetof(TileCall, pixel)));
        a_.add(a_.scratch, a_.ptr[tap_ + offsetof(Tap, pixel)]);
        for (const Border& border : spec_.borders) {
            a_.cmp(a_.scratch, static_cast<std::uint32_t>(border.pixel));
            a_.je(loops.emplace_back(), Assembler::T_NEAR);
        }
        if (spec_.has_inner_runs) emit_runs(whole_row);
        for (std::size_t border = 0; border < loops.size(); ++border) {
            a_.jmp(done, Assembler::T_NEAR);
            a_.L(loops[border]);
            if (!spec_.borders[border].inside.empty()) emit_runs(spec_.borders[border].inside);
        }
        a_.L(done);
    }

    void emit_runs(Range inside) {
        if (spec_.factor_rows == 0) return emit_run(inside);
        a_.mov(factors_, field(offsetof(TileCall, factors)));
        a_.mov(runs_, field(offsetof(TileCall, runs)));
        a_.count_down(runs_, 1, [&] {
            emit_run(inside);
            if (spec_.scales_runs) emit_scaling();
            a_.add(factors_, spec_.factor_rows * spec_.sums_row_stride);
        });
    }

    void emit_run(Range inside) {
        const auto steps = [&](int count) {
            emit_steps(a_, spec_, {src_, weights_, factors_, prefetch_}, count, inside,
                       first_total() + (spec_.scales_runs ? sums() : 0));
        };
        if (spec_.form == TileForm::lanewise) return steps(spec_.steps_per_turn);
        const int further_sums = (sets_of_sums(a_.target(), spec_) - 1) * sums();
        for (int sum = 0; sum < further_sums; ++sum) clear(a_.vector(sums() + sum));
        a_.mov(steps_, field(offsetof(TileCall, steps)));
        if (spec_.steps_per_turn > 1)
            a_.count_down(steps_, spec_.steps_per_turn, [&] { steps(spec_.steps_per_turn); });
        a_.count_down(steps_, 1, [&] { steps(1); });
        for (int sum = 0; sum < further_sums; ++sum)
            a_.vaddps(a_.vector(sum % sums()), a_.vector(sum % sums()), a_.vector(sums() + sum));
    }

    /// The totals of the finished runs wait in spill slots.
    void emit_scaled_taps() {
        for (int sum = 0; sum < sums(); ++sum) move_to_total(sum);
        emit_taps();
        for (int sum = 0; sum < sums(); ++sum) a_.vmovups(a_.vector(sum), total(sum));
    }

    void emit_scaling() {
        const Vector scale = a_.vector(sums());
        for (int vector = 0; vector < vectors_; ++vector) {
            a_.vmovups(scale, a_.ptr[factors_ + Dim{vector} * a_.target().vector_bytes()]);
            for (int sum = vector; sum < sums(); sum += vectors_) {
                a_.vfmadd213ps(a_.vector(sum), scale, total(sum));
                move_to_total(sum);
            }
        }
    }

    void move_to_total(int sum) {
        a_.vmovups(total(sum), a_.vector(sum));
        clear(a_.vector(sum));
    }

    void clear(const Vector& sum) { a_.vxorps(sum, sum, sum); }
    int sums() const { return spec_.rows * vectors_; }
    int first_total() const { return epilogue_ ? epilogue_->spill_slots() : 0; }
    Xbyak::Address total(int sum) const { return a_.ptr[a_.spill_slot(first_total() + sum).address]; }

    Assembler& a_;
    const TileSpec& spec_;
    int vectors_;

    const Reg64 call_ = a_.rdi;
    const Reg64 tiles_ = a_.r12;
    const Reg64 cursors_ = a_.r13;
    const Reg64 prefetch_ = a_.rbp;
    // The epilogue borrows these.
    const Reg64 src_ = a_.rsi;
    const Reg64 weights_ = a_.rdx;
    const Reg64 steps_ = a_.rcx;
    const Reg64 tap_ = a_.rbx;
    const Reg64 factors_ = a_.r8;
    const Reg64 runs_ = a_.r9;

    std::optional<GraphEmitter> epilogue_;
};

}  // namespace

void emit_kernel(Assembler& a, const TileSpec& spec) {
    spec.form == TileForm::dots ? emit_dot_kernel(a, spec) : TileGenerator(a, spec).emit();
}

}  // namespace epifuse::x64
