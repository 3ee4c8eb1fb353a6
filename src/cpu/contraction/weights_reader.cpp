#include "cpu/contraction/weights_reader.hpp"

#include <algorithm>
#include <utility>

#include <epifuse/arguments.hpp>

#include "cpu/move.hpp"

namespace epifuse::cpu {
namespace {

constexpr Dim tile_rows = 64;

}  // namespace

WeightsReader::WeightsReader(Executable& owner, const Contraction& problem, const Arithmetic& arithmetic,
                             const Blocking& blocking, std::vector<View> factor_views)
    : problem_(problem),
      blocking_(blocking),
      buffer_(owner.buffer_of(EPIFUSE_ARG_WEIGHTS)),
      packed_(arithmetic.packed),
      step_(are_padded()
                ? blocking.panel * blocking.stored_weights.bytes()
                : bytes_of(problem.weights_type,
                           blocking.form == x64::TileForm::dots ? problem.n.stride : problem.k.stride)),
      tap_stride_(ceil_div(blocking.stages_weights ? blocking.block_depth : problem.k.size,
                           blocking.stored_weights.depth) *
                  step_) {
    const FactorRows factors = FactorRows::of(problem.weights_factors);
    if (factors.count() > 0) factors_.emplace(owner, problem, arithmetic, blocking, std::move(factor_views));
    if (!blocking.stages_weights) return;
    slot_bytes_ = round_up(problem.taps() * tap_stride_ + packed_.depth * step_, cache_line);
    slots_ = owner.reserve(blocking.weights_slots * slot_bytes_);
    keys_ = owner.reserve<PanelKey>(blocking.weights_slots);

    const x64::Target& target = owner.target();
    const DataType type = problem.weights_type;
    const bool decoder_dequantizes = problem.packed_sums_offset && blocking.factor_run % packed_.depth == 0;
    if (problem.packed_sums_offset) {
        decoder_.emplace(target, arithmetic, blocking, type, packed_,
                         decoder_dequantizes ? factors : FactorRows{});
    } else {
        writer_.emplace(target, type, arithmetic.operand, &arithmetic, problem.n.size, blocking.panel);
        tile_ = owner.reserve(tile_rows * blocking.panel * bytes_of(type));
    }
    if (factors_ && !decoder_dequantizes)
        dequantizer_.emplace(target, arithmetic, blocking, type, arithmetic.operand, factors);
}

void WeightsReader::add_kernels(x64::Module& module) {
    if (factors_) factors_->add_kernels(module);
    if (decoder_) decoder_->add_kernel(module);
    if (writer_) writer_->add_kernels(module);
    if (dequantizer_) dequantizer_->add_kernel(module);
}

void WeightsReader::start(const Workspace& workspace) const {
    if (blocking_.stages_weights)
        std::fill_n(keys_.in(workspace.scratch), blocking_.weights_slots, PanelKey{});
}

Dim WeightsReader::matrix_number(const RowBlock& block) const {
    Dim number = 0;
    for (int axis = 0; axis < problem_.outer_rank(); ++axis)
        if (problem_.positions[axis].weights_vary)
            number = number * problem_.positions[axis].size + block.outer[axis];
    return number;
}

Dim WeightsReader::matrix_offset(const RowBlock& block, const PanelBlock& panel) const {
    Dim offset = problem_.groups.offset(panel.group);
    for (int axis = 0; axis < problem_.outer_rank(); ++axis)
        if (problem_.positions[axis].weights_vary)
            offset += problem_.positions[axis].weights.offset(block.outer[axis]);
    return offset;
}

Dim WeightsReader::tap_offset(Dim tap) const {
    Dim offset = 0;
    for (auto position = problem_.positions.rbegin(); tap > 0; ++position) {
        offset += position->weights.offset(tap % position->window.taps);
        tap /= position->window.taps;
    }
    return offset;
}

const std::byte* WeightsReader::source(Buffers buffers, const RowBlock& block,
                                       const PanelBlock& panel) const {
    return buffers[buffer_] +
           packed_.bytes(matrix_offset(block, panel) + problem_.n.offset(panel.columns.begin) +
                         problem_.k.offset(panel.depth.begin));
}

const std::int32_t* WeightsReader::packed_sums(Buffers buffers, const RowBlock& block,
                                               const PanelBlock& panel) const {
    const Dim strip = matrix_offset(block, panel) + problem_.n.offset(panel.columns.begin);
    return reinterpret_cast<const std::int32_t*>(buffers[buffer_] + problem_.packed_sums_offset.value()) +
           strip / round_up(problem_.k.size, packed_.depth);
}

void WeightsReader::read(Buffers buffers, const RowBlock& block, const PanelBlock& panel,
                         const Workspace& workspace, x64::TileCall& call) const {
    const auto read_factors = [&] {
        return factors_ ? factors_->read(buffers, block, panel, workspace) : x64::Cursor{};
    };
    if (!blocking_.stages_weights) {
        call.weights = source(buffers, block, panel);
        call.factors = read_factors().data;
        return;
    }
    const PanelKey key{matrix_number(block), panel.index * blocking_.depth_blocks(problem_.k.size) +
                                                 panel.depth.begin / blocking_.block_depth};
    const Dim slot = blocking_.weights_slots == 1 ? 0 : key.number;
    std::byte* const staged = slots_.in(workspace.scratch) + slot * slot_bytes_;
    call.weights = staged;
    if (std::exchange(keys_.in(workspace.scratch)[slot], key) == key) return;

    const x64::Cursor factors = read_factors();
    for (Dim tap = 0, taps = problem_.taps(); tap < taps; ++tap) {
        std::byte* const to = staged + tap * tap_stride_;
        if (decoder_)
            decoder_->run(source(buffers, block, panel) + packed_.bytes(tap_offset(tap)), panel.depth.size(),
                          to, factors, workspace.spills);
        else
            stage(buffers, matrix_offset(block, panel) + tap_offset(tap), panel, to, workspace);
        if (dequantizer_) dequantizer_->run(to, panel.depth.size(), to, factors, workspace.spills);
    }
}

void WeightsReader::stage(Buffers buffers, Dim matrix, const PanelBlock& panel, std::byte* to,
                          const Workspace& workspace) const {
    const Axis& k = problem_.k;
    const Axis& n = problem_.n;
    const DataType type = problem_.weights_type;
    const Word word = blocking_.stored_weights;
    const Dim bytes = bytes_of(type);
    const Dim width = panel.columns.size();
    const bool is_even = !is_nibble(type) && k.blocks.empty() &&
                         n.run_end(panel.columns.begin, panel.columns.end) == panel.columns.end;
    const auto first = [&] {
        return buffers[buffer_] +
               (matrix + k.offset(panel.depth.begin) + n.offset(panel.columns.begin)) * bytes;
    };
    if (is_even && n.step() == 1)
        return writer_->write({first(), k.stride * bytes}, panel.depth.size(), width, to, workspace.spills);

    Dim row = panel.depth.begin;
    if (is_even && k.stride == 1 && word.field_bits == bits_of(type) && width == blocking_.panel) {
        // Transposed weights hold their words already.
        const Dim words = panel.depth.size() / word.depth;
        if (words > 0)
            move_grid({first(), word.bytes(), n.step() * bytes, /*the next panel*/ width * n.step() * bytes},
                      {to, step_, word.bytes()}, words, width, word.bytes(), false);
        row += words * word.depth;
    }
    std::byte* const tile = tile_.in(workspace.scratch);
    for (; row < panel.depth.end; row += tile_rows) {
        const Range rows{row, std::min(row + tile_rows, panel.depth.end)};
        read_patch(buffers[buffer_], {type, matrix, k, n, rows, panel.columns}, tile,
                   blocking_.panel * bytes);
        writer_->write({tile, blocking_.panel * bytes}, rows.size(), width,
                       to + (row - panel.depth.begin) / word.depth * step_, workspace.spills);
    }
}

}  // namespace epifuse::cpu
