#include "cpu/product/amx/amx_estimate.hpp"

#include "cpu/product/vectors/estimate.hpp"
#include "cpu/tiles/move.hpp"

namespace epifuse::cpu {
namespace {

using x64::amx_tile_side;

/// Measured on Emerald Rapids, whose clock drops by a sixth while the tiles work.
namespace amx_cycles {
constexpr double product = 20;
constexpr double weights_from_level2 = 32;  ///< A tile of them, where few rows wait for it.
constexpr double store = 25;
constexpr double configuration = 500;
constexpr double panel = 300;  ///< Taking a panel to the kernel, while the tiles run dry.
constexpr double block = 400;
constexpr double group = 50;
constexpr double scaled_vector = 3;
constexpr double copied_line = 7;
constexpr double line_of_src = 150;
constexpr double vector_instruction = 0.5;
constexpr double streamed_byte = 1. / 32;
}  // namespace amx_cycles

class AmxEstimate {
public:
    AmxEstimate(const x64::Target& target, const CanonicalContraction& canonical, const AmxTiling& tiling)
        : p_(nominal(canonical.problem)),
          t_(tiling),
          epilogue_(epilogue_cycles(target, canonical)),
          rows_(real(p_.line_count()) * real(p_.rows().size)),
          blocks_(rows_ / real(std::min(t_.block_lines * t_.block_rows, p_.rows_sharing_weights()))),
          panels_(real(ceil_div(p_.n.size, t_.panel) * p_.groups.size * p_.weight_sets)),
          tiles_across_(real(ceil_div(p_.n.size, amx_tile_side) * p_.groups.size * p_.weight_sets)) {}

    double cycles() const {
        const double depth_blocks = real(t_.depth_blocks(p_.k.size));
        const double tiles_down = t_.tiles_in_a_block(p_);
        // Steps that jump from tap to tap outrun the prefetchers.
        const double loading = amx_cycles::weights_from_level2 * (p_.taps() > 1 ? 1.5 : 1);
        const double step =
            std::max(tiles_down * amx_cycles::product, loading * real(t_.step_words) / amx_tile_side);
        const double steps = real(t_.steps(p_, p_.k.size)) * real(std::ssize(t_.arithmetic.term_pairs()));
        const double products =
            blocks_ * tiles_across_ * (steps * step + depth_blocks * tiles_down * amx_cycles::store);
        const double calls = blocks_ * panels_ * depth_blocks * real(t_.joins_lines ? 1 : t_.block_lines);
        // The epilogue runs between the steps, which hides most of the shorter of the two.
        constexpr double exposed = 0.5;
        return std::max(products, epilogue_) + exposed * std::min(products, epilogue_) +
               calls * amx_cycles::panel + blocks_ * amx_cycles::block + amx_cycles::configuration +
               groups() + weights() + src();
    }

private:
    /// What scaling the sums of each group adds to its steps.
    double groups() const {
        if (t_.group_depth == 0) return 0;
        const double units = blocks_ * real(ceil_div(t_.block_rows, x64::amx_unit_side)) * panels_;
        return real(p_.k.size / t_.group_depth) *
               (units * amx_cycles::group + rows_ * tiles_across_ * amx_cycles::scaled_vector);
    }

    double weights() const {
        if (!t_.weights.is_staged) return 0;
        const double depth = real(p_.taps()) * real(p_.k.size);
        const double elements = depth * real(p_.n.size * p_.groups.size * p_.weight_sets);
        const Terms terms = t_.arithmetic.weights;
        const double for_a_row =
            needs_terms(p_, t_.arithmetic) ? terms.count * 5 - (terms.is_exact ? 2 : 0) : 2.25;
        double once = depth * tiles_across_ * for_a_row * amx_cycles::vector_instruction +
                      panels_ * real(p_.taps()) * amx_cycles::panel / 4;
        if (!p_.packed && !is_contiguous(p_.n))
            once += elements * cycles_to_move(p_.k, p_.n) / (is_contiguous(p_.k) ? t_.weights.word.depth : 1);
        const double matrices = rows_ / real(p_.rows_sharing_weights());
        return matrices * elements * bits_of(p_.weights_type) / 8 * amx_cycles::streamed_byte +
               once * (t_.weights.slots > 1 ? matrices : blocks_);
    }

    double src() const {
        const double pixels = rows_ * real(p_.rows().window.stride * p_.lines().window.stride);
        const double channels = real(p_.src_channels.size);
        const double reading = pixels * channels * bits_of(p_.src_type) / 8 * amx_cycles::streamed_byte;
        if (t_.may_read_src_in_place) return reading;
        const double lines =
            real(ceil_div(p_.k.size, t_.chunk) * p_.groups.size * t_.chunk_words()) / amx_tile_side;
        double pixel = lines * amx_cycles::copied_line;
        if (!is_src_an_operand(p_, t_.arithmetic))
            pixel += channels / amx_tile_side * 8 * t_.arithmetic.src.count * amx_cycles::vector_instruction;
        if (!is_contiguous(p_.src_channels))
            pixel += channels * cycles_to_move(p_.rows().src, p_.src_channels);
        return reading + pixels * pixel + real(p_.line_count() * p_.groups.size) * amx_cycles::line_of_src;
    }

    const Contraction p_;
    const AmxTiling& t_;
    double epilogue_;
    /// Of the whole contraction.
    double rows_;
    double blocks_;
    /// Across a row, in all groups and sets of weights.
    double panels_;
    double tiles_across_;
};

}  // namespace

double estimate_cycles(const x64::Target& target, const CanonicalContraction& canonical,
                       const AmxTiling& tiling) {
    return AmxEstimate(target, canonical, tiling).cycles();
}

}  // namespace epifuse::cpu
