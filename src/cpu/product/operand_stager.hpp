// Stages weights as the operands of an `Arithmetic`.
#pragma once

#include "cpu/product/panel_decoder.hpp"
#include "cpu/product/panel_writer.hpp"
#include "cpu/product/weights_reader.hpp"

namespace epifuse::cpu {

class OperandStager final : public PanelStager {
public:
    OperandStager(Executable& owner, const Contraction& problem, const Arithmetic& arithmetic, Dim panel,
                  Dim factor_run);

    void add_kernels(x64::Module& module) override;
    Dim row_bytes() const override { return panel_ * word_.bytes(); }
    void stage(const PanelBlock& panel, Dim offset, x64::Cursor factors, std::byte* to,
               const Workspace& workspace) const override;

private:
    void write(const PanelWriter& writer, const PanelBlock& panel, Dim offset, std::byte* to,
               const Workspace& workspace) const;

    const Contraction& problem_;
    WeightsSource source_;
    Word word_;
    Dim panel_;
    /// It takes one of the first two, and then the third if the factors are still to be applied.
    std::optional<PanelDecoder> decoder_;
    std::optional<PanelWriter> writer_;
    std::optional<PanelDecoder> dequantizer_;
    /// K and N, for weights that another library blocked into the same words.
    std::optional<Layout> words_;
    ScratchArea<> tile_;
};

}  // namespace epifuse::cpu
