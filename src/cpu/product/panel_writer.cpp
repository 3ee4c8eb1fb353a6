#include "cpu/product/panel_writer.hpp"

namespace epifuse::cpu {
namespace {

constexpr std::array<std::byte, 256> row_of_zeros{};

}  // namespace

x64::LaneMap contiguous_lanes(const x64::Target& target, Dim lanes, int lane_bytes) {
    std::vector<std::int32_t> offsets;
    for (int lane = 0; lane < lanes; lane += target.lanes()) offsets.push_back(lane * lane_bytes);
    return {offsets};
}

PanelWriter::PanelWriter(const x64::Target& target, DataType weights, Word word, const Arithmetic* arithmetic,
                         Dim columns, Dim panel)
    : element_bytes_(bytes_of(weights)),
      word_(word),
      panel_(panel),
      widths_(columns, panel),
      graph_(interleave_graph(target, weights, word, arithmetic)) {}

void PanelWriter::widen(Dim panels, Dim stride) {
    widths_ = {panels * panel_, panels * panel_};
    panel_stride_ = stride;
}

void PanelWriter::add_kernels(x64::Module& module) {
    const x64::Target& target = module.target();
    const Dim columns = std::max(widths_.full, panel_);
    std::vector offsets(1 + word_.depth, contiguous_lanes(target, columns, element_bytes_));
    for (Dim column = 0; column < columns; column += target.lanes())
        offsets[0].vector_offsets[column / target.lanes()] =
            static_cast<std::int32_t>(column / panel_ * panel_stride_ + column % panel_ * word_.bytes());
    for (int variant = 0; variant < widths_.variants(); ++variant) {
        const int lanes = widths_.lanes(variant);
        module.add(x64::TileGraph{&graph_, staging_rows, staging_lanes, lanes,
                                  static_cast<int>(round_up(lanes, target.lanes())), offsets},
                   kernels_[variant]);
    }
}

void PanelWriter::write(x64::Cursor from, Dim rows, Dim width, std::byte* to, std::byte* spills) const {
    const x64::LoopKernel kernel = kernels_[widths_.variant(width)];
    std::array<x64::Cursor, 1 + deepest_word> cursors{{{to, row_bytes()}}};
    for (int field = 0; field < word_.depth; ++field)
        cursors[1 + field] = {from.data + field * from.row_stride, word_.depth * from.row_stride};
    kernel(cursors.data(), rows / word_.depth, spills);
    if (rows % word_.depth == 0) return;
    for (Dim field = rows % word_.depth; field < word_.depth; ++field)
        cursors[1 + field].data = row_of_zeros.data();
    kernel(cursors.data(), 1, spills);
}

}  // namespace epifuse::cpu
