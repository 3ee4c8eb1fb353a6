#include "cpu/attention/schedule.hpp"

#include "cpu/attention/row_mover.hpp"
#include "cpu/attention/softmax.hpp"
#include "cpu/attention/tasks.hpp"
#include "cpu/tiles/move.hpp"

namespace epifuse::cpu {
namespace {

class AttentionSchedule final : public Executable {
public:
    AttentionSchedule(const x64::Target& target, Attention problem)
        : Executable(target),
          problem_(std::move(problem)),
          form_(target, problem_),
          sequences_(*this, problem_),
          product_((form_.kind == AttentionForm::Kind::dots ? make_dots_product : make_wide_product)(
              *this, problem_, form_, sequences_)),
          softmax_(*this, problem_.scores, form_),
          dst_(RowMover::writing(*this, EPIFUSE_ARG_DST, problem_.dst, form_.order_of_rows(),
                                 problem_.scores.overflow)),
          shape_(product_->sums_shape()),
          tasks_(problem_, form_, product_->query_bytes() + mean_floats() * 4),
          queries_(reserve(tasks_.most_panels() * product_->query_bytes())),
          means_(reserve<float>(tasks_.most_panels() * mean_floats())),
          scores_(reserve(form_.block * form_.score_row_bytes())),
          dst_rows_(reserve(shape_.has_row_for_each_query ? 0 : form_.panel * dst_row_bytes())),
          slice_means_(buffer_of(-EPIFUSE_ARG_DST)) {
        reserve_temporary(slice_means_,
                          tasks_.slices() > 1 ? all_panels() * tasks_.slices() * mean_floats() * 4 : 0);
    }

    std::string name() const override {
        return Executable::name() + (form_.kind == AttentionForm::Kind::tiles ? ":tiles" : "");
    }

    std::string explain() const override {
        return form_.explain() + fmt::format("  slices of the keys: {}\n", tasks_.slices()) +
               softmax_.explain() +
               fmt::format("scratch: {} bytes for each thread, and {} shared\n", scratch_bytes(),
                           temporary_bytes());
    }

private:
    /// A panel within a task.
    struct Slot {
        QueryPanel panel;
        std::byte* queries;
        float* mean;
        Range keys;  ///< Those that are left.
    };

    Dim mean_floats() const { return RunningMean::floats(shape_); }
    Dim all_panels() const { return problem_.batch() * problem_.key_heads() * form_.panels; }
    Dim dst_row_bytes() const { return in_odd_lines(problem_.value_size() * 4); }

    void add_kernels(x64::Module& module) override {
        product_->add_kernels(module);
        softmax_.add_kernels(module);
        dst_.add_kernels(module);
    }

    void run(Buffers buffers) const override {
        sequences_.check(buffers);
        const int threads = threads_for(estimate_cycles(buffers), available_threads());
        AttentionTasks::Queue queue(tasks_, threads);
        const auto parts = static_cast<int>(std::min<Dim>(threads, queue.size()));
        run_parts(buffers, parts, [&](int, const Workspace& workspace) {
            product_->start(workspace);
            queue.drain([&](const AttentionTask& task) { run_task(task, workspace); });
            product_->stop();
        });
        if (tasks_.slices() == 1) return;
        const int mergers = threads_for(real(all_panels() * tasks_.slices() * mean_floats()), parts);
        run_parts(buffers, mergers, [&](int part, const Workspace& workspace) {
            const Range mine = share(all_panels(), mergers, part);
            for (Dim panel = mine.begin; panel < mine.end; ++panel) merge_slices(panel, workspace);
        });
    }

    double estimate_cycles(Buffers buffers) const {
        double keys = 0;
        for (Dim sequence = 0; sequence < problem_.batch(); ++sequence)
            keys += real(sequences_.keys(buffers, sequence) + form_.granule);
        return keys * real(problem_.key_heads() * form_.panels * form_.panel) *
               real(problem_.key_size() + problem_.value_size()) / target().lanes() / 2;
    }

    QueryPanel panel_at(Dim sequence, Dim key_head, Dim number, Buffers buffers) const {
        return form_.panel_at(sequence, key_head, number, sequences_.queries(buffers, sequence));
    }

    /// Panels count through all sequences and key heads.
    float* slice_mean(Dim panel, Dim slice, Buffers buffers) const {
        return reinterpret_cast<float*>(buffers[slice_means_]) +
               (panel * tasks_.slices() + slice) * mean_floats();
    }

    Slot open_slot(const AttentionTask& task, Dim number, Range keys, const Workspace& workspace) const {
        const Dim place = number - task.panels.begin;
        const QueryPanel panel = panel_at(task.sequence, task.key_head, number, workspace.buffers);
        const Dim head = task.sequence * problem_.key_heads() + task.key_head;
        const Slot slot{panel, queries_.in(workspace.scratch) + place * product_->query_bytes(),
                        tasks_.slices() > 1
                            ? slice_mean(head * form_.panels + number, task.slice, workspace.buffers)
                            : means_.in(workspace.scratch) + place * mean_floats(),
                        panel.live > 0 ? softmax_.unmasked(panel, keys, workspace) : Range{}};
        RunningMean(slot.mean, shape_, panel.live).clear();
        if (!slot.keys.empty()) product_->stage_queries(panel, slot.queries, workspace);
        return slot;
    }

    /// What the slots need of the first block that any needs.
    Range next_block(std::span<const Slot> slots) const {
        Dim begin = INT32_MAX;
        for (const Slot& slot : slots)
            if (!slot.keys.empty()) begin = std::min(begin, slot.keys.begin);
        const Dim limit = round_up(begin + 1, form_.block);
        Dim end = 0;
        for (const Slot& slot : slots)
            if (!slot.keys.empty() && slot.keys.begin < limit)
                end = std::max(end, std::min(slot.keys.end, limit));
        return {begin, end};
    }

    void run_task(const AttentionTask& task, const Workspace& workspace) const {
        const Range keys = tasks_.keys_of(task.slice, sequences_.keys(workspace.buffers, task.sequence));
        if (keys.empty() && task.slice > 0) return;
        std::array<Slot, most_panels_in_a_task> room;
        const std::span slots = std::span(room).first(task.panels.size());
        for (Dim number = task.panels.begin; Slot & slot : slots)
            slot = open_slot(task, number++, keys, workspace);
        for (Range block = next_block(slots); !block.empty(); block = next_block(slots)) {
            product_->stage_block({task.sequence, task.key_head, block}, workspace);
            for (Slot& slot : slots)
                if (const Range own{slot.keys.begin, std::min(slot.keys.end, block.end)}; !own.empty())
                    attend(slot, {task.sequence, task.key_head, own}, workspace);
        }
        if (tasks_.slices() > 1) return;
        for (const Slot& slot : slots) write(slot.panel, {slot.mean, shape_, slot.panel.live}, workspace);
    }

    void attend(Slot& slot, const KeyRange& range, const Workspace& workspace) const {
        std::byte* const scores = scores_.in(workspace.scratch);
        const RunningMean mean(slot.mean, shape_, slot.panel.live);
        slot.keys.begin = range.keys.end;
        product_->score(slot.panel, slot.queries, range, scores, workspace);
        mean.make_room_for(softmax_.score(slot.panel, range.keys, scores, workspace));
        if (mean.add_weights(
                softmax_.weigh(slot.panel, range.keys.size(), scores, mean.references(), workspace)))
            product_->add_values(slot.panel, scores, range, mean.sums(), workspace);
        else  // This may be the start of a gap in the mask, such as lies between the first keys and a window.
            slot.keys = softmax_.unmasked(slot.panel, slot.keys, workspace);
    }

    void merge_slices(Dim number, const Workspace& workspace) const {
        const Dim head = number / form_.panels;
        const Dim sequence = head / problem_.key_heads();
        const QueryPanel panel =
            panel_at(sequence, head % problem_.key_heads(), number % form_.panels, workspace.buffers);
        const auto mean_of = [&](Dim slice) {
            return RunningMean(slice_mean(number, slice, workspace.buffers), shape_, panel.live);
        };
        const Dim length = sequences_.keys(workspace.buffers, sequence);
        for (Dim slice = 1; !tasks_.keys_of(slice, length).empty(); ++slice) mean_of(0).merge(mean_of(slice));
        write(panel, mean_of(0), workspace);
    }

    void write(const QueryPanel& panel, const RunningMean& mean, const Workspace& workspace) const {
        mean.finish();
        x64::Cursor rows{reinterpret_cast<const std::byte*>(mean.sums()), shape_.row_floats * 4};
        if (!shape_.has_row_for_each_query) {
            std::byte* const turned = dst_rows_.in(workspace.scratch);
            move_grid({rows.data, 4, rows.row_stride}, {turned, dst_row_bytes(), 4},
                      round_up(panel.lanes.size(), smallest_square), problem_.value_size(), 4, false);
            rows = {turned, dst_row_bytes()};
        }
        dst_.run(panel.outer, panel.lanes, rows, workspace);
    }

    Attention problem_;
    AttentionForm form_;
    Sequences sequences_;
    std::unique_ptr<AttentionProduct> product_;
    BlockSoftmax softmax_;
    RowMover dst_;
    SumsShape shape_;
    AttentionTasks tasks_;
    ScratchArea<> queries_;
    ScratchArea<float> means_;
    ScratchArea<> scores_;
    ScratchArea<> dst_rows_;
    int slice_means_;
};

}  // namespace

std::unique_ptr<Executable> plan_attention(const x64::Target& target, const Attention& problem) {
    return std::make_unique<AttentionSchedule>(target, problem);
}

}  // namespace epifuse::cpu
