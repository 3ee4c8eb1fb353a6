#include "cpu/product/weights_reader.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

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
                              : source_.bytes(problem_.k.offset(form.word.depth))) {
    if (problem_.weights_factors.any())
        factors_.emplace(owner, problem_, problem_.weights_factors, factors, blocking, form.factor_run,
                         canonical.weights_factor_views);
    for (Dim tap = 0; !stager_ && tap < problem_.taps(); ++tap)
        taps_in_place_.push_back(source_.bytes(source_.tap_offset(tap)));
    if (!stager_) return;
    tap_stride_ = step_ * round_up(blocking.block_depth, form.depth_multiple) / form.word.depth;
    slot_bytes_ = round_up(problem_.taps() * tap_stride_ + deepest_word * step_, cache_line);
    slots_ = owner.reserve(form.slots * slot_bytes_);
    keys_ = owner.reserve<PanelKey>(form.slots);
    if (form.panels_in_a_strip == 1) return;
    strip_writer_.emplace(owner.target(), problem_.weights_type, form.word, nullptr, blocking.panel,
                          blocking.panel);
    strip_writer_->widen(form.panels_in_a_strip, slots_apart() * slot_bytes_);
}

void WeightsReader::add_kernels(x64::Module& module) {
    if (factors_) factors_->add_kernels(module);
    if (stager_) stager_->add_kernels(module);
    if (strip_writer_) strip_writer_->add_kernels(module);
}

void WeightsReader::start(const Workspace& workspace) const {
    if (stager_) std::fill_n(keys_.in(workspace.scratch), form_.slots, PanelKey{});
}

const std::byte* WeightsReader::read_factors(const RowBlock& block, const PanelBlock& panel,
                                             const Workspace& workspace) const {
    return factors_ && !stager_ ? factors_->read(block, panel, workspace).data : nullptr;
}

void WeightsReader::clear_past_k(Dim depth, std::byte* staged) const {
    const Range words{ceil_div(depth, form_.word.depth),
                      round_up(depth, form_.depth_multiple) / form_.word.depth};
    if (!words.empty()) std::memset(staged + words.begin * step_, 0, words.size() * step_);
}

const std::byte* WeightsReader::read(const RowBlock& block, const PanelBlock& panel,
                                     const Workspace& workspace) const {
    if (!stager_) return source_.first(block, panel);
    const PanelKey key{source_.matrix_number(block), panel.index * blocking_.depth_blocks(problem_.k.size) +
                                                         panel.depth.begin / blocking_.block_depth};
    const Dim strip = form_.panels_in_a_strip;
    const Dim slot = has_a_slot_for_each() ? key.number : panel.slot % strip;
    std::byte* const staged = slots_.in(workspace.scratch) + slot * slot_bytes_;
    if (std::exchange(keys_.in(workspace.scratch)[slot], key) == key) return staged;

    if (strip_writer_ && panel.slot % strip == 0 && panel.whole_panels_left >= strip) {
        strip_writer_->write({source_.first(block, panel), source_.bytes(problem_.k.stride)},
                             panel.depth.size(), strip * blocking_.panel, staged, workspace.spills);
        for (Dim each = 0; each < strip; ++each) {
            keys_.in(workspace.scratch)[slot + each * slots_apart()] = {
                key.matrix, key.number + each * blocking_.depth_blocks(problem_.k.size)};
            clear_past_k(panel.depth.size(), staged + each * slots_apart() * slot_bytes_);
        }
        return staged;
    }

    const x64::Cursor factors = factors_ ? factors_->read(block, panel, workspace) : x64::Cursor{};
    PanelBlock run = panel;
    run.depth.end += (form_.joined_taps - 1) * problem_.k.size;
    for (Dim tap = 0, taps = problem_.taps(); tap < taps; tap += form_.joined_taps) {
        std::byte* const to = staged + tap * tap_stride_;
        stager_->stage(run, source_.matrix_offset(block, panel) + source_.tap_offset(tap), factors, to,
                       workspace);
        clear_past_k(run.depth.size(), to);
    }
    return staged;
}

}  // namespace epifuse::cpu
