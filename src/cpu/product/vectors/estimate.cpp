#include "cpu/product/vectors/estimate.hpp"

#include <algorithm>
#include <numeric>

#include "cpu/product/vectors/tile_shape.hpp"
#include "cpu/tiles/move.hpp"

namespace epifuse::cpu {
namespace {

/// What recent cores of both makers are like, in cycles.
namespace core_cycles {
constexpr double instruction = 0.5;  ///< A product or a load: there are two units for each.
constexpr double latency = 4;        ///< Of a product.
constexpr double staged_vector = 1.5;
constexpr double folded_sums = 5;  ///< Adding up the lanes of four vectors.
constexpr double run = 6;          ///< Entering the loop over K.
constexpr double tile = 12;
constexpr double call = 150;  ///< Taking a line of a panel to its kernel.
/// A cache line that no prefetcher follows: from level 2, and from beyond.
constexpr double line_from_level2 = 2;
constexpr double line_from_level3 = 14;
constexpr double streamed_byte = 1. / 32;
}  // namespace core_cycles

/// How many rows, that far apart, a cache can hold a piece of. Rows a power of two apart share a few sets.
Dim rows_that_stay(Dim cache_bytes, Dim stride, Dim piece) {
    constexpr Dim ways = 8;
    const Dim way_bytes = static_cast<Dim>(std::bit_floor<std::uint64_t>(cache_bytes / ways));
    const Dim lines = round_up(piece, cache_line) + (stride % cache_line == 0 ? 0 : cache_line);
    return cache_bytes / std::max(std::gcd(stride, way_bytes), lines);
}

class Estimate {
public:
    Estimate(const x64::Target& target, const x64::Caches& caches, const CanonicalContraction& canonical,
             const Arithmetic& arithmetic, const VectorTiling& tiling)
        : target_(target),
          caches_(caches),
          canonical_(canonical),
          p_(nominal(canonical.problem)),
          arithmetic_(arithmetic),
          t_(tiling),
          lines_(real(p_.line_count())),
          rows_(lines_ * real(p_.rows().size)),
          panels_(real(ceil_div(p_.n.size, t_.panel) * p_.groups.size * p_.weight_sets)),
          vectors_(real(ceil_div(p_.n.size, target.lanes()) * p_.groups.size * p_.weight_sets)),
          words_(real(p_.taps() / t_.weights.joined_taps) *
                 real(round_up(p_.k.size * t_.weights.joined_taps, t_.weights.word.depth) /
                      arithmetic.operand.depth)),
          blocks_(rows_ / real(std::min(t_.block_lines * t_.block_rows, p_.rows_sharing_weights()))) {}

    double cycles() const {
        const Dim rows = p_.rows().size;
        const double line =
            real(rows / t_.tile_rows) * row_of_tiles(t_.tile_rows) +
            (rows % t_.tile_rows == 0 ? 0 : row_of_tiles(rows % t_.tile_rows)) +
            panels_ * real(t_.depth_blocks(p_.k.size)) * core_cycles::call / (may_slide(p_, t_) ? 4 : 1);
        return lines_ * line + weights() + src() + epilogue_cycles(target_, canonical_);
    }

private:
    double product() const {
        const bool takes_two =
            arithmetic_.product == x64::Product::s32 ||
            (arithmetic_.product == x64::Product::s16_pairs && target_.vnni == x64::Vnni::none);
        return takes_two ? 1.4 * core_cycles::instruction : core_cycles::instruction;
    }

    /// For a vector of weights, beyond its load. Some of it runs on units that products leave idle.
    double decoding() const {
        if (t_.weights.is_staged || (t_.weights.word == arithmetic_.operand && !p_.weights_factors.any()))
            return 0;
        return std::max(slow_decoding(), 0.2);
    }

    double slow_decoding() const {
        if (!is_slow_to_decode(p_, arithmetic_)) return 0;
        const DataType type = p_.weights_type;
        const bool is_minifloat =
            !is_integer(type) && (bits_of(type) == 8 || (is_nibble(type) && !target_.avx512));
        return (is_minifloat ? 3.5 : 1.2) + (p_.weights_factors.any() ? 0.3 : 0);
    }

    /// One tile of that height in each panel.
    double row_of_tiles(Dim height) const {
        const double rows = real(height);
        if (t_.form == x64::TileForm::dots) {
            const double columns = real(p_.n.size * p_.groups.size * p_.weight_sets);
            const double fours = real(ceil_div(p_.n.size, 4) * p_.groups.size * p_.weight_sets);
            const double step = std::max(rows * columns * product() * 1.2,
                                         (rows * fours + columns) * core_cycles::instruction);
            return std::ceil(words_ / target_.lanes()) * (step + columns * decoding()) +
                   fours * (rows * core_cycles::folded_sums + core_cycles::run);
        }
        const double sums = rows * vectors_ / panels_;
        const double window = real(t_.taps_in_a_run);
        // Small groups shuffle each vector that they load.
        const double src_loads =
            p_.is_depthwise ? vectors_ * (rows + window - 1) / window * (p_.columns_in_a_group > 1 ? 2 : 1)
                            : rows * panels_;
        // A tile of few sums keeps several sets of them, and so waits less.
        const double waiting = core_cycles::latency * (sums <= 2 ? 0.25 : sums <= 6 ? 0.5 : 1);
        const double step = std::max({rows * vectors_ * product(),
                                      (src_loads + vectors_) * core_cycles::instruction, panels_ * waiting});
        const double runs = real(p_.taps() / t_.taps_in_a_run);
        return words_ * (step + vectors_ * (decoding() + scattered_weights())) +
               panels_ * real(t_.depth_blocks(p_.k.size)) *
                   (runs * core_cycles::run + core_cycles::tile + sums);
    }

    /// For each vector of plain weights that a tile reads again, and that has left level 1 by then.
    double scattered_weights() const {
        if (t_.weights.is_staged || p_.packed || p_.rows_sharing_weights() <= t_.tile_rows) return 0;
        const Dim stride = bytes_of(p_.weights_type, p_.k.stride);
        const Dim piece = bytes_of(p_.weights_type, t_.panel);
        if (stride <= piece || t_.block_depth <= rows_that_stay(caches_.level1_bytes, stride, piece) / 2)
            return 0;
        const bool stays = t_.block_depth <= rows_that_stay(caches_.level2_bytes, stride, piece) / 2;
        // The first tile meets them as the stager would.
        const double again = 1 - 1 / std::ceil(rows_ / blocks_ / real(t_.tile_rows));
        return again * (stays ? core_cycles::line_from_level2 : core_cycles::line_from_level3) *
               target_.vector_bytes() / cache_line;
    }

    double weights() const {
        const double matrices = rows_ / real(p_.rows_sharing_weights());
        const double elements =
            real(p_.taps()) * real(p_.k.size) * real(p_.n.size * p_.groups.size * p_.weight_sets);
        // A block of K has a short piece of each tap, and the prefetches miss those.
        const bool is_scattered = p_.taps() > 1 && t_.depth_blocks(p_.k.size) > 1;
        const double reading = matrices * elements * bits_of(p_.weights_type) / 8 *
                               core_cycles::streamed_byte * (is_scattered ? 3 : 1);
        if (!t_.weights.is_staged) return reading;
        // Each row of a word that is not packed takes a load, a shift and a merge.
        const double merging = p_.packed ? 1 : std::max(0.75 * arithmetic_.operand.depth, 1.);
        double once = words_ * vectors_ * (merging * core_cycles::staged_vector + slow_decoding()) +
                      panels_ * real(p_.taps() * t_.depth_blocks(p_.k.size)) * core_cycles::call / 2;
        // Products would hide the wait for weights that are too many to stay in the cache.
        if (p_.packed && t_.weights.slots == 1 && panels_ > 1)
            once += words_ * vectors_ * core_cycles::line_from_level2;
        if (!p_.packed && !is_contiguous(p_.n)) once += elements * cycles_to_move(p_.k, p_.n);
        return reading + once * (t_.weights.slots > 1 ? matrices : blocks_);
    }

    double src() const {
        const Window& window = p_.rows().window;
        const double pixels = rows_ * real(window.stride * p_.lines().window.stride);
        const double channels = real(p_.src_channels.size);
        const double reading = pixels * channels * bits_of(p_.src_type) / 8 * core_cycles::streamed_byte;
        if (!t_.stages_src) return reading;
        const Dim piece = p_.is_depthwise ? t_.channels(p_) : std::max<Dim>(p_.k.size, 1);
        double pixel =
            channels / real(piece) * real(ceil_div(piece, target_.lanes())) * core_cycles::staged_vector;
        if (!is_contiguous(p_.src_channels))
            pixel += channels * cycles_to_move(p_.rows().src, p_.src_channels);
        const double passes =
            t_.depth_blocks(p_.k.size) > 1 ? std::ceil(panels_ / real(t_.pass_panels * p_.groups.size)) : 1;
        return reading + passes * (pixels * pixel + lines_ * core_cycles::call);
    }

    const x64::Target& target_;
    const x64::Caches& caches_;
    const CanonicalContraction& canonical_;
    const Contraction p_;
    const Arithmetic& arithmetic_;
    const VectorTiling& t_;
    /// Of the whole contraction.
    double lines_;
    double rows_;
    /// Across a row, in all groups and sets of weights.
    double panels_;
    double vectors_;
    double words_;  ///< In a sum.
    double blocks_;
};

}  // namespace

double epilogue_cycles(const x64::Target& target, const CanonicalContraction& canonical) {
    const Contraction& p = canonical.problem;
    const double lines = real(p.line_count());
    const double rows = lines * real(nominal_rows(p));
    const double vectors = real(ceil_div(p.n.size, target.lanes()) * p.groups.size);
    double cycles = rows * vectors * canonical.epilogue.graph.size() * core_cycles::instruction;
    for (const View& view : canonical.epilogue_views)
        if (view.buffer >= 0 && view.lanes().step() > 1)
            cycles += (view.rows().varies() ? rows : lines) * real(view.lanes().size) *
                      cycles_to_move(view.rows(), view.lanes());
    return cycles;
}

double estimate_cycles(const x64::Target& target, const x64::Caches& caches,
                       const CanonicalContraction& canonical, const Arithmetic& arithmetic,
                       const VectorTiling& tiling) {
    return Estimate(target, caches, canonical, arithmetic, tiling).cycles();
}

}  // namespace epifuse::cpu
