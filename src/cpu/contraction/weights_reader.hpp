// Gives the tile kernel its weights: in place if they are packed or few rows use them, and otherwise as
// panels of operands in scratch memory.
#pragma once

#include "cpu/contraction/panel_decoder.hpp"
#include "cpu/contraction/weights_factors.hpp"
#include "cpu/panel_writer.hpp"

namespace epifuse::cpu {

/// Which weights something in scratch memory was made from.
struct PanelKey {
    Dim matrix = 0;  ///< Counts through the batch axes along which the weights vary.
    Dim number = -1;

    bool operator==(const PanelKey&) const = default;
};

class WeightsReader {
public:
    WeightsReader(Executable& owner, const Contraction& problem, const Arithmetic& arithmetic,
                  const Blocking& blocking, std::vector<View> factor_views);

    void add_kernels(x64::Module& module);

    Dim step() const { return step_; }
    Dim tap_stride() const { return tap_stride_; }
    bool are_padded() const { return blocking_.stages_weights || problem_.packed_sums_offset; }

    /// Forgets the staged panels: the caller may have changed the weights since.
    void start(const Workspace& workspace) const;
    Dim matrix_number(const RowBlock& block) const;
    /// Where the first tap of a panel's block lies in the caller's tensor.
    const std::byte* source(Buffers buffers, const RowBlock& block, const PanelBlock& panel) const;
    /// Sets the call's weights, and its factors if the kernel applies them.
    void read(Buffers buffers, const RowBlock& block, const PanelBlock& panel, const Workspace& workspace,
              x64::TileCall& call) const;
    /// For packed 8-bit weights: a panel's sums over all of K, tap after tap.
    const std::int32_t* packed_sums(Buffers buffers, const RowBlock& block, const PanelBlock& panel) const;

private:
    /// Without the offsets along K and N.
    Dim matrix_offset(const RowBlock& block, const PanelBlock& panel) const;
    Dim tap_offset(Dim tap) const;
    void stage(Buffers buffers, Dim matrix, const PanelBlock& panel, std::byte* to,
               const Workspace& workspace) const;

    const Contraction& problem_;
    const Blocking& blocking_;
    int buffer_;
    Word packed_;
    Dim step_;
    Dim tap_stride_;
    std::optional<WeightsFactors> factors_;

    Dim slot_bytes_ = 0;
    ScratchArea<> slots_;
    ScratchArea<PanelKey> keys_;

    /// Staging takes one of the first two, and then the third if the factors are still to be applied.
    std::optional<PanelDecoder> decoder_;
    std::optional<PanelWriter> writer_;
    std::optional<PanelDecoder> dequantizer_;
    ScratchArea<> tile_;
};

}  // namespace epifuse::cpu
