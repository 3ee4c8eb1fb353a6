// The terms of a contraction's sums, as an implicit matrix product: K runs over taps and then channels.
#pragma once

#include "core/contraction.hpp"
#include "ir/graph.hpp"
#include "jit/opencl/tiling.hpp"

namespace epifuse::opencl {

/// Loads src and the weights, decoded and dequantised, in the type of the sums. Past the end of K, of the
/// columns or of an image they are zero.
class Terms {
public:
    Terms(const Contraction& problem, Space space);

    const Contraction& problem() const { return problem_; }
    Dim depth() const { return problem_.taps() * problem_.k.size; }
    std::string_view type() const { return problem_.has_integer_sums() ? "uint" : "float"; }

    /// Whether each aligned run of so many terms has one tap, so that its channels are consecutive.
    bool has_runs_of(int count) const { return problem_.taps() == 1 || problem_.k.size % count == 0; }
    bool src_is_contiguous_in_k() const { return problem_.src_channels.simplified().step() == 1; }
    bool weights_are_contiguous_in_k() const {
        return problem_.k.simplified().step() == 1 && problem_.n.simplified().step() != 1;
    }

    /// Defines `k` as `first_k + offset`, with its taps and channel. `first_k` is a multiple of `run`, and
    /// `offset` is less.
    void define_k(Kernel& kernel, std::string_view offset, int run) const;
    /// Lanes along K, for a loop that takes `run` terms a step.
    Lanes k_lanes(int width, int spacing, int run) const;
    /// The condition that `k` exists, in such a loop.
    std::string has_k(int run) const;

    /// For the `row` and `k` in scope.
    Vector load_src(Kernel& kernel, Lanes lanes) const;
    /// For the `column` and `k` in scope.
    Vector load_weights(Kernel& kernel, int set, const Lanes& lanes) const;

private:
    /// Its last node stores the term to tensor 0, which has no view.
    struct Term {
        ir::Graph graph;
        std::vector<View> views;
    };

    Term term_of(const View& elements, const Factors& factors, const char* channel, int set) const;
    static Vector print(Kernel& kernel, const Term& term, const Lanes& lanes);

    Contraction problem_;
    Space space_;
    Term src_;
    std::vector<Term> weights_;
};

}  // namespace epifuse::opencl
