// Multiplies staged rows by a panel of words, on vectors or on tiles.
#pragma once

#include "cpu/attention/form.hpp"
#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

/// In bytes.
struct StagedStrides {
    Dim row;
    Dim word;  ///< Tiles need 4.
};

/// The panel and the sums have rows of `AttentionForm::score_row_bytes`. Tiles round `rows` up to a unit.
struct Multiplication {
    const std::byte* staged;
    Dim rows;
    const std::byte* panel;
    Dim lanes;
    Dim words;
    std::byte* sums;
    bool adds;  ///< To what the sums hold.
};

class Multiplier {
public:
    virtual ~Multiplier() = default;
    virtual void add_kernels(x64::Module& module) = 0;
    /// These two enclose a thread's work. All multipliers of a form do the same in them.
    virtual void start() const {}
    virtual void stop() const {}
    virtual void run(const Multiplication& work, std::byte* spills) const = 0;
};

/// `rows` is given if it is the same in all calls.
std::unique_ptr<Multiplier> make_multiplier(const x64::Target& target, const AttentionForm& form,
                                            StagedStrides strides, std::optional<Dim> rows);

}  // namespace epifuse::cpu
