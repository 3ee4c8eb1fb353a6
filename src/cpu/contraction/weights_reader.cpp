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
                             const Blocking& blocking)
    : problem_(problem),
      arithmetic_(arithmetic),
      blocking_(blocking),
      buffer_(owner.buffer_of(EPIFUSE_ARG_WEIGHTS)),
      element_bytes_(bytes_of(problem.weights_type)),
      step_(are_padded() ? blocking.panel * blocking.stored_weights.bytes()
                         : problem.k.stride * element_bytes_),
      tap_stride_(ceil_div(blocking.stages_weights ? blocking.block_depth : problem.k.size,
                           blocking.stored_weights.depth) *
                  step_) {
    if (!blocking.stages_weights) return;
    // Decoding the last pair of an odd K writes one row too many.
    slot_bytes_ = round_up(problem.taps() * tap_stride_ + step_, cache_line);
    slots_ = owner.reserve(blocking.weights_slots * slot_bytes_);
    keys_ = owner.reserve<PanelKey>(blocking.weights_slots);
    if (problem.packed_sums_offset) {
        decode_ = decode_graph(owner.target(), arithmetic, problem.weights_type, arithmetic.packed);
    } else {
        writer_.emplace(owner.target(), problem.weights_type, blocking.stored_weights, problem.n.size,
                        blocking.panel);
        tile_ = owner.reserve(tile_rows * blocking.panel * element_bytes_);
    }
}

void WeightsReader::add_kernels(x64::Module& module) {
    if (writer_) return writer_->add_kernels(module);
    if (!blocking_.stages_weights) return;
    std::vector offsets(decode_.tensors.size(),
                        contiguous_vectors(module.target(), blocking_.panel, arithmetic_.operand.bytes()));
    offsets[0] = contiguous_vectors(module.target(), blocking_.panel, arithmetic_.packed.bytes());
    const auto lanes = static_cast<int>(blocking_.panel);
    module.add(x64::TileGraph{&decode_, staging_rows, staging_lanes, lanes, lanes, offsets}, decode_kernel_);
}

void WeightsReader::start(const Workspace& workspace) const {
    if (blocking_.stages_weights)
        std::fill_n(keys_.in(workspace.scratch), blocking_.weights_slots, PanelKey{});
}

Dim WeightsReader::matrix_offset(const RowBlock& block, const PanelBlock& panel) const {
    Dim offset = problem_.groups.offset(panel.group);
    for (int axis = 0; axis < problem_.outer_rank(); ++axis)
        if (problem_.positions[axis].weights_vary())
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
    return buffers[buffer_] + (matrix_offset(block, panel) + problem_.n.offset(panel.columns.begin) +
                               problem_.k.offset(panel.depth.begin)) *
                                  element_bytes_;
}

const std::int32_t* WeightsReader::packed_sums(Buffers buffers, const RowBlock& block,
                                               const PanelBlock& panel) const {
    const Dim strip = matrix_offset(block, panel) + problem_.n.offset(panel.columns.begin);
    return reinterpret_cast<const std::int32_t*>(buffers[buffer_] + problem_.packed_sums_offset.value()) +
           strip / round_up(problem_.k.size, arithmetic_.packed.depth);
}

const std::byte* WeightsReader::read(Buffers buffers, const RowBlock& block, const PanelBlock& panel,
                                     const Workspace& workspace) const {
    const std::byte* const first = source(buffers, block, panel);
    if (!blocking_.stages_weights) return first;
    const PanelKey key{first, panel.index * blocking_.depth_blocks(problem_.k.size) +
                                  panel.depth.begin / blocking_.block_depth};
    const Dim slot = blocking_.weights_slots == 1 ? 0 : key.number;
    std::byte* const staged = slots_.in(workspace.scratch) + slot * slot_bytes_;
    if (std::exchange(keys_.in(workspace.scratch)[slot], key) == key) return staged;

    const std::byte* const matrix = buffers[buffer_] + matrix_offset(block, panel) * element_bytes_;
    for (Dim tap = 0, taps = problem_.taps(); tap < taps; ++tap) {
        const Dim offset = tap_offset(tap) * element_bytes_;
        if (writer_)
            stage(matrix + offset, panel, staged + tap * tap_stride_, workspace);
        else
            decode(first + offset, panel.depth.size(), staged + tap * tap_stride_, workspace);
    }
    return staged;
}

void WeightsReader::decode(const std::byte* packed, Dim depth, std::byte* to,
                           const Workspace& workspace) const {
    const Dim outputs = std::ssize(decode_.tensors) - 1;
    std::array<x64::Cursor, 3> cursors{{{packed, blocking_.panel * arithmetic_.packed.bytes()},
                                        {to, outputs * step_},
                                        {to + step_, outputs * step_}}};
    decode_kernel_(cursors.data(), ceil_div(depth, arithmetic_.packed.depth), workspace.spills);
}

void WeightsReader::stage(const std::byte* matrix, const PanelBlock& panel, std::byte* to,
                          const Workspace& workspace) const {
    const Axis& k = problem_.k;
    const Axis& n = problem_.n;
    const Word word = blocking_.stored_weights;
    const Dim width = panel.columns.size();
    const auto words_at = [&](Dim row) { return to + (row - panel.depth.begin) / word.depth * step_; };
    const auto element_at = [&](Dim row) {
        return matrix + (k.offset(row) + n.offset(panel.columns.begin)) * element_bytes_;
    };
    const bool is_even =
        k.blocks.empty() && n.run_end(panel.columns.begin, panel.columns.end) == panel.columns.end;
    if (is_even && n.step() == 1)
        return writer_->write({element_at(panel.depth.begin), k.stride * element_bytes_}, panel.depth.size(),
                              width, to, workspace.spills);

    Dim row = panel.depth.begin;
    if (is_even && k.stride == 1 && word.field_bytes == element_bytes_ && width % blocking_.panel == 0) {
        // Transposed weights hold their words already.
        const Dim words = panel.depth.size() / word.depth;
        if (words > 0)
            move_grid({element_at(row), word.bytes(), n.step() * element_bytes_}, {to, step_, word.bytes()},
                      words, width, word.bytes(), false);
        row += words * word.depth;
    }
    std::byte* const tile = tile_.in(workspace.scratch);
    const Dim tile_stride = blocking_.panel * element_bytes_;
    for (; row < panel.depth.end; row += tile_rows) {
        const Range rows{row, std::min(row + tile_rows, panel.depth.end)};
        read_patch(matrix, {k, n, rows, panel.columns, element_bytes_}, tile, tile_stride);
        writer_->write({tile, tile_stride}, rows.size(), width, words_at(row), workspace.spills);
    }
}

}  // namespace epifuse::cpu
