// The products of all groups, with an epilogue that needs no other rows than its own.
#pragma once

#include <deque>

#include "cpu/schedules/expert_work.hpp"
#include "cpu/schedules/loop_nest.hpp"

namespace epifuse::cpu {

class ExpertProduct final : public Executable {
public:
    ExpertProduct(const x64::Target& target, const Contraction& problem, const Epilogue& epilogue);

    std::string name() const override;
    std::string explain() const override;

private:
    /// A block's rows of one tensor, picked by index.
    struct Gathered : GatheredRows {
        int buffer;
        ScratchArea<> room;
    };

    void add_class(Contraction problem, const Epilogue& epilogue, Dim typical_rows);
    void add_kernels(x64::Module& module) override;
    void run(Buffers buffers) const override;
    void run_task(const ExpertTask& task, const Workspace& workspace) const;

    Dim experts_;
    Dim rows_;
    int ends_buffer_;
    int indices_buffer_ = 0;
    /// The same number in both.
    std::deque<LoopNest> loops_;
    std::vector<GroupClass> classes_;
    std::vector<Gathered> gathered_;
};

}  // namespace epifuse::cpu
