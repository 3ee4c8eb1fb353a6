// Gives a kernel its weights: in place, or as panels of operands in scratch memory.
#pragma once

#include "cpu/product/panel_writer.hpp"
#include "cpu/product/weights_factors.hpp"
#include "cpu/product/weights_form.hpp"
#include "cpu/product/weights_source.hpp"
#include "cpu/tiles/canonical.hpp"

namespace epifuse::cpu {

/// Which weights something in scratch memory was made from.
struct PanelKey {
    Dim matrix = 0;
    Dim number = -1;

    bool operator==(const PanelKey&) const = default;
};

/// Turns the caller's weights into rows of operands.
class PanelStager {
public:
    virtual ~PanelStager() = default;
    virtual void add_kernels(x64::Module& module) = 0;
    /// Between the rows that it writes.
    virtual Dim row_bytes() const = 0;
    /// One tap of a panel's block, whose matrix starts at element `offset`. Up to `deepest_word` rows past
    /// the block may be overwritten.
    virtual void stage(const PanelBlock& panel, Dim offset, x64::Cursor factors, std::byte* to,
                       const Workspace& workspace) const = 0;
};

class WeightsReader {
public:
    /// There is a stager if the form is staged. `factors` are dequantised in that arithmetic.
    WeightsReader(Executable& owner, const CanonicalContraction& canonical, const Blocking& blocking,
                  const WeightsForm& form, const Arithmetic& factors, std::unique_ptr<PanelStager> stager);

    void add_kernels(x64::Module& module);

    const WeightsSource& source() const { return source_; }
    const WeightsForm& form() const { return form_; }
    /// In bytes: between rows of words, and from what `read` gives to a tap.
    Dim step() const { return step_; }
    Dim tap_offset(Dim tap) const { return taps_in_place_.empty() ? tap * tap_stride_ : taps_in_place_[tap]; }

    /// Forgets the staged panels: the caller may have changed the weights since.
    void start(const Workspace& workspace) const;
    const std::byte* read(const RowBlock& block, const PanelBlock& panel, const Workspace& workspace) const;
    /// The table for a kernel that dequantises in registers; null without factors, or with staging.
    const std::byte* read_factors(const RowBlock& block, const PanelBlock& panel,
                                  const Workspace& workspace) const;

private:
    /// Otherwise the slots hold one strip.
    bool has_a_slot_for_each() const { return form_.slots > form_.panels_in_a_strip; }
    /// From a panel to its neighbour.
    Dim slots_apart() const { return has_a_slot_for_each() ? blocking_.depth_blocks(problem_.k.size) : 1; }
    void clear_past_k(Dim depth, std::byte* staged) const;

    const Contraction& problem_;
    const Blocking& blocking_;
    const WeightsForm& form_;
    WeightsSource source_;
    std::unique_ptr<PanelStager> stager_;
    std::optional<PanelWriter> strip_writer_;
    std::optional<WeightsFactors> factors_;
    Dim step_;
    Dim tap_stride_ = 0;  ///< In a staged panel.
    Dims taps_in_place_;

    Dim slot_bytes_ = 0;
    ScratchArea<> slots_;
    ScratchArea<PanelKey> keys_;
};

}  // namespace epifuse::cpu
