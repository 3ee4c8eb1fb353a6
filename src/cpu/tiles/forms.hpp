// The ways to run a contraction that the cost model chooses among, and the hidden switch that overrules it.
#pragma once

#include <cstdint>
#include <string>

namespace epifuse::cpu {

/// A plan has one of each group. Arrangements may also come together.
enum class Form {
    // How the axes are arranged.
    as_given,
    other_rows,  ///< A tile's rows run along the batch, or down an image.
    turned,      ///< Lanes run along M or along pixels.
    joined_taps,
    groups_in_lanes,
    // The kernel, and how it finds the weights.
    in_place,
    staged,
    dots,
    runs,  ///< The sums of each run along K are scaled.
    decoded_runs,
    tiles,
    // Whether threads can share one sum.
    whole_k,
    split_k,
    // In the place of all those: Winograd's algorithm, with tiles of 2x2 or 4x4 outputs.
    winograd2,
    winograd4,
};

class Forms {
public:
    Forms(std::initializer_list<Form> forms = {}) {
        for (const Form form : forms) *this |= form;
    }
    Forms& operator|=(Form form) {
        bits_ |= 1U << static_cast<int>(form);
        return *this;
    }
    bool has(Form form) const { return (bits_ >> static_cast<int>(form) & 1) != 0; }
    bool empty() const { return bits_ == 0; }
    /// The same arrangement.
    Forms with_kernel(Form kernel) const {
        Forms forms;
        forms.bits_ = bits_ % (1U << static_cast<int>(Form::in_place));
        return forms |= kernel;
    }
    /// Such as "turned, dots".
    std::string names() const;

private:
    std::uint32_t bits_ = 0;
};

/// What a plan with these forms and this estimate competes with. It is the estimate, unless
/// EPIFUSE_FORCE_FORM names forms to prefer, or is `random`.
double rank(double cycles, Forms forms);

}  // namespace epifuse::cpu
