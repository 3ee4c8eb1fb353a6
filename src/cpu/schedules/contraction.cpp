#include "cpu/schedules/contraction.hpp"

#include <fmt/core.h>

#include "cpu/product/winograd/tiling.hpp"
#include "cpu/schedules/split.hpp"
#include "cpu/schedules/transposed.hpp"
#include "cpu/schedules/winograd.hpp"

namespace epifuse::cpu {
namespace {

/// Each sum belongs to one thread.
class ContractionPlan final : public Executable, backend::FewerRows {
public:
    ContractionPlan(const x64::Target& target, const Contraction& problem, const Epilogue& epilogue)
        : Executable(target),
          loops_(*this, problem, epilogue),
          takes_fewer_rows_(problem.rows_vary && problem.line_count() == 1 && !loops_.finisher().reduces()) {}

    const Workload& workload() const { return loops_.workload(); }

    std::string name() const override {
        return Executable::name() + (loops_.forms().has(Form::tiles) ? ":tiles" : "");
    }

    std::string explain() const override {
        return fmt::format("{}{}  forms: {}\n  threads: {}\n  scratch: {} bytes a thread\n",
                           loops_.finisher().explain_graphs(), loops_.explain(),
                           (loops_.forms() |= Form::whole_k).names(),
                           Partition(workload(), available_threads()).explain(), scratch_bytes());
    }

    const FewerRows* fewer_rows() const override { return takes_fewer_rows_ ? this : nullptr; }
    void execute_rows(const backend::Stream* stream, backend::Storages arguments, Dim rows) const override {
        Workload fewer = workload();
        fewer.rows.length = rows;
        with_buffers(stream, arguments, [&](Buffers buffers) { run_workload(buffers, fewer); });
    }

private:
    void add_kernels(x64::Module& module) override { loops_.add_kernels(module); }

    void run(Buffers buffers) const override { run_workload(buffers, workload()); }

    void run_workload(Buffers buffers, const Workload& workload) const {
        const Partition partition(workload, available_threads());
        run_parts(buffers, partition.parts(),
                  [&](int part, const Workspace& workspace) { loops_.run(partition, part, workspace); });
        loops_.finisher().finish_reductions(buffers, partition.parts());
    }

    LoopNest loops_;
    bool takes_fewer_rows_;
};

}  // namespace

std::unique_ptr<Executable> plan_contraction(const x64::Target& target, const Contraction& problem,
                                             const Epilogue& epilogue) {
    if (problem.is_transposed) return plan_transposed(target, problem, epilogue);
    if (const int side = choose_winograd_tile(target, problem, false); side > 0)
        return plan_winograd(target, problem, epilogue, side);
    auto whole = std::make_unique<ContractionPlan>(target, problem, epilogue);
    const std::optional<Dim> depth = choose_slice_depth(target, problem, whole->workload());
    if (!depth) return whole;
    return plan_split(target, problem, epilogue, *depth);
}

}  // namespace epifuse::cpu
