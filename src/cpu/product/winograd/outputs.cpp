#include "cpu/product/winograd/outputs.hpp"

#include "jit/x64/host.hpp"

namespace epifuse::cpu {

WinogradOutputs::WinogradOutputs(Executable& owner, const Contraction& problem, const WinogradTiling& tiling,
                                 const Finisher& finisher)
    : problem_(problem),
      tiling_(tiling),
      transform_(Transform::to_tile(owner.target(), tiling.side, finisher.widths())),
      epilogue_(finisher, tiling.side, pixel_bytes()),
      plane_bytes_(in_odd_lines(tiling.block_tiles * row_bytes())),
      sums_(owner.reserve(tiling.pass_panels * tiling.patch_side * plane_bytes_)),
      strip_tiles_(std::max<Dim>(x64::host_caches().level1_bytes * 2 / 3 / (tiling.side * row_bytes()), 1)),
      halfway_line_bytes_(in_odd_lines(strip_tiles_ * row_bytes())),
      halfway_(owner.reserve(tiling.side * halfway_line_bytes_)),
      line_(owner.reserve(strip_tiles_ * tiling.side * pixel_bytes())) {}

void WinogradOutputs::finish(Range block, const PanelBlock& panel, const Workspace& workspace) const {
    tiling_.for_each_strip(block, strip_tiles_, [&](const TileStrip& strip) {
        transform_down(strip, panel, workspace);
        Line line = strip.first_line;
        Dim& height = line.at[line.rank - 1];
        for (int i = 0; i < tiling_.side && height < problem_.lines().size; ++i, ++height)
            finish_line(strip, line, halfway_.in(workspace.scratch) + i * halfway_line_bytes_, panel,
                        workspace);
    });
}

void WinogradOutputs::transform_down(const TileStrip& strip, const PanelBlock& panel,
                                     const Workspace& workspace) const {
    const Dim side = tiling_.patch_side;
    const std::byte* const first = sums(panel.slot, 0, workspace) + strip.place * row_bytes();
    std::array<x64::Cursor, std::size_t{2} * largest_patch_side> cursors;
    for (Dim i = 0; i < side; ++i) cursors[i] = {first + i * plane_bytes_, pixel_bytes()};
    for (Dim i = 0; i < tiling_.side; ++i)
        cursors[side + i] = {halfway_.in(workspace.scratch) + i * halfway_line_bytes_, pixel_bytes()};
    transform_.run(cursors.data(), strip.tiles * side, panel.columns.size(), workspace);
}

void WinogradOutputs::finish_line(const TileStrip& strip, const Line& line, const std::byte* points,
                                  const PanelBlock& panel, const Workspace& workspace) const {
    std::byte* const outputs = line_.in(workspace.scratch);
    std::array<x64::Cursor, std::size_t{2} * largest_patch_side> cursors;
    for (Dim j = 0; j < tiling_.patch_side; ++j) cursors[j] = {points + j * pixel_bytes(), row_bytes()};
    for (Dim j = 0; j < tiling_.side; ++j)
        cursors[tiling_.patch_side + j] = {outputs + j * pixel_bytes(), tiling_.side * pixel_bytes()};
    transform_.run(cursors.data(), strip.tiles, panel.columns.size(), workspace);

    const Dim width = problem_.rows().size;
    const Range pixels{strip.first_pixel, std::min(strip.first_pixel + strip.tiles * tiling_.side, width)};
    epilogue_.run({line, 1, pixels, width}, panel, outputs, nullptr, workspace);
}

}  // namespace epifuse::cpu
