#include "cpu/attention/tasks.hpp"

#include "jit/x64/host.hpp"

namespace epifuse::cpu {
namespace {

/// Two for each of a large machine's threads.
constexpr Dim wanted_tasks = 128;
/// Enough to even out unequal tasks.
constexpr Dim tasks_for_each_thread = 4;

}  // namespace

AttentionTasks::AttentionTasks(const Attention& problem, const AttentionForm& form, Dim panel_bytes)
    : key_heads_(problem.key_heads()),
      all_key_heads_(problem.batch() * key_heads_),
      panels_(form.panels),
      block_(form.block),
      // Shorter ones would not repay their merging, which costs more for a wider panel.
      shortest_slice_(block_ * (form.kind == AttentionForm::Kind::dots ? 1 : 4)),
      most_panels_(std::clamp(x64::host_caches().level2_bytes / 2 / panel_bytes, Dim{1},
                              std::min(most_panels_in_a_task, panels_))) {
    // Dots are limited by memory, so they read each key as seldom as they can. The number of slices must not
    // follow from a cache's size.
    const Dim together = form.kind == AttentionForm::Kind::dots ? most_panels_in_a_task : 1;
    fewest_panels_ = std::min(together, most_panels_);
    slices_ = std::max<Dim>(std::min(wanted_tasks / (all_key_heads_ * ceil_div(panels_, together)),
                                     problem.most_keys() / shortest_slice_),
                            1);
}

Range AttentionTasks::keys_of(Dim slice, Dim length) const {
    const Dim size = round_up(std::max(ceil_div(length, slices_), shortest_slice_), block_);
    return {std::min(slice * size, length), std::min((slice + 1) * size, length)};
}

AttentionTasks::Queue::Queue(const AttentionTasks& tasks, int threads) : tasks_(tasks), threads_(threads) {
    const Dim others = tasks.all_key_heads_ * tasks.slices_;
    const Dim wanted = threads == 1 ? 1 : ceil_div(tasks_for_each_thread * threads, others);
    cuts_ = std::clamp(wanted, ceil_div(tasks.panels_, tasks.most_panels_),
                       ceil_div(tasks.panels_, tasks.fewest_panels_));
    size_ = others * cuts_;
}

// A run of neighbours keeps a thread's streams from memory going. Runs get shorter towards the end.
Range AttentionTasks::Queue::take() {
    Dim first = next_.load(std::memory_order_relaxed);
    const auto end = [&] {
        return std::min(first + ceil_div(size_ - first, tasks_for_each_thread * threads_), size_);
    };
    while (first < size_ && !next_.compare_exchange_weak(first, end(), std::memory_order_relaxed)) {
    }
    return {first, end()};
}

// The last queries go first, because under a causal mask they have the most keys.
AttentionTask AttentionTasks::Queue::at(Dim number) const {
    const Dim head = number / tasks_.slices_ / cuts_;
    return {head / tasks_.key_heads_, head % tasks_.key_heads_,
            share(tasks_.panels_, cuts_, cuts_ - 1 - number / tasks_.slices_ % cuts_),
            number % tasks_.slices_};
}

}  // namespace epifuse::cpu
