#include "cpu/tile_operands.hpp"

#include "cpu/move.hpp"

namespace epifuse::cpu {

View local_view(DataType type, bool varies_by_lane) {
    return {.layout = {.type = type, .axes = {Axis{}, Axis{.stride = varies_by_lane ? 1 : 0}}}};
}

TileOperands::TileOperands(Executable& owner, std::vector<View> views, Dim width, Dim alignment)
    : vector_lanes_(owner.target().lanes()),
      width_(round_up(width, vector_lanes_)),
      cursors_(owner.reserve<x64::Cursor>(std::ssize(views))) {
    for (View& view : views) {
        const bool by_row = view.is_output || view.rows().step() != 0;
        const bool by_lane = view.is_output || view.lanes().step() != 0;
        const int bytes = bytes_of(view.layout.type);
        Entry entry{std::move(view), bytes, by_row, by_lane};
        if (entry.view.buffer && !is_direct(entry, alignment)) {
            entry.staging = owner.reserve((by_row ? staged_rows : 1) * width_ * bytes);
            has_staged_ = true;
        }
        entries_.push_back(std::move(entry));
    }
}

bool TileOperands::is_direct(const Entry& entry, Dim alignment) const {
    const Axis& lanes = entry.view.lanes();
    if (!entry.view.rows().blocks.empty()) return false;
    if (!entry.varies_by_lane) return true;
    if (lanes.blocks.empty()) return lanes.stride == 1;
    // Blocks must hold whole vectors, and lie at the same distances in every tile.
    const Dim block = lanes.blocks.front().size;
    return lanes.blocks.size() == 1 && lanes.step() == 1 && block % vector_lanes_ == 0 &&
           (alignment % block == 0 || (block % alignment == 0 && width_ <= alignment)) &&
           lanes.offset(width_) * entry.bytes <= INT32_MAX;
}

std::vector<std::vector<std::int32_t>> TileOperands::vector_offsets() const {
    std::vector<std::vector<std::int32_t>> all;
    for (const Entry& entry : entries_) {
        std::vector<std::int32_t>& offsets = all.emplace_back();
        for (Dim lane = 0; entry.varies_by_lane && lane < width_; lane += vector_lanes_)
            offsets.push_back(static_cast<std::int32_t>(
                (entry.staging ? lane : entry.view.lanes().offset(lane)) * entry.bytes));
    }
    return all;
}

void TileOperands::open(Buffers buffers, const Tile& tile, const Workspace& workspace) const {
    x64::Cursor* next = cursors(workspace);
    for (const Entry& entry : entries_) {
        x64::Cursor& cursor = *next++;
        const View& view = entry.view;
        if (!view.buffer) continue;
        const std::byte* plane = buffers[*view.buffer] + view.layout.offset(tile.outer) * entry.bytes;
        if (!entry.staging) {
            const Dim row_stride = view.rows().stride * entry.bytes;
            cursor = {
                plane + tile.rows.begin * row_stride + view.lanes().offset(tile.columns.begin) * entry.bytes,
                row_stride};
            continue;
        }
        std::byte* staged = entry.staging->in(workspace.scratch);
        cursor = {staged, entry.varies_by_row ? width_ * entry.bytes : 0};
        if (view.is_output) continue;
        const Range first{0, 1};
        read_patch(plane,
                   {view.rows(), view.lanes(), entry.varies_by_row ? tile.rows : first,
                    entry.varies_by_lane ? tile.columns : first, entry.bytes},
                   staged, width_ * entry.bytes);
    }
}

void TileOperands::close(Buffers buffers, const Tile& tile, const Workspace& workspace) const {
    if (!has_staged_) return;
    const Range columns{tile.columns.begin, tile.columns.begin + tile.stored_columns};
    for (const Entry& entry : entries_) {
        const View& view = entry.view;
        if (!view.is_output || !view.buffer || !entry.staging) continue;
        write_patch(buffers[*view.buffer] + view.layout.offset(tile.outer) * entry.bytes,
                    {view.rows(), view.lanes(), tile.rows, columns, entry.bytes},
                    entry.staging->in(workspace.scratch), width_ * entry.bytes);
    }
}

}  // namespace epifuse::cpu
