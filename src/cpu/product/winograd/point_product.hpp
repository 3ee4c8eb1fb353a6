// The matmul at one point: a block's transformed patches by one panel of the transformed weights.
#pragma once

#include "cpu/product/operand_graphs.hpp"
#include "cpu/product/vectors/tile_kernels.hpp"
#include "cpu/product/winograd/tiling.hpp"
#include "jit/x64/host.hpp"

namespace epifuse::cpu {

class PointProduct {
public:
    /// Panels count on from group to group.
    struct Weights {
        Dim panel;
        Dim point;
    };

    /// Both outlive it.
    PointProduct(Executable& owner, const Contraction& problem, const WinogradTiling& tiling)
        : problem_(problem),
          tiling_(tiling),
          buffer_(owner.buffer_of(EPIFUSE_ARG_WEIGHTS)),
          first_byte_(problem.packed.value().transformed_offset),
          widths_(problem.n.size, tiling.panel),
          panels_in_a_group_(ceil_div(problem.n.size, tiling.panel)),
          decode_(decode_graph(owner.target(), in_f32, DataType::f32, in_f32.operand)) {}

    void add_kernels(x64::Module& module, Dim patch_row_bytes, Dim sums_row_bytes) {
        constexpr int steps_per_turn = 4;
        constexpr int steps_of_latency = 4;
        const x64::Caches& caches = x64::host_caches();
        // Each granule of a block prefetches its own stretches of the next weights. Memory serves those far
        // faster than every second line of all.
        const Dim turn_bytes = steps_per_turn * tiling_.panel * 4;
        const x64::Prefetch prefetch{
            .lead = caches.is_by_intel && matrix_bytes() > caches.level1_bytes * 3 / 4 ? steps_of_latency : 0,
            .lines = static_cast<int>(
                ceil_div(turn_bytes, cache_line * ceil_div(tiling_.block_tiles, tiling_.granule))),
            .lag = turn_bytes - cache_line,
            .spacing = std::min(problem_.k.size / steps_per_turn * cache_line, caches.level2_bytes)};
        for (int variant = 0; variant < widths_.variants(); ++variant)
            kernels_[variant].add(module,
                                  {.product = x64::Product::f32,
                                   .rows = static_cast<int>(tiling_.granule),
                                   .lanes = widths_.lanes(variant),
                                   .src_row_stride = patch_row_bytes,
                                   .src_step = 4,
                                   .decode = &decode_,
                                   .weights_step = tiling_.panel * 4,
                                   .steps_per_turn = steps_per_turn,
                                   .prefetch = prefetch,
                                   .sums_row_stride = sums_row_bytes},
                                  tiling_.tiles);
    }

    void run(const std::byte* patches, Dim tiles, Weights weights, Weights next, std::byte* sums,
             const Workspace& workspace) const {
        x64::TileCall call{.src = patches,
                           .weights = workspace.buffers[buffer_] + offset_of(weights),
                           .taps = &x64::only_tap,
                           .taps_end = &x64::only_tap + 1,
                           .steps = problem_.k.size,
                           .sums = sums,
                           .prefetch_distance = offset_of(next) - offset_of(weights),
                           .spills = workspace.spills};
        const bool is_last = (weights.panel + 1) % panels_in_a_group_ == 0;
        kernels_[is_last ? widths_.variants() - 1 : 0].run(call, tiles);
    }

private:
    Dim matrix_bytes() const { return problem_.k.size * tiling_.panel * 4; }
    Dim offset_of(Weights weights) const {
        return first_byte_ + (weights.panel * tiling_.points + weights.point) * matrix_bytes();
    }

    const Contraction& problem_;
    const WinogradTiling& tiling_;
    int buffer_;
    Dim first_byte_;
    PanelWidths widths_;
    Dim panels_in_a_group_;
    ir::Graph decode_;
    std::array<TileKernels, 2> kernels_;
};

}  // namespace epifuse::cpu
