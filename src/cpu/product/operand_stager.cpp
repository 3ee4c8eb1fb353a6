#include "cpu/product/operand_stager.hpp"

#include "core/views.hpp"
#include "cpu/product/packed_layout.hpp"
#include "cpu/tiles/move.hpp"
#include "jit/x64/host.hpp"

namespace epifuse::cpu {
namespace {

constexpr Dim rows_to_stage = 64;

}  // namespace

OperandStager::OperandStager(Executable& owner, const Contraction& problem, const Arithmetic& arithmetic,
                             Dim panel, Dim factor_run)
    : problem_(problem), source_(owner, problem), word_(arithmetic.operand), panel_(panel) {
    const x64::Target& target = owner.target();
    const DataType type = problem.weights_type;
    const FactorRows factors = FactorRows::of(problem.weights_factors);
    const bool decoder_dequantizes = problem.packed && factor_run % arithmetic.packed.depth == 0;
    if (problem.packed) {
        decoder_.emplace(target, arithmetic, panel, factor_run, type, arithmetic.packed,
                         decoder_dequantizes ? factors : FactorRows{});
    } else {
        writer_.emplace(target, type, word_, &arithmetic, problem.n.size, panel);
        if (word_.bytes() == 4 && holds_words(problem, word_))
            words_ = in_words(
                {type,
                 {{round_down(problem.k.size, word_.depth), problem.k.stride, problem.k.blocks}, problem.n}},
                0, word_.depth, DataType::s32);
        tile_ = owner.reserve(rows_to_stage * panel * bytes_of(type));
    }
    if (factors.count() > 0 && !decoder_dequantizes)
        dequantizer_.emplace(target, arithmetic, panel, factor_run, type, word_, factors);
}

void OperandStager::add_kernels(x64::Module& module) {
    if (decoder_) decoder_->add_kernel(module);
    if (writer_) writer_->add_kernels(module);
    if (dequantizer_) dequantizer_->add_kernel(module);
}

void OperandStager::stage(const PanelBlock& panel, Dim offset, x64::Cursor factors, std::byte* to,
                          const Workspace& workspace) const {
    if (decoder_)
        decoder_->run(source_.corner(panel, offset), panel.depth.size(), to, factors, workspace.spills);
    if (writer_) write(*writer_, panel, offset, to, workspace);
    if (dequantizer_) dequantizer_->run(to, panel.depth.size(), to, factors, workspace.spills);
}

void OperandStager::write(const PanelWriter& writer, const PanelBlock& panel, Dim offset, std::byte* to,
                          const Workspace& workspace) const {
    const Axis& k = problem_.k;
    const Axis& n = problem_.n;
    const DataType type = problem_.weights_type;
    const Dim bytes = bytes_of(type);
    const Dim width = panel.columns.size();
    const bool is_even = source_.is_evenly_spaced(panel);
    if (is_even && n.step() == 1)
        return writer.write({source_.corner(panel, offset), k.stride * bytes}, panel.depth.size(), width, to,
                            workspace.spills);

    Dim row = panel.depth.begin;
    if (words_) {
        const Range words{row / word_.depth, panel.depth.end / word_.depth};
        read_patch(
            source_.tensor(panel),
            {DataType::s32, offset / word_.depth, words_->axes[0], words_->axes[1], words, panel.columns}, to,
            row_bytes());
        row = words.end * word_.depth;
    } else if (k.blocks.empty() && k.stride == 1 && word_.field_bits == bits_of(type) && width == panel_ &&
               (is_even || (n.blocks.empty() && (n.stride | offset) % 2 == 0))) {
        // Transposed weights hold their words already.
        const Dim column_bytes = source_.bytes(n.step());
        const Dim words = panel.depth.size() / word_.depth;
        const Dim to_next_panel = x64::host_caches().is_by_intel ? 0 : width * column_bytes;
        // A square fills part of each line that it writes, which must stay in level 1 until it is whole.
        const Dim most = round_up(x64::host_caches().level1_bytes / 3 / row_bytes(), 16);
        for (Dim word = 0; word < words; word += most)
            move_grid({source_.corner(panel, offset) + word * word_.bytes(), word_.bytes(), column_bytes,
                       to_next_panel},
                      {to + word * row_bytes(), row_bytes(), word_.bytes()}, std::min(most, words - word),
                      width, word_.bytes(), false);
        row += words * word_.depth;
    }
    std::byte* const tile = tile_.in(workspace.scratch);
    for (; row < panel.depth.end; row += rows_to_stage) {
        const Range rows{row, std::min(row + rows_to_stage, panel.depth.end)};
        read_patch(source_.tensor(panel), {type, offset, k, n, rows, panel.columns}, tile, panel_ * bytes);
        writer.write({tile, panel_ * bytes}, rows.size(), width,
                     to + (row - panel.depth.begin) / word_.depth * row_bytes(), workspace.spills);
    }
}

}  // namespace epifuse::cpu
