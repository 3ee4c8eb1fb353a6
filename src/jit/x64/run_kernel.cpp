#include "jit/x64/generators.hpp"
#include "jit/x64/memory_access.hpp"
#include "jit/x64/narrow_loads.hpp"
#include "jit/x64/products.hpp"

namespace epifuse::x64 {
namespace {

using Xbyak::Reg64;

/// The sums are the first registers, row by row. A row of ones, if there is one, comes last.
class RunGenerator {
public:
    RunGenerator(Assembler& a, const RunSpec& spec)
        : a_(a),
          spec_(spec),
          vectors_(static_cast<int>(ceil_div(spec.lanes, a.target().lanes()))),
          sums_((spec.rows + (spec.sums_weights ? 1 : 0)) * vectors_),
          // Two units with a latency of four cycles need eight chains. Decoding leaves them half as busy.
          sets_(spec.product == Product::f32 && sums_ <= 3 ? 4 / std::min(sums_, 2) : 1) {}

    void emit() {
        a_.begin_function();
        emit_tail_masks(a_, spec_.lanes, 0);
        a_.mov(a_.spills, field(offsetof(RunCall, spills)));
        a_.mov(totals_, field(offsetof(RunCall, totals)));
        a_.mov(prefetch_, field(offsetof(RunCall, prefetch)));
        a_.mov(to_next_stream_, field(offsetof(RunCall, to_next_stream)));
        a_.mov(back_to_first_stream_, field(offsetof(RunCall, back_to_first_stream)));
        Xbyak::Label next_tile;
        a_.L(next_tile);
        emit_tile();
        a_.sub(field(offsetof(RunCall, tiles)), 1);
        a_.jne(next_tile, Assembler::T_NEAR);
        a_.mov(field(offsetof(RunCall, totals)), totals_);
        a_.mov(field(offsetof(RunCall, prefetch)), prefetch_);
        a_.end_function();
    }

private:
    Xbyak::Address field(std::size_t offset) const { return a_.qword[call_ + offset]; }

    Xbyak::RegExp row_value(RunTensor tensor, int row) const {
        return row_tables_ + (row * row_tables + row_table_of(tensor)) * spec_.row_table_bytes;
    }

    void emit_tile() {
        a_.mov(src_, field(offsetof(RunCall, src)));
        a_.mov(row_tables_, field(offsetof(RunCall, row_tables)));
        a_.mov(weights_, field(offsetof(RunCall, weights)));
        a_.mov(offsets_, field(offsetof(RunCall, offsets)));
        a_.mov(runs_, field(offsetof(RunCall, runs)));
        a_.count_down(runs_, 1, [&] { emit_run(); });
        a_.add(field(offsetof(RunCall, src)), spec_.rows * spec_.src_row_stride);
        a_.add(field(offsetof(RunCall, row_tables)), Dim{spec_.rows} * row_tables * spec_.row_table_bytes);
        a_.add(totals_, spec_.rows * spec_.totals_row_stride);
    }

    void emit_run() {
        for (int factor = 0; factor < 2; ++factor) aim_at(factor);
        for (int sum = 0; sum < sums_ * sets_; ++sum) {
            const Vector& x = a_.vector(sum);
            if (spec_.has_start && sum < spec_.rows * vectors_)
                a_.vbroadcastss(x, a_.ptr[row_value(RunTensor::start, sum / vectors_)]);
            else
                a_.vxorps(x, x, x);
        }
        if (spec_.turns == 1) {
            emit_turn();
        } else {
            a_.mov(a_.scratch, spec_.turns);
            a_.count_down(a_.scratch, 1, [&] { emit_turn(); });
        }
        for (int sum = sums_; sum < sums_ * sets_; ++sum)
            a_.vaddps(a_.vector(sum % sums_), a_.vector(sum % sums_), a_.vector(sum));
        emit_scaling();
        a_.add(offsets_, sizeof(FactorOffsets));
        a_.add(row_tables_, 4);
    }

    void aim_at(int factor) {
        if (spec_.scaling->tensors[factor].type == DataType::undef) return;
        const Reg64& row = factors_[factor];
        a_.mov(row, field(offsetof(RunCall, column_factors) + factor * sizeof(std::byte*)));
        a_.add(row, a_.ptr[offsets_ + factor * sizeof(Dim)]);
        // A panel takes a line or less from each row of factors, which is too little for the hardware to
        // follow.
        const Dim bytes = bytes_of(spec_.scaling->tensors[factor].type, spec_.lanes);
        for (Dim byte = 0; spec_.column_factors[factor].is_prefetched && byte < bytes; byte += cache_line)
            a_.prefetcht1(a_.ptr[row + (std::max(bytes, 2 * cache_line) + byte)]);
    }

    Slot add_column_factor(VectorBlock& block, RunTensor tensor, ir::Op load, int vector) const {
        const int factor = static_cast<int>(tensor);
        const ColumnFactor& form = spec_.column_factors[factor];
        const DataType type = spec_.scaling->tensors[factor].type;
        const int full = a_.target().lanes();
        const int lanes = form.is_padded ? full : spec_.lanes - vector * full;
        const Xbyak::RegExp address = factors_[factor] + bytes_of(type, Dim{vector} * full);
        if (is_nibble(type)) return add_nibbles(block, address);
        if (!form.is_uniform) return add_operand_load(block, address, load, type, lanes);
        const Slot all = block.add_step(
            VectorBlock::Result::vector, {no_slot, no_slot, no_slot}, [=, this](VectorBlock& b) {
                emit_broadcast(a_, b.result_vector(), factors_[factor], load, type);
            });
        // A zero point past the last column would make its sums other than zero.
        return lanes < full ? add_zeroed_tail(block, all, lanes) : all;
    }

    void emit_prefetch(Dim hint) {
        const int streams = prefetch_streams(spec_.prefetches);
        a_.prefetcht1(a_.ptr[prefetch_]);
        a_.add(prefetch_, (hint + 1) % streams == 0 ? back_to_first_stream_ : to_next_stream_);
    }

    void emit_turn() {
        VectorBlock block(a_, sums_ * sets_, Fp8Loader::spill_slots);
        int operand = 0;
        const auto multiply = [&](std::span<const Slot> weights) {
            for (int row = 0; row < sums_ / vectors_; ++row) {
                const Slot src = block.in_memory(
                    row < spec_.rows
                        ? Location{src_ + (row * spec_.src_row_stride + Dim{operand} * 4), true}
                        : a_.constant(spec_.product == Product::s16_pairs ? 0x0001'0001 : 0x0101'0101));
                for (int vector = 0; vector < vectors_; ++vector)
                    add_product(block, spec_.product, operand % sets_ * sums_ + row * vectors_ + vector, src,
                                weights[vector], vectors_ > 1);
            }
            ++operand;
        };
        spec_.fp8 == DataType::undef ? add_decoded_steps(block, multiply) : add_fp8_steps(block, multiply);
        block.emit();
        a_.add(src_, operand * 4);
        a_.add(weights_, spec_.steps_per_turn * spec_.weights_step);
    }

    /// Calls `add_step(its row of stored weights)` for each step of a turn, with the prefetches between them.
    template <class AddStep>
    void for_each_step(VectorBlock& block, AddStep add_step) {
        for (int step = 0, hint = 0; step < spec_.steps_per_turn; ++step) {
            for (; hint * spec_.steps_per_turn < (step + 1) * spec_.prefetches; ++hint)
                block.add_step(VectorBlock::Result::none, {no_slot, no_slot, no_slot},
                               [this, hint](VectorBlock&) { emit_prefetch(hint); });
            add_step(weights_ + step * spec_.weights_step);
        }
    }

    /// This and the next call `multiply(a vector for each)` with each row of operands.
    template <class Multiply>
    void add_fp8_steps(VectorBlock& block, Multiply multiply) {
        const Fp8Loader loader(block, spec_.fp8);
        std::vector<Slot> operands(vectors_ + 1);
        for_each_step(block, [&](const Xbyak::RegExp& stored) {
            for (int vector = 0; vector < vectors_; vector += 2)
                std::ranges::copy(
                    loader.add(stored + Dim{vector} * a_.target().lanes(), std::min(vectors_ - vector, 2)),
                    &operands[vector]);
            multiply(operands);
        });
    }

    template <class Multiply>
    void add_decoded_steps(VectorBlock& block, Multiply multiply) {
        const ir::Graph& decode = *spec_.decode;
        const Dim lanes = a_.target().lanes();
        // All steps share the constants and the zero points.
        TileValues values(block, decode, 0, decode.axes, 1, vectors_);
        std::vector<Slot> operands(vectors_);
        for_each_step(block, [&](const Xbyak::RegExp& stored) {
            const auto load = [&](const ir::Node& node, int vector) {
                return node.imm == 0
                           ? add_operand_load(block, stored + vector * lanes * word_bytes(decode), node.op,
                                              decode.tensors[0].type, lanes)
                           : add_column_factor(block, RunTensor::weights_zero_point, node.op, vector);
            };
            values.forget(0);
            add_decoding(values, decode, vectors_, load, [&](TileValues& /*the same*/, ir::Id id) {
                for (int vector = 0; vector < vectors_; ++vector)
                    operands[vector] = values.at(id, {0, vector});
                multiply(operands);
            });
        });
    }

    Slot add_whole_sum(VectorBlock& block, Slot sum) const {
        if (!sums_in_halves(spec_.product)) return sum;
        const std::uint32_t ones = 0x0001'0001;
        return block.add_step(VectorBlock::Result::vector,
                              {sum, block.in_memory(a_.constant_vector({&ones, 1})), no_slot},
                              [this](VectorBlock& b) {
                                  const Vector halves = b.in_vector(0);
                                  const Xbyak::Operand& factors = b.operand(1);
                                  a_.vpmaddwd(b.result_vector(), halves, factors);
                              });
    }

    void emit_scaling() {
        VectorBlock block(a_, 0, 0);
        std::vector<Slot> sums(sums_);
        for (int sum = 0; sum < sums_; ++sum) sums[sum] = block.in_register(sum);
        const ir::Graph& graph = *spec_.scaling;
        TileValues values(block, graph, axis_bit(0), axis_bit(1), spec_.rows, vectors_);
        for (int vector = 0; vector < vectors_; ++vector)
            for (int row = 0; row < spec_.rows; ++row)
                for (ir::Id id = 0; id < graph.size(); ++id) add_node(block, values, sums, id, {row, vector});
        block.emit();
    }

    void add_node(VectorBlock& block, TileValues& values, std::span<const Slot> sums, ir::Id id,
                  Place place) const {
        const ir::Node& node = (*spec_.scaling)[id];
        const Xbyak::RegExp total =
            totals_ + (place.row * spec_.totals_row_stride + Dim{place.vector} * a_.target().vector_bytes());
        if (node.op == ir::Op::store) {
            block.add_step(VectorBlock::Result::none, {values.at(node.args[0], place), no_slot, no_slot},
                           [this, total](VectorBlock& b) { a_.vmovups(a_.ptr[total], b.in_vector(0)); });
            return;
        }
        Slot& value = values.at(id, place);
        if (is_renaming(node) || value != no_slot) return;
        const auto tensor = static_cast<RunTensor>(node.imm);
        if (node.op == ir::Op::accumulator)
            value = add_whole_sum(block, sums[place.row * vectors_ + place.vector]);
        else if (!ir::is_load(node.op))
            values.compute(id, place);
        else if (tensor == RunTensor::total_so_far)
            value = block.in_memory({total});
        else if (tensor == RunTensor::weights_sum)
            value = add_whole_sum(block, sums[spec_.rows * vectors_ + place.vector]);
        else if (tensor < RunTensor::weights_sum)
            value = add_column_factor(block, tensor, node.op, place.vector);
        else
            value = block.in_memory({row_value(tensor, place.row), true});
    }

    Assembler& a_;
    const RunSpec& spec_;
    int vectors_;
    int sums_;
    int sets_;

    const Reg64 call_ = a_.rdi;
    const Reg64 src_ = a_.rsi;
    const Reg64 weights_ = a_.rdx;
    const Reg64 runs_ = a_.rcx;
    const Reg64 offsets_ = a_.rbx;
    const Reg64 prefetch_ = a_.rbp;
    const Reg64 to_next_stream_ = a_.r13;
    const Reg64 back_to_first_stream_ = a_.r12;
    const Reg64 totals_ = a_.r10;
    const Reg64 row_tables_ = a_.r11;
    const std::array<Reg64, 2> factors_{a_.r8, a_.r9};
};

}  // namespace

void emit_kernel(Assembler& a, const RunSpec& spec) { RunGenerator(a, spec).emit(); }

}  // namespace epifuse::x64
