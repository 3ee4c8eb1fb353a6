// Follows the packing of 3x3 weights, and writes their transformed copy behind them: panel after panel, and
// in each, a matrix for each point.
#pragma once

#include <fmt/core.h>

#include "cpu/product/winograd/transforms.hpp"

namespace epifuse::cpu {

class WinogradWeights final : public Executable {
public:
    WinogradWeights(const x64::Target& target, const Layout& dst)
        : Executable(target),
          packed_(packed_weights(dst).value()),
          buffer_(buffer_of(EPIFUSE_ARG_DST)),
          points_((packed_.winograd_tile + patch_margin) * (packed_.winograd_tile + patch_margin)),
          matrix_bytes_(packed_.padded_k * packed_.panel * 4),
          panels_(dst.span_bytes() / (taps * matrix_bytes_)),
          transform_(Transform::of_window(target, packed_.winograd_tile, {packed_.panel, packed_.panel})) {}

    std::string explain() const override {
        return fmt::format("kernel: {} transform of each window to {} points\n", target().name(), points_);
    }
    void claim_scratch() const override { get_scratch(parts()); }

private:
    static constexpr Dim taps = 9;

    int parts() const {
        const double cycles = real(panels_ * points_ * matrix_bytes_) / 8;
        return static_cast<int>(std::min<Dim>(panels_, threads_for(cycles, available_threads())));
    }

    void add_kernels(x64::Module& module) override { transform_.add_kernels(module); }

    void run(Buffers buffers) const override {
        const int count = parts();
        run_parts(buffers, count, [&](int part, const Workspace& workspace) {
            const Range mine = share(panels_, count, part);
            std::array<x64::Cursor, taps + Dim{largest_patch_side} * largest_patch_side> cursors;
            for (Dim panel = mine.begin; panel < mine.end; ++panel) {
                const auto matrix = [&](Dim start, Dim number) {
                    return x64::Cursor{buffers[buffer_] + start + number * matrix_bytes_, packed_.panel * 4};
                };
                for (Dim tap = 0; tap < taps; ++tap) cursors[tap] = matrix(0, panel * taps + tap);
                for (Dim point = 0; point < points_; ++point)
                    cursors[taps + point] = matrix(packed_.transformed_offset, panel * points_ + point);
                transform_.run(cursors.data(), packed_.padded_k, packed_.panel, workspace);
            }
        });
    }

    PackedWeights packed_;
    int buffer_;
    Dim points_;
    Dim matrix_bytes_;
    Dim panels_;
    Transform transform_;
};

}  // namespace epifuse::cpu
