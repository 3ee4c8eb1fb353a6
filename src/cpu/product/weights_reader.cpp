#include "cpu/product/weights_reader.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cpu/product/panel_writer.hpp"

namespace epifuse::cpu {

WeightsReader::WeightsReader(Executable& owner, const CanonicalContraction& canonical,
                             const Blocking& blocking, const WeightsForm& form, const Arithmetic& factors,
                             std::unique_ptr<PanelStager> stager)
    : problem_(canonical.problem),
      blocking_(blocking),
      form_(form),
      source_(owner, problem_),
      stager_(std::move(stager)),
      step_(stager_           ? stager_->row_bytes()
            : problem_.packed ? problem_.packed->panel * form.word.bytes()
                              : source_.bytes(problem_.k.offset(form.word.depth))),
      tap_stride_(step_ * (stager_ ? round_up(blocking.block_depth, form.depth_multiple) / form.word.depth
                           : problem_.packed ? problem_.packed->padded_k / form.word.depth
                                             : 0)) {
    if (problem_.weights_factors.any())
        factors_.emplace(owner, problem_, factors, blocking, form.factor_run, canonical.weights_factor_views);
    if (!stager_) return;
    slot_bytes_ = round_up(problem_.taps() * tap_stride_ + deepest_word * step_, cache_line);
    slots_ = owner.reserve(form.slots * slot_bytes_);
    keys_ = owner.reserve<PanelKey>(form.slots);
}

void WeightsReader::add_kernels(x64::Module& module) {
    if (factors_) factors_->add_kernels(module);
    if (stager_) stager_->add_kernels(module);
}

void WeightsReader::start(const Workspace& workspace) const {
    if (stager_) std::fill_n(keys_.in(workspace.scratch), form_.slots, PanelKey{});
}

const std::byte* WeightsReader::read_factors(const RowBlock& block, const PanelBlock& panel,
                                             const Workspace& workspace) const {
    return factors_ && !stager_ ? factors_->read(block, panel, workspace).data : nullptr;
}

const std::byte* WeightsReader::read(const RowBlock& block, const PanelBlock& panel,
                                     const Workspace& workspace) const {
    if (!stager_) return source_.first(block, panel);
    const PanelKey key{source_.matrix_number(block), panel.index * blocking_.depth_blocks(problem_.k.size) +
                                                         panel.depth.begin / blocking_.block_depth};
    const Dim slot = form_.slots == 1 ? 0 : key.number;
    std::byte* const staged = slots_.in(workspace.scratch) + slot * slot_bytes_;
    if (std::exchange(keys_.in(workspace.scratch)[slot], key) == key) return staged;

    const x64::Cursor factors = factors_ ? factors_->read(block, panel, workspace) : x64::Cursor{};
    PanelBlock run = panel;
    run.depth.end += (form_.joined_taps - 1) * problem_.k.size;
    const Range zero_words{ceil_div(run.depth.size(), form_.word.depth),
                           round_up(run.depth.size(), form_.depth_multiple) / form_.word.depth};
    for (Dim tap = 0, taps = problem_.taps(); tap < taps; tap += form_.joined_taps) {
        std::byte* const to = staged + tap * tap_stride_;
        stager_->stage(run, source_.matrix_offset(block, panel) + source_.tap_offset(tap), factors, to,
                       workspace);
        if (!zero_words.empty()) std::memset(to + zero_words.begin * step_, 0, zero_words.size() * step_);
    }
    return staged;
}

}  // namespace epifuse::cpu
