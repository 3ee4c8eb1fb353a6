// The terms of a contraction's sums, as an implicit matrix product: K runs over taps and then channels.
#pragma once

#include "jit/opencl/formula.hpp"
#include "jit/opencl/taps.hpp"

namespace epifuse::opencl {

/// Loads src and the weights, decoded and dequantised, in the type of the sums. Past the end of K, of the
/// columns or of an image they are zero.
class Terms {
public:
    Terms(const Contraction& problem, const Space& space);

    const Contraction& problem() const { return problem_; }
    const Taps& taps() const { return taps_; }
    /// Their views follow the taps, `column`, `channel` and `src_channel`.
    const Quantized& src() const { return src_; }
    const Quantized& weights(int set) const { return weights_[set]; }

    Dim depth() const { return taps_.count() * problem_.k.size; }
    std::string_view type() const { return problem_.has_integer_sums() ? "uint" : "float"; }

    /// Whether each aligned run of so many terms has one tap, so that its channels are consecutive.
    bool has_runs_of(int count) const { return taps_.count() == 1 || problem_.k.size % count == 0; }
    bool src_is_contiguous_in_k() const { return problem_.src_channels.simplified().step() == 1; }
    bool weights_are_contiguous_in_k() const {
        return problem_.k.simplified().step() == 1 && problem_.n.simplified().step() != 1;
    }

    /// Defines `k` as `first_k + offset`, with its taps and channel. `first_k` is a multiple of `run`, and
    /// `offset` is less.
    void define_k(Kernel& kernel, std::string_view offset, int run) const;
    /// Defines `channel` and `src_channel` alone.
    void define_channel(Kernel& kernel, std::string_view value) const;
    /// Lanes along K, for a loop that takes `run` terms a step.
    Lanes k_lanes(int width, int spacing, int run) const;
    /// The condition that `k` exists, in such a loop.
    std::string has_k(int run) const;

    /// For the `row` and `k` in scope.
    Vector load_src(Kernel& kernel, Lanes lanes) const;
    /// For the `column` and `k` in scope.
    Vector load_weights(Kernel& kernel, int set, Lanes lanes) const;

private:
    DataType type_of_terms() const { return problem_.has_integer_sums() ? DataType::s32 : DataType::f32; }

    Contraction problem_;
    Taps taps_;
    Quantized src_;
    std::vector<Quantized> weights_;
    /// src's, and then one for each set of weights.
    std::vector<Formula> decoders_;
};

}  // namespace epifuse::opencl
