#include "cpu/schedules/split.hpp"

#include <fmt/core.h>

#include <epifuse/arguments.hpp>

#include "cpu/schedules/stored_sums.hpp"

namespace epifuse::cpu {
namespace {

/// A plan must serve any number of threads, so it is made for a large server.
constexpr Dim planned_threads = 64;

Contraction slice_of(Contraction problem, Dim depth) {
    problem.k.size = problem.src_channels.size = depth;
    // These are over all of K.
    if (problem.packed) problem.packed->sums_offset.reset();
    return problem;
}

// The engine needs AVX2 anyway.
template <class T>
[[gnu::target("avx2")]] void add_to_first_slice(std::byte* sums, Dim slices, Dim slice_bytes,
                                                Range elements) {
    T* __restrict const total = reinterpret_cast<T*>(sums);
    for (Dim slice = 1; slice < slices; ++slice) {
        const T* __restrict const terms = reinterpret_cast<const T*>(sums + slice * slice_bytes);
#pragma omp simd
        for (Dim i = elements.begin; i < elements.end; ++i) total[i] += terms[i];
    }
}

class SplitPlan final : public Executable {
public:
    SplitPlan(const x64::Target& target, const Contraction& problem, const Epilogue& epilogue, Dim depth)
        : Executable(target),
          sums_(dense_layout(epilogue.dst.dims(), type_of_sums(problem), axes_by_step(epilogue.dst))),
          slices_(ceil_div(problem.k.size, depth)),
          steps_{
              {{buffer_of(EPIFUSE_ARG_DST), round_up(sums_.span_bytes(), cache_line)},
               {buffer_of(EPIFUSE_ARG_SRC), bytes_of(problem.src_type, problem.src_channels.offset(depth))},
               {buffer_of(EPIFUSE_ARG_WEIGHTS), bytes_of(problem.weights_type, problem.k.offset(depth))}}},
          sums_buffer_(buffer_of(stored_sums_argument)),
          loops_(*this, slice_of(problem, depth), storing_sums(epilogue, sums_)),
          total_(*this, ir::build_epilogue(reading_sums(epilogue, sums_), std::nullopt)),
          reductions_(*this, total_.partials()) {
        if (const Dim rest = problem.k.size % depth; rest > 0)
            last_loops_.emplace(*this, slice_of(problem, rest), storing_sums(epilogue, sums_));
        reserve_temporary(sums_buffer_, slices_ * slice_bytes());
    }

    std::string name() const override {
        return Executable::name() + (loops_.forms().has(Form::tiles) ? ":tiles" : "");
    }

    std::string explain() const override {
        const int threads = threads_at_hand();
        const Partition partition(loops_.workload(), threads_in_a_slice(threads));
        return fmt::format(
            "{}each of {} slices of K:\n{}  forms: {}\n  threads: {} along K by {}\n  scratch: {} bytes a "
            "thread\n",
            total_.explain(), slices_, loops_.explain(), (loops_.forms() |= Form::split_k).names(),
            std::min<Dim>(threads, slices_), partition.explain(), scratch_bytes());
    }

private:
    /// How far a buffer's start moves from slice to slice.
    struct Step {
        int buffer;
        Dim bytes;
    };

    Dim slice_bytes() const { return steps_.front().bytes; }
    int threads_at_hand() const {
        return threads_for(loops_.workload().cycles() * real(slices_), available_threads());
    }
    int threads_in_a_slice(int threads) const {
        return static_cast<int>(std::max<Dim>(threads / slices_, 1));
    }

    void add_kernels(x64::Module& module) override {
        loops_.add_kernels(module);
        if (last_loops_) last_loops_->add_kernels(module);
        total_.add_kernels(module);
        reductions_.add_kernels(module);
    }

    void run(Buffers buffers) const override {
        const int threads = threads_at_hand();
        const int across = threads_in_a_slice(threads);
        const int along = static_cast<int>(std::min<Dim>(threads, slices_));
        run_parts(buffers, along * across, [&](int part, const Workspace& workspace) {
            const Range mine = share(slices_, along, part / across);
            for (Dim slice = mine.begin; slice < mine.end; ++slice)
                run_slice(slice, part % across, across, workspace);
        });
        add_slices(buffers[sums_buffer_], threads);
        // More threads than before could need more scratch memory, and no execution may fail halfway.
        reductions_.finish(buffers, total_.run(buffers, along * across));
    }

    void run_slice(Dim slice, int part, int parts, const Workspace& whole) const {
        const LoopNest& loops = last_loops_ && slice + 1 == slices_ ? *last_loops_ : loops_;
        const Partition partition(loops.workload(), parts);
        if (part >= partition.parts()) return;
        std::array<std::byte*, backend::max_arguments> buffers;
        std::ranges::copy(whole.buffers, buffers.begin());
        buffers[steps_.front().buffer] = buffers[sums_buffer_];
        for (const Step& step : steps_) buffers[step.buffer] += slice * step.bytes;
        loops.run(partition, part,
                  {std::span(buffers).first(whole.buffers.size()), whole.scratch, whole.spills});
    }

    void add_slices(std::byte* sums, int threads) const {
        const Dim elements = sums_.span_bytes() / 4;
        const int parts = threads_for(real(elements * slices_) / 4, threads);
        const auto add =
            sums_.type == DataType::f32 ? add_to_first_slice<float> : add_to_first_slice<std::uint32_t>;
        parallel_for(parts,
                     [&](int part) { add(sums, slices_, slice_bytes(), share(elements, parts, part)); });
    }

    Layout sums_;  ///< Of one slice.
    Dim slices_;
    std::array<Step, 3> steps_;  ///< dst's comes first.
    int sums_buffer_;
    LoopNest loops_;
    std::optional<LoopNest> last_loops_;  ///< If the last slice is shorter.
    Sweep total_;
    Reductions reductions_;
};

bool can_split(const x64::Target& target, const Contraction& p) {
    // AMX pads a shorter K to steps of another length, and the last slice would read past that padding.
    constexpr Dim whole_steps = 1024;
    return !p.is_depthwise && p.groups.size == 1 && p.weight_sets == 1 && !p.src_factors.any() &&
           !p.weights_factors.any() && !p.has_zero_point_per_k && !stands_for_neighbours(p) &&
           !(target.amx && p.packed && p.k.size < whole_steps);
}

}  // namespace

std::optional<Dim> choose_slice_depth(const x64::Target& target, const Contraction& p,
                                      const Workload& whole) {
    // Whole cache lines of src, whole steps of AMX, and whole blocks of either layout.
    const Dim multiple =
        std::lcm(64, std::lcm(p.k.simplified().block_size(), p.src_channels.simplified().block_size()));
    if (!can_split(target, p) || p.k.size <= multiple) return std::nullopt;
    // Storing a slice's sums and adding them takes as long as a few terms.
    constexpr Dim fewest_terms = 512;
    // A thread is worth twice the usual work here, since the threads meet twice.
    const Dim pieces = whole.rows.count() * whole.columns.count();
    const Dim slices = std::min(threads_for(whole.cycles() / 2, planned_threads) / pieces,
                                p.k.size * p.taps() / fewest_terms);
    const double split_cycles = whole.cycles() * (slices > 1 ? 1 / real(slices) : 2);
    if (rank(split_cycles, {Form::split_k}) >= rank(whole.cycles(), {Form::whole_k})) return std::nullopt;
    // Thread counts are mostly powers of two, or have a large one as a factor.
    const auto count = static_cast<Dim>(std::bit_floor<std::uint64_t>(std::max<Dim>(slices, 2)));
    return round_up(ceil_div(p.k.size, count), multiple);
}

std::unique_ptr<Executable> plan_split(const x64::Target& target, const Contraction& problem,
                                       const Epilogue& epilogue, Dim slice_depth) {
    return std::make_unique<SplitPlan>(target, problem, epilogue, slice_depth);
}

}  // namespace epifuse::cpu
