#include "jit/x64/tile_steps.hpp"

#include <algorithm>
#include <utility>

#include "jit/x64/products.hpp"

namespace epifuse::x64 {
namespace {

constexpr int longest_window_at_once = 11;

class StepEmitter {
public:
    StepEmitter(Assembler& a, const TileSpec& spec, const StepPointers& pointers, Range inside,
                int first_spill)
        : a_(a),
          spec_(spec),
          at_(pointers),
          inside_(inside),
          vectors_(static_cast<int>(ceil_div(spec.lanes, a.target().lanes()))),
          sets_(sets_of_sums(a.target(), spec)),
          block_(a, sets_ * spec.rows * vectors_, first_spill) {}

    void emit(int count) {
        if (spec_.form == TileForm::lanewise) {
            // The weights of a long window would push each other out of the registers.
            const int spare =
                a_.target().registers() - spec_.rows * vectors_ - (is_integer(spec_.product) ? 2 : 1);
            const Dim parts = count <= longest_window_at_once ? 1 : ceil_div(count, std::max(spare, 1));
            for (int vector = 0; vector < vectors_; ++vector)
                for (int word = 0; word < spec_.depth; ++word)
                    for (Dim part = 0; part < parts; ++part)
                        add_window(vector, word, share(count, parts, part));
            return block_.emit();
        }
        for (int step = 0; step < count; ++step) {
            add_prefetches(step, count);
            const std::pair start(src_offset_, set_);
            for (int first = 0; first < vectors_; first += vectors_decoded_together) {
                std::tie(src_offset_, set_) = start;
                add_step(step, first, std::min(vectors_ - first, vectors_decoded_together));
            }
        }
        block_.emit();
        a_.add(at_.src, src_offset_);
        a_.add(at_.weights, count * spec_.weights_step);
        if (count == spec_.steps_per_turn && spec_.prefetch.lag != 0)
            a_.sub(at_.prefetch_distance, spec_.prefetch.lag);
    }

private:
    bool is_inside(Dim pixel) const { return pixel >= inside_.begin && pixel < inside_.end; }
    Dim lanes_from(int vector) const { return spec_.lanes - Dim{vector} * a_.target().lanes(); }
    Dim weights_lanes(int vector) const {
        return spec_.weights_are_padded ? a_.target().lanes() : lanes_from(vector);
    }
    Xbyak::RegExp weights_at(int step, int vector) const {
        return at_.weights +
               (step * spec_.weights_step + Dim{vector} * a_.target().lanes() * word_bytes(*spec_.decode));
    }

    template <class Emit>
    void add_hint(Emit emit) {
        block_.add_step(VectorBlock::Result::none, {no_slot, no_slot, no_slot},
                        [emit](VectorBlock&) { emit(); });
    }

    void add_prefetches(int step, int count) {
        const Prefetch& prefetch = spec_.prefetch;
        for (Dim line = 0; prefetch.lead > 0 && line < spec_.weights_step; line += cache_line)
            add_hint([this, ahead = (step + prefetch.lead) * spec_.weights_step + line] {
                a_.prefetcht0(a_.ptr[at_.weights + ahead]);
            });
        for (Dim line = 0; prefetch.across > 0 && line < spec_.lanes * word_bytes(*spec_.decode);
             line += cache_line)
            add_hint([this, ahead = step * spec_.weights_step + prefetch.across + line] {
                a_.prefetcht1(a_.ptr[at_.weights + ahead]);
            });
        for (Dim line = 0; prefetch.follows_reads && line < spec_.lanes * word_bytes(*spec_.decode);
             line += cache_line)
            add_hint([this, read = step * spec_.weights_step + line] {
                a_.prefetcht0(a_.ptr[at_.weights + at_.prefetch_distance + read]);
            });
        if (count != spec_.steps_per_turn) return;
        const Range lines = share(prefetch.lines, count, step);
        for (Dim line = lines.begin; line < lines.end; ++line)
            add_hint([this, line] {
                a_.prefetcht1(a_.ptr[at_.weights + at_.prefetch_distance + line * spec_.prefetch.spacing]);
            });
    }

    /// Runs the decoding graph on some vectors of a row of stored weights. Each of its stores is a row of
    /// products.
    void add_step(int step, int first, int vectors) {
        const auto load = [&](const ir::Node& node, int number) {
            const int vector = first + number;
            if (node.imm == 0)
                return add_operand_load(block_, weights_at(step, vector), node.op,
                                        spec_.decode->tensors[0].type, weights_lanes(vector));
            return block_.in_memory({at_.factors + ((node.imm - 1) * spec_.sums_row_stride +
                                                    Dim{vector} * a_.target().vector_bytes())});
        };
        add_decoding(block_, *spec_.decode, vectors, load,
                     [&](TileValues& values, ir::Id id) { add_products(values, id, first, vectors); });
    }

    void add_products(TileValues& values, ir::Id weights, int first, int vectors) {
        for (int row = 0; row < spec_.rows; ++row) {
            const Dim pixel = row * spec_.src_row_stride;
            if (!is_inside(pixel)) continue;
            const Slot src = block_.in_memory({at_.src + (pixel + src_offset_), true});
            for (int vector = 0; vector < vectors; ++vector)
                add_product(block_, spec_.product, (set_ * spec_.rows + row) * vectors_ + first + vector, src,
                            values.at(weights, {0, vector}), vectors_ > 1);
        }
        src_offset_ += spec_.src_step;
        set_ = (set_ + 1) % sets_;
    }

    /// Gives each lane that word of its own group.
    Slot add_word_of_groups(const Xbyak::RegExp& address, int word) {
        const int group = spec_.lanes_in_a_group;
        // Shuffles within 16 bytes are the faster ones on AMD's cores.
        const bool stays_near = spec_.depth == group && group <= 4;
        std::array<std::uint32_t, 16> picks{};
        for (int lane = 0; lane < a_.target().lanes(); ++lane) {
            const auto pick = static_cast<std::uint32_t>(lane / group * spec_.depth + word);
            picks[lane] = stays_near ? pick % 4 * 0x04040404 + 0x03020100 : pick;
        }
        const Slot words = block_.in_memory({address});
        const Slot pattern = block_.in_memory(a_.constant_vector(picks));
        return block_.add_step(VectorBlock::Result::vector,
                               {stays_near ? words : pattern, stays_near ? pattern : words, no_slot},
                               [this, stays_near](VectorBlock& b) {
                                   const Vector first = b.in_vector(0);
                                   const Xbyak::Operand& second = b.operand(1, false);
                                   stays_near ? a_.vpshufb(b.result_vector(), first, second)
                                              : a_.vpermps(b.result_vector(), first, second);
                               });
    }

    /// Neighbouring rows share most pixels, and each is loaded and decoded once.
    void add_window(int vector, int word, Range taps) {
        std::vector<Slot> weights;
        std::vector<std::tuple<Dim, int, int>> uses;
        for (auto tap = static_cast<int>(taps.begin); tap < taps.end; ++tap) {
            weights.push_back(add_decoded(block_, *spec_.decode,
                                          weights_at(tap * static_cast<int>(spec_.depth) + word, vector),
                                          weights_lanes(vector)));
            for (int row = 0; row < spec_.rows; ++row)
                if (const Dim pixel = row * spec_.src_row_stride + tap * spec_.src_step; is_inside(pixel))
                    uses.emplace_back(pixel, tap, row);
        }
        std::sort(uses.begin(), uses.end());
        Slot src = no_slot;
        for (Dim loaded = -1; const auto& [pixel, tap, row] : uses) {
            const Xbyak::RegExp address = at_.src + (pixel + spec_.src_vector_offsets[vector]);
            if (std::exchange(loaded, pixel) != pixel) {
                src = spec_.lanes_in_a_group > 1
                          ? add_word_of_groups(address, word)
                          : add_decoded(block_, *spec_.decode_src, address, lanes_from(vector));
                if (spec_.prefetch.src_ahead > 0)
                    add_hint([this, address] { a_.prefetcht0(a_.ptr[address + spec_.prefetch.src_ahead]); });
            }
            add_product(block_, spec_.product, row * vectors_ + vector, src, weights[tap - taps.begin],
                        spec_.src_row_stride < taps.size() * spec_.src_step);
        }
    }

    Assembler& a_;
    const TileSpec& spec_;
    const StepPointers& at_;
    Range inside_;
    int vectors_;
    int sets_;
    VectorBlock block_;
    int set_ = 0;
    Dim src_offset_ = 0;
};

}  // namespace

int sets_of_sums(const Target& target, const TileSpec& spec) {
    const auto products = std::count_if(spec.decode->nodes.begin(), spec.decode->nodes.end(),
                                        [](const ir::Node& node) { return node.op == ir::Op::store; });
    const Dim sums = spec.rows * ceil_div(spec.lanes, target.lanes());
    if (is_integer(spec.product) || spec.form != TileForm::broadcast) return 1;
    if (products >= 4) return sums <= target.registers() / 4 ? 2 : 1;
    // Two units with a latency of four cycles need eight chains.
    return sums <= 2 ? 4 : sums <= 6 ? 2 : 1;
}

void emit_steps(Assembler& a, const TileSpec& spec, const StepPointers& pointers, int count, Range inside,
                int first_spill) {
    StepEmitter(a, spec, pointers, inside, first_spill).emit(count);
}

}  // namespace epifuse::x64
