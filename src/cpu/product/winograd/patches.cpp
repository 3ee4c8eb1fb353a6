#include "cpu/product/winograd/patches.hpp"

#include <cstring>

#include "cpu/tiles/move.hpp"
#include "jit/x64/host.hpp"

namespace epifuse::cpu {
namespace {

/// A tile at the edge may have outputs that do not exist. What only they would read is taken for padding, so
/// that a NaN there reaches no other.
Range inside_src(const Position& position, Range inputs) {
    const Dim end = std::min(position.src.size, position.window.inputs({0, position.size}).end);
    const Dim begin = std::clamp<Dim>(0, inputs.begin, inputs.end);
    return {begin, std::clamp(end, begin, inputs.end)};
}

}  // namespace

WinogradPatches::WinogradPatches(Executable& owner, const Contraction& problem, const WinogradTiling& tiling)
    : problem_(problem),
      tiling_(tiling),
      buffer_(owner.buffer_of(EPIFUSE_ARG_SRC)),
      transform_(Transform::of_patch(owner.target(), tiling.side, {problem.k.size, chunk})),
      pixel_bytes_(round_up(std::min(problem.k.size, chunk), owner.target().lanes()) * 4),
      strip_tiles_(std::max<Dim>(
          (x64::host_caches().level1_bytes * 3 / 4 / (tiling.patch_side * pixel_bytes_) - patch_margin) /
              tiling.side,
          1)),
      line_bytes_(in_odd_lines((strip_tiles_ * tiling.side + patch_margin) * pixel_bytes_)),
      halfway_(owner.reserve(tiling.patch_side * line_bytes_)),
      row_bytes_(in_odd_lines(problem.k.size * 4)),
      matrix_bytes_(in_odd_lines(tiling.block_tiles * row_bytes_)),
      matrices_(owner.reserve(tiling.points * matrix_bytes_)) {
    if (!is_contiguous(problem.src_channels) || !problem.rows().src.blocks.empty())
        staged_ = owner.reserve(tiling.patch_side * line_bytes_);
}

void WinogradPatches::transform(Range block, Dim group, const Workspace& workspace) const {
    const Dim all = problem_.k.size;
    tiling_.for_each_strip(block, strip_tiles_, [&](const TileStrip& strip) {
        for (Dim first = 0; first < all; first += chunk) {
            const Dim end = std::min(first + chunk, all);
            transform_down(strip, {group * all + first, group * all + end}, workspace);
            transform_across(strip, {first, end}, workspace);
        }
    });
}

x64::Cursor WinogradPatches::read_line(const TileStrip& strip, int number, Range pixels, Range channels,
                                       const Workspace& workspace) const {
    static constexpr std::array<std::byte, chunk * 4> zeros{};
    const Line& first = strip.first_line;
    const Dim line = problem_.lines().window.input(first.at[first.rank - 1], number);
    if (inside_src(problem_.lines(), {line, line + 1}).empty()) return {zeros.data(), 0};
    const Dim offset = problem_.lines().src.offset(line) +
                       (first.rank > 1 ? problem_.positions[0].src.offset(first.at[0]) : 0);
    const Axis& across = problem_.rows().src;
    if (!staged_)
        return {workspace.buffers[buffer_] + (offset + pixels.begin * across.stride + channels.begin) * 4,
                across.stride * 4};
    std::byte* const to = staged_->in(workspace.scratch) + number * line_bytes_;
    read_patch(workspace.buffers[buffer_],
               {DataType::f32, offset, across, problem_.src_channels, pixels, channels}, to, pixel_bytes_);
    return {to, pixel_bytes_};
}

void WinogradPatches::transform_down(const TileStrip& strip, Range channels,
                                     const Workspace& workspace) const {
    const Range pixels =
        problem_.rows().window.inputs({strip.first_pixel, strip.first_pixel + strip.tiles * tiling_.side});
    const Range inside = inside_src(problem_.rows(), pixels);
    const Dim before = (inside.begin - pixels.begin) * pixel_bytes_;
    const Dim after = (pixels.end - inside.end) * pixel_bytes_;
    std::array<x64::Cursor, std::size_t{2} * largest_patch_side> cursors;
    for (int i = 0; i < tiling_.patch_side; ++i) {
        std::byte* const line = halfway_.in(workspace.scratch) + i * line_bytes_;
        if (before > 0) std::memset(line, 0, before);
        if (after > 0) std::memset(line + before + inside.size() * pixel_bytes_, 0, after);
        if (!inside.empty()) cursors[i] = read_line(strip, i, inside, channels, workspace);
        cursors[tiling_.patch_side + i] = {line + before, pixel_bytes_};
    }
    if (!inside.empty()) transform_.run(cursors.data(), inside.size(), channels.size(), workspace);
}

void WinogradPatches::transform_across(const TileStrip& strip, Range channels,
                                       const Workspace& workspace) const {
    const Dim side = tiling_.patch_side;
    std::array<x64::Cursor, std::size_t{2} * largest_patch_side> cursors;
    for (Dim i = 0; i < side; ++i) {
        for (Dim j = 0; j < side; ++j) {
            cursors[j] = {halfway_.in(workspace.scratch) + i * line_bytes_ + j * pixel_bytes_,
                          tiling_.side * pixel_bytes_};
            cursors[side + j] = {
                matrix(i * side + j, workspace) + strip.place * row_bytes_ + channels.begin * 4, row_bytes_};
        }
        transform_.run(cursors.data(), strip.tiles, channels.size(), workspace);
    }
}

}  // namespace epifuse::cpu
