#include "cpu/tiles/tile_operands.hpp"

#include <bit>

#include "cpu/tiles/gather.hpp"
#include "cpu/tiles/move.hpp"

namespace epifuse::cpu {

namespace {

/// More would only push a narrow tile out of the level-1 cache.
constexpr Dim most_staged_rows = 256;

}  // namespace

View local_view(DataType type, bool varies_by_lane) {
    return {.layout = {.type = type, .axes = {Axis{}, Axis{.stride = varies_by_lane ? 1 : 0}}}};
}

TileOperands::TileOperands(Executable& owner, std::vector<View> views, Dim width, Dim alignment,
                           Dim staged_elements)
    : vector_lanes_(owner.target().lanes()),
      width_(round_up(width, vector_lanes_)),
      staged_rows_(std::min(round_down(staged_elements / width_, 16), most_staged_rows)),
      cursors_(owner.reserve<x64::Cursor>(std::ssize(views))) {
    // Every plan has operands, and no execution may fail halfway.
    prepare_moves();
    for (std::size_t tensor = 0; tensor < views.size(); ++tensor) {
        View& view = views[tensor];
        const View& indices = views[tensor + (view.gathered ? 1 : 0)];
        const bool by_row = view.is_output || view.rows().varies() || indices.rows().varies();
        const bool by_lane = view.lanes().varies() || indices.lanes().varies();
        const int bytes = view.buffer == View::index ? 1 : bytes_of(view.layout.type);
        Entry entry{std::move(view), bytes, by_row, by_lane};
        if (entry.view.buffer >= 0 && entry.view.is_accessed && !is_direct(entry, alignment)) {
            entry.staging = owner.reserve((by_row ? staged_rows_ : 1) * width_ * bytes);
            has_staged_ = true;
        }
        entries_.push_back(std::move(entry));
    }
}

bool TileOperands::is_direct(const Entry& entry, Dim alignment) const {
    const Axis& lanes = entry.view.lanes();
    if (entry.view.gathered || is_nibble(entry.view.layout.type) || !entry.view.rows().blocks.empty() ||
        lanes.step() > 1)
        return false;
    if (lanes.blocks.empty()) return true;
    // Blocks must hold whole vectors, and lie at the same distances in every tile.
    const Dim block = lanes.blocks.front().size;
    return lanes.blocks.size() == 1 && block % vector_lanes_ == 0 &&
           (alignment % block == 0 || (block % alignment == 0 && width_ <= alignment)) &&
           lanes.offset(width_) * entry.bytes <= INT32_MAX;
}

std::vector<x64::LaneMap> TileOperands::lane_maps(const TileDistance& prefetched) const {
    std::vector<x64::LaneMap> maps;
    for (const Entry& entry : entries_) {
        const Axis staged{.stride = entry.varies_by_lane ? 1 : 0};
        const Axis& lanes = entry.staging ? staged : entry.view.lanes();
        x64::LaneMap& map = maps.emplace_back(x64::LaneMap{{}, static_cast<std::int32_t>(lanes.step())});
        for (Dim lane = 0; lane < width_; lane += vector_lanes_)
            map.vector_offsets.push_back(static_cast<std::int32_t>(lanes.offset(lane) * entry.bytes));
        if (!has_lanes_in_place(static_cast<int>(maps.size()) - 1)) continue;
        Dim distance =
            lanes.offset(prefetched.tiles_across * width_) + entry.view.rows().offset(prefetched.rows);
        if (prefetched.lines > 0) distance += entry.view.layout.axes.end()[-3].offset(prefetched.lines);
        if (distance > 0)
            map.prefetch = static_cast<std::int32_t>(
                std::clamp<Dim>(distance * entry.bytes, cache_line, INT32_MAX - map.vector_offsets.back()));
    }
    return maps;
}

std::optional<Dims> TileOperands::steps_across(Dim columns) const {
    Dims steps;
    for (const Entry& entry : entries_) {
        const Axis& lanes = entry.view.lanes();
        if (entry.staging || !lanes.blocks.empty()) return std::nullopt;
        steps.push_back(entry.view.is_local() ? 0 : lanes.offset(columns) * entry.bytes);
    }
    return steps;
}

bool TileOperands::has_adjacent_lines(Dim rows) const {
    return std::ranges::all_of(entries_, [&](const Entry& entry) {
        if (entry.view.is_local()) return true;
        const Axis& lines = entry.view.layout.axes.end()[-3];
        return lines.blocks.empty() && lines.stride == rows * entry.view.rows().stride;
    });
}

void TileOperands::open(Buffers buffers, const Tile& tile, const Workspace& workspace) const {
    x64::Cursor* next = cursors(workspace);
    for (const Entry& entry : entries_) {
        x64::Cursor& cursor = *next++;
        const View& view = entry.view;
        if (view.is_local()) continue;
        if (!view.is_accessed) {
            cursor = {workspace.scratch, 0};
            continue;
        }
        const Dim plane = view.layout.offset(tile.outer);
        if (!entry.staging) {
            const Dim first =
                (plane + tile.rows.begin * view.rows().stride + view.lanes().offset(tile.columns.begin) +
                 view.row_pieces.offset(tile.rows.begin) + view.lane_pieces.offset(tile.columns.begin)) *
                entry.bytes;
            cursor = {view.buffer == View::index ? std::bit_cast<const std::byte*>(first)
                                                 : buffers[view.buffer] + first,
                      view.rows().stride * entry.bytes};
            continue;
        }
        std::byte* staged = entry.staging->in(workspace.scratch);
        cursor = {staged, entry.varies_by_row ? width_ * entry.bytes : 0};
        if (view.is_output) continue;
        const Range rows = entry.varies_by_row ? tile.rows : Range{0, 1};
        const Range columns = entry.varies_by_lane ? tile.columns : Range{0, 1};
        if (view.gathered) {
            gather_patch(buffers, view, (&entry + 1)->view, {tile.outer, rows, columns, 0}, staged,
                         width_ * entry.bytes);
            continue;
        }
        const Dim next_offset = view.rows().step() * tile.rows_to_next +
                                view.lanes().offset(tile.columns.begin + tile.columns_to_next) -
                                view.lanes().offset(tile.columns.begin);
        read_patch(buffers[view.buffer],
                   {view.layout.type, plane, view.rows(), view.lanes(), rows, columns, next_offset}, staged,
                   width_ * entry.bytes);
    }
}

void TileOperands::close(Buffers buffers, const Tile& tile, const Workspace& workspace) const {
    if (!has_staged_) return;

    for (const Entry& entry : entries_) {
        const View& view = entry.view;
        if (!view.is_output || !entry.staging) continue;
        const Range columns = &entry == entries_.data()
                                  ? Range{tile.columns.begin, tile.columns.begin + tile.stored_columns}
                                  : tile.columns;
        write_patch(
            buffers[view.buffer],
            {view.layout.type, view.layout.offset(tile.outer), view.rows(), view.lanes(), tile.rows, columns},
            entry.staging->in(workspace.scratch), width_ * entry.bytes);
    }
}

}  // namespace epifuse::cpu
