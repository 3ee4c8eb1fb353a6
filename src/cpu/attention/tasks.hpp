// How attention's work is shared among threads.
//
// A *task* takes some panels of one key head through a *slice* of the keys. Slices follow from the sizes and
// lengths alone, and no panel's result depends on its neighbours, so the bits do not depend on the threads.
#pragma once

#include <atomic>

#include "cpu/attention/form.hpp"

namespace epifuse::cpu {

/// They share each staged block.
inline constexpr Dim most_panels_in_a_task = 16;

struct AttentionTask {
    Dim sequence;
    Dim key_head;
    Range panels;
    Dim slice;
};

class AttentionTasks {
public:
    /// `panel_bytes` is what a task keeps for each of its panels.
    AttentionTasks(const Attention& problem, const AttentionForm& form, Dim panel_bytes);

    Dim most_panels() const { return most_panels_; }
    Dim slices() const { return slices_; }
    /// Of a sequence with that many keys. The last ones may be empty.
    Range keys_of(Dim slice, Dim length) const;

    /// The tasks of one execution. Masks and lengths make them unequal, so threads take them as they get
    /// free.
    class Queue {
    public:
        Queue(const AttentionTasks& tasks, int threads);

        Dim size() const { return size_; }
        template <class Visit>
        void drain(Visit visit) {
            for (Range taken = take(); !taken.empty(); taken = take())
                for (Dim number = taken.begin; number < taken.end; ++number) visit(at(number));
        }

    private:
        Range take();
        AttentionTask at(Dim number) const;

        const AttentionTasks& tasks_;
        int threads_;
        Dim cuts_;  ///< Of one key head's panels.
        Dim size_;
        std::atomic<Dim> next_ = 0;
    };

private:
    Dim key_heads_;
    Dim all_key_heads_;
    Dim panels_;
    Dim block_;
    Dim shortest_slice_;
    Dim most_panels_;
    Dim fewest_panels_;
    Dim slices_;
};

}  // namespace epifuse::cpu
