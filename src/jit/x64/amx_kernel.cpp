// Steps on AMX tiles, with an epilogue between them. All sizes come with the call, so one kernel serves any
// shape.
#include <utility>

#include "jit/x64/generators.hpp"
#include "jit/x64/graph_emitter.hpp"

namespace epifuse::x64 {
namespace {

using Xbyak::Label;
using Xbyak::Reg64;
using Xbyak::Tmm;

int sums_tile(int row, int column) { return 2 * row + column; }
int src_tile(int row) { return 4 + row; }
int weights_tile(int column) { return 6 + column; }

/// How many tiles a unit has.
struct Shape {
    int rows;
    int columns;
};

class AmxGenerator {
public:
    AmxGenerator(Assembler& a, const AmxSpec& spec)
        : a_(a),
          spec_(spec),
          epilogue_(a, spec.epilogue, cursors_, {a.rsi, a.rcx, a.r10, a.r11}),
          rows_at_once_(std::min(epilogue_.rows_at_once(), spec.most_rows_at_once)) {}

    void emit() {
        a_.begin_function();
        a_.mov(a_.spills, field(offsetof(AmxCall, spills)));
        a_.mov(cursors_, field(offsetof(AmxCall, cursors)));
        a_.mov(src_stride_, field(offsetof(AmxCall, src_row_stride)));
        a_.mov(weights_stride_, field(offsetof(AmxCall, weights_row_stride)));
        a_.mov(a_.scratch, rows_at_once_);
        a_.imul(a_.scratch, field(offsetof(AmxCall, steps_in_a_unit)));
        a_.mov(field(offsetof(AmxCall, price)), a_.scratch);
        a_.mov(a_.scratch, field(offsetof(AmxCall, epilogue_rows)));
        a_.mov(field(offsetof(AmxCall, lacks_invariants)), a_.scratch);

        Label next_unit;
        Label done;
        a_.L(next_unit);
        emit_unit();
        // Even after the last unit, whose sums wait for the next call.
        if (spec_.course == AmxCourse::sideways) emit_move_sideways();
        a_.sub(field(offsetof(AmxCall, units)), 1);
        a_.jle(done, Assembler::T_NEAR);
        if (spec_.course != AmxCourse::sideways) emit_move_down();
        a_.jmp(next_unit, Assembler::T_NEAR);
        a_.L(done);

        if (spec_.epilogue.graph->has(ir::Op::reduce))
            unless_zero(field(offsetof(AmxCall, epilogue_rows)), [&] { epilogue_.emit_totals(); });
        a_.end_function();
    }

private:
    Xbyak::Address field(std::size_t offset) const { return a_.qword[call_ + offset]; }
    Xbyak::Address flag(std::size_t offset) const { return a_.byte[call_ + offset]; }

    bool skips_gaps() const { return spec_.course == AmxCourse::down_with_gaps; }

    template <class Body>
    void unless_zero(const Xbyak::Address& value, Body body) {
        Label skip;
        a_.cmp(value, 0);
        a_.je(skip, Assembler::T_NEAR);
        body();
        a_.L(skip);
    }

    template <class IfSet, class IfZero>
    void branch(const Xbyak::Address& value, IfSet if_set, IfZero if_zero) {
        Label done;
        unless_zero(value, [&] {
            if_set();
            a_.jmp(done, Assembler::T_NEAR);
        });
        if_zero();
        a_.L(done);
    }

    /// Emits `body(shape)` for all four, and runs the call's. The branches cost nothing beside a step.
    template <class Body>
    void for_the_shape(Body body) {
        const auto by_width = [&](int rows) {
            branch(
                flag(offsetof(AmxCall, is_wide)),
                [&] {
                    body(Shape{rows, 2});
                },
                [&] {
                    body(Shape{rows, 1});
                });
        };
        branch(
            flag(offsetof(AmxCall, is_tall)), [&] { by_width(2); }, [&] { by_width(1); });
    }

    /// Calls `visit(tile, address)` for each tile of the sums at the pointer in that field.
    template <class Visit>
    void for_each_sum(std::size_t pointer, Visit visit) {
        a_.mov(a_.scratch, field(pointer));
        a_.mov(count_, amx_sums_row_bytes);
        for_the_shape([&](Shape shape) {
            for (int row = 0; row < shape.rows; ++row)
                for (int column = 0; column < shape.columns; ++column)
                    visit(Tmm(sums_tile(row, column)),
                          a_.ptr[a_.scratch + count_ +
                                 (row * amx_sums_row_bytes + column * Dim{4}) * amx_tile_side]);
        });
    }

    void emit_unit() {
        constexpr std::size_t resume = offsetof(AmxCall, resume);
        unless_zero(flag(offsetof(AmxCall, starts)), [&] {
            branch(
                field(resume),
                [&] {
                    for_each_sum(resume, [&](const Tmm& sum, const auto& at) { a_.tileloaddt1(sum, at); });
                },
                [&] { for_each_sum(resume, [&](const Tmm& sum, const auto&) { a_.tilezero(sum); }); });
        });
        epilogue_.load_cursors();
        emit_steps();
        epilogue_.save_cursors();
        unless_zero(flag(offsetof(AmxCall, stores)), [&] {
            for_each_sum(offsetof(AmxCall, sums),
                         [&](const Tmm& sum, const auto& at) { a_.tilestored(at, sum); });
        });
    }

    /// Each step earns a credit for every row that the epilogue has to do, and a row costs one for every
    /// step.
    void emit_steps() {
        Label next_step;
        Label epilogue;
        a_.xor_(credit_, credit_);
        a_.mov(step_, field(offsetof(AmxCall, steps)));
        a_.cmp(step_, field(offsetof(AmxCall, steps_end)));
        a_.je(epilogue, Assembler::T_NEAR);
        aim_step();
        a_.pad_to(16);
        a_.L(next_step);
        for_the_shape([&](Shape shape) { emit_step(shape); });
        emit_prefetches();
        a_.add(step_, sizeof(AmxStep));
        aim_step();
        a_.L(epilogue);
        // After the first step, so that the tiles are busy meanwhile.
        unless_zero(field(offsetof(AmxCall, lacks_invariants)), [&] {
            a_.mov(field(offsetof(AmxCall, lacks_invariants)), 0);
            epilogue_.emit_invariants(true);
        });
        a_.add(credit_, field(offsetof(AmxCall, epilogue_rows)));
        spend_credit(next_step);
    }

    /// Ahead of the epilogue's rows: tiles that wait for their addresses take a twentieth longer.
    void aim_step() {
        a_.mov(src_, field(offsetof(AmxCall, src)));
        a_.add(src_, a_.ptr[step_ + offsetof(AmxStep, src)]);
        a_.mov(weights_, field(offsetof(AmxCall, weights)));
        a_.add(weights_, a_.ptr[step_ + offsetof(AmxStep, weights)]);
    }

    /// Rows go one at a time where too few are left: after the last step, and at the end of a line.
    void spend_credit(const Label& next_step) {
        Label several;
        Label one;
        Label check;
        Label done;
        const Xbyak::Address left_in_line = field(offsetof(AmxCall, rows_left_in_line));
        const Xbyak::Address price_of_one = field(offsetof(AmxCall, steps_in_a_unit));
        a_.L(check);
        a_.cmp(credit_, field(offsetof(AmxCall, price)));
        a_.jge(several, Assembler::T_NEAR);
        a_.cmp(step_, field(offsetof(AmxCall, steps_end)));
        a_.jne(next_step, Assembler::T_NEAR);
        if (rows_at_once_ > 1 || skips_gaps()) {
            a_.cmp(credit_, price_of_one);
            a_.jl(done, Assembler::T_NEAR);
            a_.L(one);
            a_.sub(credit_, price_of_one);
            if (skips_gaps()) skip_if_in_gap(check);
            epilogue_.emit_rows(1, false);
            a_.jmp(check, Assembler::T_NEAR);
        } else {
            a_.jmp(done, Assembler::T_NEAR);
        }
        a_.L(several);
        if (skips_gaps()) {
            a_.cmp(left_in_line, rows_at_once_);
            a_.jl(one, Assembler::T_NEAR);
            a_.sub(left_in_line, rows_at_once_);
        }
        epilogue_.emit_rows(rows_at_once_, false);
        a_.sub(credit_, field(offsetof(AmxCall, price)));
        a_.cmp(credit_, field(offsetof(AmxCall, price)));
        a_.jge(several, Assembler::T_NEAR);
        a_.cmp(step_, field(offsetof(AmxCall, steps_end)));
        a_.jne(next_step, Assembler::T_NEAR);
        a_.jmp(check, Assembler::T_NEAR);
        a_.L(done);
    }

    /// Counts a row off, and jumps to `skipped` if it lies in a gap.
    void skip_if_in_gap(const Label& skipped) {
        Label in_line;
        const Xbyak::Address left_in_line = field(offsetof(AmxCall, rows_left_in_line));
        a_.sub(left_in_line, 1);
        a_.jge(in_line, Assembler::T_NEAR);
        epilogue_.skip_accumulators();
        a_.mov(a_.scratch, left_in_line);
        a_.add(a_.scratch, field(offsetof(AmxCall, rows_in_a_gap)));
        a_.cmp(a_.scratch, 0);
        a_.jne(skipped, Assembler::T_NEAR);
        a_.mov(a_.scratch, field(offsetof(AmxCall, rows_in_a_line)));
        a_.mov(left_in_line, a_.scratch);
        a_.jmp(skipped, Assembler::T_NEAR);
        a_.L(in_line);
    }

    void emit_step(Shape shape) {
        if (spec_.early == spec_.late) return emit_products(shape, spec_.late);
        branch(
            a_.byte[step_ + offsetof(AmxStep, is_late)], [&] { emit_products(shape, spec_.late); },
            [&] { emit_products(shape, spec_.early); });
    }

    /// Each load comes just before its first product, so that it overlaps the product before.
    void emit_products(Shape shape, Streamed streamed) {
        std::array<int, 8> term_in;
        term_in.fill(-1);
        const auto load = [&](int tile, int term, bool is_src) {
            if (std::exchange(term_in[tile], term) == term) return;
            const Xbyak::Address rows = is_src ? src_rows(tile % 2, term) : weights_rows(tile % 2, term);
            (is_src ? streamed.src : streamed.weights) ? a_.tileloaddt1(Tmm(tile), rows)
                                                       : a_.tileloadd(Tmm(tile), rows);
        };
        for (const TermPair& terms : spec_.terms) {
            // The side that takes longer to load goes outermost, which frees its tiles sooner.
            const bool keeps_src =
                term_in[src_tile(0)] == terms.src ||
                (term_in[weights_tile(0)] != terms.weights && streamed.weights && !streamed.src);
            for (int index = 0; index < shape.rows * shape.columns; ++index) {
                const int row = keeps_src ? index % shape.rows : index / shape.columns;
                const int column = keeps_src ? index / shape.rows : index % shape.columns;
                if (keeps_src) load(weights_tile(column), terms.weights, false);
                load(src_tile(row), terms.src, true);
                load(weights_tile(column), terms.weights, false);
                multiply(Tmm(sums_tile(row, column)), Tmm(src_tile(row)), Tmm(weights_tile(column)));
            }
        }
    }

    Xbyak::Address src_rows(int half, int term) {
        Reg64 base = src_;
        for (int eight_rows = 0; eight_rows < 2 * half; ++eight_rows)
            a_.lea(a_.scratch, a_.ptr[std::exchange(base, a_.scratch) + src_stride_ * 8]);
        for (int skipped = 0; skipped < term; ++skipped) move_on(base, offsetof(AmxCall, src_term_stride));
        return a_.ptr[base + src_stride_];
    }

    Xbyak::Address weights_rows(int half, int term) {
        Reg64 base = weights_;
        if (half > 0 && !spec_.has_adjacent_weights) move_on(base, offsetof(AmxCall, to_right_weights));
        for (int skipped = 0; skipped < term; ++skipped)
            move_on(base, offsetof(AmxCall, weights_term_stride));
        return a_.ptr[base + weights_stride_ + (spec_.has_adjacent_weights ? half * amx_tile_side * 4 : 0)];
    }

    /// Makes `base` the scratch register, further on by that field.
    void move_on(Reg64& base, std::size_t distance) {
        if (base != a_.scratch) a_.mov(a_.scratch, std::exchange(base, a_.scratch));
        a_.add(base, field(distance));
    }

    void multiply(const Tmm& sums, const Tmm& src, const Tmm& weights) {
        switch (spec_.product) {
            case AmxProduct::bf16: return a_.tdpbf16ps(sums, src, weights);
            case AmxProduct::s8_by_s8: return a_.tdpbssd(sums, src, weights);
            case AmxProduct::s8_by_u8: return a_.tdpbsud(sums, src, weights);
            case AmxProduct::u8_by_s8: return a_.tdpbusd(sums, src, weights);
            case AmxProduct::u8_by_u8: return a_.tdpbuud(sums, src, weights);
        }
    }

    void emit_prefetches() {
        const auto prefetch_pair = [&] {
            a_.prefetcht1(a_.ptr[a_.scratch]);
            a_.prefetcht1(a_.ptr[a_.scratch + cache_line]);
        };
        Label past_the_end;
        a_.mov(a_.scratch, field(offsetof(AmxCall, prefetched)));
        a_.cmp(a_.scratch, field(offsetof(AmxCall, prefetched_end)));
        a_.jge(past_the_end, Assembler::T_NEAR);
        a_.mov(count_, field(offsetof(AmxCall, prefetched_pairs)));
        a_.count_down(count_, 1, [&] {
            prefetch_pair();
            a_.add(a_.scratch, field(offsetof(AmxCall, prefetch_stride)));
        });
        a_.mov(field(offsetof(AmxCall, prefetched)), a_.scratch);
        a_.L(past_the_end);
        unless_zero(field(offsetof(AmxCall, next_sums)), [&] {
            a_.mov(a_.scratch, field(offsetof(AmxCall, next_sums)));
            a_.add(a_.scratch, a_.ptr[step_ + offsetof(AmxStep, next_sums)]);
            prefetch_pair();
        });
    }

    void add_field(std::size_t pointer, std::size_t distance) {
        a_.mov(a_.scratch, field(distance));
        a_.add(field(pointer), a_.scratch);
    }

    void emit_move_sideways() {
        add_field(offsetof(AmxCall, src), offsetof(AmxCall, src_unit_stride));
        add_field(offsetof(AmxCall, weights), offsetof(AmxCall, weights_unit_stride));
        a_.mov(count_, field(offsetof(AmxCall, unit_cursors)));
        for (std::size_t tensor = 0; tensor <= spec_.epilogue.graph->tensors.size(); ++tensor) {
            const std::size_t cursor = tensor * sizeof(Cursor);
            a_.mov(a_.scratch, a_.qword[count_ + cursor]);
            a_.add(a_.scratch, a_.qword[count_ + cursor + offsetof(Cursor, row_stride)]);
            a_.mov(a_.qword[count_ + cursor], a_.scratch);
            a_.mov(a_.qword[cursors_ + cursor], a_.scratch);
        }
        a_.mov(a_.scratch, field(offsetof(AmxCall, epilogue_rows)));
        a_.mov(field(offsetof(AmxCall, lacks_invariants)), a_.scratch);
    }

    void emit_move_down() {
        a_.mov(a_.scratch, field(offsetof(AmxCall, sums)));
        a_.mov(a_.qword[cursors_ + spec_.epilogue.graph->tensors.size() * sizeof(Cursor)], a_.scratch);
        add_field(offsetof(AmxCall, sums), offsetof(AmxCall, sums_unit_stride));
        add_field(offsetof(AmxCall, src), offsetof(AmxCall, src_unit_stride));
        for (const std::size_t pointer : {offsetof(AmxCall, resume), offsetof(AmxCall, next_sums)})
            unless_zero(field(pointer), [&] { a_.add(field(pointer), amx_unit_bytes); });
    }

    Assembler& a_;
    const AmxSpec& spec_;
    const Reg64 call_ = a_.rdi;
    const Reg64 cursors_ = a_.r13;
    const Reg64 step_ = a_.rbx;
    const Reg64 src_stride_ = a_.r8;
    const Reg64 weights_stride_ = a_.r9;
    const Reg64 src_ = a_.r12;
    const Reg64 weights_ = a_.rdx;
    const Reg64 count_ = weights_;  ///< Free from a step's last load until the next is aimed.
    const Reg64 credit_ = a_.rbp;
    GraphEmitter epilogue_;
    int rows_at_once_;
};

}  // namespace

AmxConfig::AmxConfig(Dim rows, Dim words) {
    const auto set = [&](int tile, Dim height, Dim row_words) {
        heights[tile] = static_cast<std::uint8_t>(height);
        bytes[tile] = static_cast<std::uint16_t>(row_words * 4);
    };
    for (int half = 0; half < 2; ++half) {
        const Dim height = std::clamp<Dim>(rows - half * amx_tile_side, 1, amx_tile_side);
        for (int column = 0; column < 2; ++column) set(sums_tile(half, column), height, amx_tile_side);
        set(src_tile(half), height, words);
        set(weights_tile(half), words, amx_tile_side);
    }
}

void emit_kernel(Assembler& a, const AmxSpec& spec) { AmxGenerator(a, spec).emit(); }

void emit_kernel(Assembler& a, const AmxControlSpec& /*spec*/) {
    Label release;
    Label done;
    a.cmp(a.rdi, 0);
    a.je(release);
    a.ldtilecfg(a.ptr[a.rdi]);
    a.jmp(done);
    a.L(release);
    a.tilerelease();
    a.L(done);
    a.ret();
}

}  // namespace epifuse::x64
