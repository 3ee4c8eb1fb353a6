// The geometry of the copy of src that AMX tiles read.
//
// The slab has a *plane* for each chunk of channels and each term. In a plane, the pixels of a line follow
// each other, between borders of zeros, and so do the lines. So a tile takes any 16 outputs in a row, even
// across lines, and a tap is an offset. With a vertical stride, the lines are sorted by *phase*: those that
// one tap reads for consecutive outputs then lie side by side.
#pragma once

#include "cpu/product/amx/amx_tiling.hpp"

namespace epifuse::cpu {

struct SlabShape {
    SlabShape(const Contraction& p, const AmxTiling& t) {
        const Window& across = p.rows().window;
        const Window& down = p.lines().window;
        // No row of a tile crosses a cache line, unless taps are joined.
        pixel_bytes = t.joins_taps ? t.chunk_words() * 4 : std::bit_ceil<std::uint64_t>(t.chunk_words() * 4);
        is_in_units = p.taps() == 1 && across == Window{} && !p.rows().has_borders();
        layers = p.taps() / across.taps / down.taps;
        phases = std::min(down.taps, down.stride / std::gcd(down.stride, down.spacing));
        extra_lines = round_down(down.taps - 1, phases) * down.spacing / down.stride;
        phase_lines = t.block_lines + extra_lines;

        const Range read = across.inputs({0, t.block_rows});
        line_pixels = read.size();
        if (t.joins_lines) {
            // The right border of a line serves as the left one of the next.
            const Dim shared = std::max<Dim>(std::min(-read.begin, read.end - p.rows().src.size), 0);
            line_pixels = round_up(std::max(line_pixels - shared, (t.block_rows - 1) * across.stride + 1),
                                   across.stride);
        } else if (is_in_units) {
            line_pixels = round_up(line_pixels, x64::amx_unit_side);
        }
        // The last unit may start at the last output.
        plane_pixels =
            layers * phases * phase_lines * line_pixels + read.size() + x64::amx_unit_side * across.stride;
        planes = ceil_div(t.block_depth, t.chunk) * t.arithmetic.src.count;
    }

    Dim plane_bytes() const { return round_up(plane_pixels * pixel_bytes, cache_line); }

    Dim pixel_bytes;
    /// Without windows, the planes are cut into units, and all planes of one unit lie together. The kernel
    /// then reads one stream.
    bool is_in_units;
    Dim layers;  ///< The taps along the axes before the lines, such as depth. Each has its own lines.
    Dim phases;
    Dim extra_lines;  ///< That each phase has beyond those of the block.
    Dim phase_lines;
    Dim line_pixels;
    Dim plane_pixels;
    Dim planes;
};

}  // namespace epifuse::cpu
