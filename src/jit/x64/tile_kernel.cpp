// The kernel of matmul, inner product and convolution: sums over a list of taps into a tile of registers.
#include <utility>

#include "jit/x64/generators.hpp"
#include "jit/x64/graph_emitter.hpp"
#include "jit/x64/memory_access.hpp"

namespace epifuse::x64 {
namespace {

using Result = VectorBlock::Result;
using Xbyak::Label;
using Xbyak::Reg64;

/// In steps: enough to cover the latency of the level-2 cache.
constexpr int level1_lead = 4;

class TileGenerator {
public:
    TileGenerator(Assembler& a, const TileSpec& spec)
        : a_(a), spec_(spec), vectors_(static_cast<int>(ceil_div(spec.lanes, a.target().lanes()))) {
        for (const ir::Node& node : spec.decode->nodes)
            products_per_step_ += node.op == ir::Op::store ? 1 : 0;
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
            [&] { for_each_sum([&](const Vector& sum, const auto&) { a_.vxorps(sum, sum, sum); }); });
        a_.mov(prefetch_, field(offsetof(TileCall, prefetch_distance)));
        emit_taps();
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
        if (spec_.prefetch_lines > 0)
            a_.add(field(offsetof(TileCall, prefetch_distance)), spec_.prefetch_lines * cache_line);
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
        if (spec_.factor_rows == 0) {
            emit_run();
        } else {
            a_.mov(factors_, field(offsetof(TileCall, factors)));
            a_.mov(runs_, field(offsetof(TileCall, runs)));
            a_.count_down(runs_, 1, [&] {
                emit_run();
                a_.add(factors_, spec_.factor_rows * spec_.sums_row_stride);
            });
        }
        a_.add(tap_, sizeof(Tap));
        a_.L(test);
        a_.cmp(tap_, field(offsetof(TileCall, taps_end)));
        a_.jne(next, Assembler::T_NEAR);
    }

    void emit_run() {
        a_.mov(steps_, field(offsetof(TileCall, steps)));
        if (spec_.steps_per_turn > 1)
            a_.count_down(steps_, spec_.steps_per_turn, [&] { emit_steps(spec_.steps_per_turn); });
        a_.count_down(steps_, 1, [&] { emit_steps(1); });
    }

    void emit_steps(int count) {
        VectorBlock block(a_, spec_.rows * vectors_, epilogue_ ? epilogue_->spill_slots() : 0);
        for (int step = 0; step < count; ++step) {
            const Range lines =
                count == spec_.steps_per_turn ? share(spec_.prefetch_lines, count, step) : Range{};
            for (Dim line = lines.begin; line < lines.end; ++line)
                block.add_step(Result::none, {no_slot, no_slot, no_slot}, [this, line](VectorBlock&) {
                    a_.prefetcht1(a_.ptr[weights_ + prefetch_ + line * cache_line]);
                });
            for (Dim line = 0; spec_.prefetches_into_level1 && line < spec_.weights_step; line += cache_line)
                block.add_step(Result::none, {no_slot, no_slot, no_slot}, [=, this](VectorBlock&) {
                    a_.prefetcht0(a_.ptr[weights_ + ((step + level1_lead) * spec_.weights_step + line)]);
                });
            add_step(block, step);
        }
        block.emit();
        a_.add(src_, Dim{count} * products_per_step_ * spec_.src_step);
        a_.add(weights_, count * spec_.weights_step);
        if (count == spec_.steps_per_turn && spec_.prefetch_lag != 0) a_.sub(prefetch_, spec_.prefetch_lag);
    }

    /// Runs the decoding graph on one row of stored weights. Each of its stores is a row of products.
    void add_step(VectorBlock& block, int step) {
        const ir::Graph& decode = *spec_.decode;
        TileValues values(block, decode, 0, decode.axes, 1, vectors_);
        Dim src_offset = Dim{step} * products_per_step_ * spec_.src_step;
        for (ir::Id id = 0; id < decode.size(); ++id) {
            const ir::Node& node = decode[id];
            if (node.op == ir::Op::store) {
                add_products(block, values, node.args[0],
                             std::exchange(src_offset, src_offset + spec_.src_step));
                continue;
            }
            for (int vector = 0; vector < vectors_; ++vector) {
                if (is_renaming(node) || values.at(id, {0, vector}) != no_slot) continue;
                if (!ir::is_load(node.op))
                    values.compute(id, {0, vector});
                else if (node.imm > 0)
                    values.at(id, {0, vector}) =
                        add_load(block, factors_ + (node.imm - 1) * spec_.sums_row_stride, vector, node.op,
                                 DataType::f32, true);
                else
                    values.at(id, {0, vector}) =
                        add_load(block, weights_ + step * spec_.weights_step, vector, node.op,
                                 decode.tensors[node.imm].type, spec_.weights_are_padded);
            }
        }
    }

    Slot add_load(VectorBlock& block, const Xbyak::RegExp& row, int vector, ir::Op load, DataType type,
                  bool is_padded) {
        const int full = a_.target().lanes();
        const int lanes = is_padded ? full : std::min(full, spec_.lanes - vector * full);
        const int lane_bytes = bytes_of(type) * (load == ir::Op::load_pairs ? 2 : 1);
        const Xbyak::RegExp address = row + Dim{vector} * full * lane_bytes;
        if (lane_bytes == 4 && lanes == full) return block.in_memory({address});
        return block.add_step(Result::vector, {no_slot, no_slot, no_slot}, [=, this](VectorBlock& b) {
            emit_load(a_, b.result_vector(), address, load, type, lanes);
        });
    }

    void add_products(VectorBlock& block, TileValues& values, ir::Id weights, Dim src_offset) {
        for (int row = 0; row < spec_.rows; ++row) {
            const Xbyak::RegExp address = src_ + (src_offset + row * spec_.src_row_stride);
            Slot src = spec_.is_lanewise ? no_slot : block.in_memory({address, true});
            for (int vector = 0; vector < vectors_; ++vector) {
                if (spec_.is_lanewise)
                    src = add_load(block, address, vector, ir::Op::load, DataType::f32, false);
                block.add_step(
                    Result::none, {src, values.at(weights, {0, vector}), no_slot},
                    [this, row, vector](VectorBlock& b) { emit_product(b, accumulator(row, vector)); });
            }
        }
    }

    void emit_product(VectorBlock& block, const Vector& sum) {
        // The unsigned bytes must be in a register. Otherwise that is the place of the input with more uses.
        bool src_first = !spec_.is_lanewise && vectors_ > 1;
        if (spec_.product == Product::u8_by_s8_quads) src_first = true;
        if (spec_.product == Product::s8_by_u8_quads) src_first = false;
        const Vnni vnni = a_.target().vnni;
        const bool may_broadcast = spec_.product != Product::s16_pairs || vnni != Vnni::none;
        const Vector x = block.in_vector(src_first ? 0 : 1);
        const Xbyak::Operand& y = block.operand(src_first ? 1 : 0, may_broadcast);
        const auto encoding = vnni == Vnni::vex ? Xbyak::VexEncoding : Xbyak::EvexEncoding;
        switch (spec_.product) {
            case Product::f32: return a_.vfmadd231ps(sum, x, y);
            case Product::bf16_pairs: return a_.vdpbf16ps(sum, x, y);
            case Product::u8_by_s8_quads:
            case Product::s8_by_u8_quads: return a_.vpdpbusd(sum, x, y, encoding);
            case Product::s16_pairs:
                if (vnni != Vnni::none) return a_.vpdpwssd(sum, x, y, encoding);
                break;
            case Product::s32: break;
        }
        const Vector products = block.temporary();
        spec_.product == Product::s32 ? a_.vpmulld(products, x, y) : a_.vpmaddwd(products, x, y);
        a_.vpaddd(sum, sum, products);
    }

    Assembler& a_;
    const TileSpec& spec_;
    int vectors_;
    int products_per_step_ = 0;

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

void emit_kernel(Assembler& a, const TileSpec& spec) { TileGenerator(a, spec).emit(); }

}  // namespace epifuse::x64
