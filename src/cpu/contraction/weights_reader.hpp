// Gives the tile kernel its weights: in place if they are packed or few rows use them, and otherwise as
// panels of operands in scratch memory.
#pragma once

#include "cpu/contraction/blocking.hpp"
#include "cpu/panel_writer.hpp"

namespace epifuse::cpu {

/// Which weights something in scratch memory was made from.
struct PanelKey {
    const std::byte* source = nullptr;
    Dim number = -1;

    bool operator==(const PanelKey&) const = default;
};

class WeightsReader {
public:
    WeightsReader(Executable& owner, const Contraction& problem, const Arithmetic& arithmetic,
                  const Blocking& blocking);

    void add_kernels(x64::Module& module);

    Dim step() const { return step_; }
    Dim tap_stride() const { return tap_stride_; }
    bool are_padded() const { return blocking_.stages_weights || problem_.packed_sums_offset; }

    /// Forgets the staged panels: the caller may have changed the weights since.
    void start(const Workspace& workspace) const;
    /// Where the first tap of a panel's block lies in the caller's tensor.
    const std::byte* source(Buffers buffers, const RowBlock& block, const PanelBlock& panel) const;
    const std::byte* read(Buffers buffers, const RowBlock& block, const PanelBlock& panel,
                          const Workspace& workspace) const;
    /// For packed weights: a panel's sums over all of K, tap after tap.
    const std::int32_t* packed_sums(Buffers buffers, const RowBlock& block, const PanelBlock& panel) const;

private:
    /// Without the offsets along K and N.
    Dim matrix_offset(const RowBlock& block, const PanelBlock& panel) const;
    Dim tap_offset(Dim tap) const;
    void decode(const std::byte* packed, Dim depth, std::byte* to, const Workspace& workspace) const;
    void stage(const std::byte* matrix, const PanelBlock& panel, std::byte* to,
               const Workspace& workspace) const;

    const Contraction& problem_;
    const Arithmetic& arithmetic_;
    const Blocking& blocking_;
    int buffer_;
    int element_bytes_;
    Dim step_;
    Dim tap_stride_;

    Dim slot_bytes_ = 0;
    ScratchArea<> slots_;
    ScratchArea<PanelKey> keys_;

    ir::Graph decode_;
    x64::LoopKernel decode_kernel_ = nullptr;
    std::optional<PanelWriter> writer_;
    ScratchArea<> tile_;
};

}  // namespace epifuse::cpu
