#include "cpu/schedules/phases.hpp"

#include <fmt/core.h>

#include <deque>

#include "core/phases.hpp"
#include "cpu/schedules/loop_nest.hpp"

namespace epifuse::cpu {
namespace {

constexpr std::size_t most_spatial_axes = 3;

/// The same part of `total` as `range` is of `of`.
Range in_proportion(Range range, Dim of, Dim total) {
    const auto scaled = [&](Dim index) {
        return index == of ? total : static_cast<Dim>(real(index) * real(total) / real(of));
    };
    return of == total ? range : Range{scaled(range.begin), scaled(range.end)};
}

class PhasePlan final : public Executable {
public:
    PhasePlan(const x64::Target& target, const Contraction& problem, const Epilogue& epilogue)
        : Executable(target),
          axes_(phases_of(problem)),
          weights_(walk_of(EPIFUSE_ARG_WEIGHTS, problem.weights_type,
                           [&](std::size_t axis) { return problem.positions[axis + 1].weights; })) {
        for (const auto& tensor : tensors_of(epilogue))
            outputs_.push_back(walk_of(tensor.first, tensor.second.type, [&](std::size_t axis) {
                return tensor.second.axes[axes_[axis].dst_axis];
            }));
        Dims counts;
        for (const AxisPhases& axis : axes_) counts.push_back(std::ssize(axis.kinds));
        for (Dim number = 0; number < product(counts); ++number) {
            reuse_scratch();
            add_nest(problem, epilogue, unravel(number, counts));
        }
        keep_scratch();
        granules_left_ = reserve<Range>(std::ssize(nests_));

        // Threads share the heaviest nest as they would a convolution, and the others in proportion.
        heaviest_ = &*std::ranges::max_element(nests_, {}, &Nest::cycles);
        workload_ = heaviest_->loops.workload();
        double weight = 0;
        for (const Nest& nest : nests_) weight += nest.cycles() / workload_.cycles();
        workload_.tile_cost *= weight;
        workload_.columns_cost *= weight;
    }

    std::string name() const override {
        return Executable::name() + (heaviest_->loops.forms().has(Form::tiles) ? ":tiles" : "");
    }

    std::string explain() const override {
        const LoopNest& loops = heaviest_->loops;
        const int teams = count_teams(available_threads());
        return fmt::format(
            "{}{} phases of {} kinds; the heaviest kind:\n{}  forms: {}\n  threads: {} along the phases by "
            "{}\n  scratch: {} bytes a thread\n",
            loops.finisher().explain_graphs(), phase_count(), nests_.size(), loops.explain(),
            (loops.forms() |= Form::whole_k).names(), teams,
            Partition(workload_, available_threads() / teams).explain(), scratch_bytes());
    }

private:
    /// How far a buffer's start moves for an output, or for a tap, along each spatial axis.
    struct Walk {
        int buffer;
        std::array<Dim, most_spatial_axes> bits;
    };

    /// One kind of phase along each axis.
    struct Nest {
        Nest(Executable& owner, const PhaseProblem& one, std::vector<const PhaseKind*> given, Dim first)
            : kinds(std::move(given)), loops(owner, one.problem, one.epilogue) {
            for (const PhaseKind* kind : kinds) counts.push_back(std::ssize(kind->phases));
            phases = {first, first + product(counts)};
        }
        double cycles() const { return loops.workload().cycles() * real(phases.size()); }

        std::vector<const PhaseKind*> kinds;
        LoopNest loops;
        Dims counts;
        Range phases;  ///< Numbered through all nests.
    };

    template <class AxisOf>
    Walk walk_of(int key, DataType type, const AxisOf& axis_of) {
        Walk walk{buffer_of(key), {}};
        for (std::size_t axis = 0; axis < axes_.size(); ++axis)
            walk.bits[axis] = axis_of(axis).simplified().stride * bits_of(type);
        return walk;
    }

    void add_nest(const Contraction& problem, const Epilogue& epilogue, std::span<const Dim> kind_numbers) {
        std::vector<const PhaseKind*> kinds;
        for (const AxisPhases& axis : axes_) kinds.push_back(&axis.kinds[kind_numbers[kinds.size()]]);
        nests_.emplace_back(*this, PhaseProblem(problem, epilogue, axes_, kinds), kinds, phase_count());
    }

    Dim phase_count() const { return nests_.empty() ? 0 : nests_.back().phases.end; }

    /// Where one phase has too few pieces for the threads, teams of them take some of the phases each.
    int count_teams(int available) const {
        const Dim pieces = workload_.rows.count() * workload_.columns.count();
        return static_cast<int>(
            std::clamp<Dim>(threads_for(workload_.cycles(), available) / pieces, 1, phase_count()));
    }

    void add_kernels(x64::Module& module) override {
        for (Nest& nest : nests_) nest.loops.add_kernels(module);
    }

    void run(Buffers buffers) const override {
        const int teams = count_teams(available_threads());
        const Partition partition(workload_, available_threads() / teams);
        run_parts(buffers, teams * partition.parts(), [&](int part, const Workspace& workspace) {
            run_share(partition, part % partition.parts(),
                      share(phase_count(), teams, part / partition.parts()), workspace);
        });
    }

    void run_share(const Partition& partition, int part, Range phases, const Workspace& workspace) const {
        Range* const left = granules_left_.in(workspace.scratch);
        std::ranges::transform(nests_, left, [&](const Nest& nest) {
            return in_proportion(partition.granules(part), workload_.rows.count(),
                                 nest.loops.workload().rows.count());
        });
        // The nests take turns, so that all phases of a block find its src in the cache.
        while (!std::all_of(left, left + nests_.size(), std::mem_fn(&Range::empty)))
            for (Range* granules = left; const Nest& nest : nests_) {
                if (granules++->empty()) continue;
                const RowBlock block = nest.loops.take_block(granules[-1]);
                const Range pieces = in_proportion(partition.column_pieces(part), workload_.columns.count(),
                                                   nest.loops.workload().columns.count());
                if (pieces.empty()) continue;
                for_each_phase(nest, phases, workspace,
                               [&](const Workspace& moved) { nest.loops.run_block(block, pieces, moved); });
            }
        for (const Nest& nest : nests_)
            for_each_phase(nest, phases, workspace, [&](const Workspace& moved) {
                nest.loops.finisher().fill_padding(moved.buffers, part, partition.parts());
            });
    }

    /// Calls `visit(a workspace whose buffers start where the phase does)` for the nest's among `phases`.
    template <class Visit>
    void for_each_phase(const Nest& nest, Range phases, const Workspace& whole, const Visit& visit) const {
        std::array<std::byte*, backend::max_arguments> buffers;
        for (Dim number = std::max(phases.begin, nest.phases.begin);
             number < std::min(phases.end, nest.phases.end); ++number) {
            std::ranges::copy(whole.buffers, buffers.begin());
            const auto along = unravel(number - nest.phases.begin, nest.counts);
            for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
                const Phase& phase = nest.kinds[axis]->phases[along[axis]];
                // Weights without elements have no buffer.
                if (buffers[weights_.buffer])
                    buffers[weights_.buffer] += phase.first_tap * weights_.bits[axis] / 8;
                for (const Walk& walk : outputs_)
                    buffers[walk.buffer] += phase.first_output * walk.bits[axis] / 8;
            }
            visit({std::span(buffers).first(whole.buffers.size()), whole.scratch, whole.spills});
        }
    }

    std::vector<AxisPhases> axes_;
    Walk weights_;
    std::vector<Walk> outputs_;  ///< And all else that lines up with dst.
    std::deque<Nest> nests_;
    const Nest* heaviest_ = nullptr;
    Workload workload_{{1, 1, 1}, {1, 1, 1}};  ///< The heaviest nest's, with the costs of all.
    ScratchArea<Range> granules_left_;         ///< For each nest.
};

}  // namespace

std::unique_ptr<Executable> plan_phases(const x64::Target& target, const Contraction& problem,
                                        const Epilogue& epilogue) {
    return std::make_unique<PhasePlan>(target, problem, epilogue);
}

}  // namespace epifuse::cpu
