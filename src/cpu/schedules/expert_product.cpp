#include "cpu/schedules/expert_product.hpp"

#include <fmt/core.h>

#include <cstring>

namespace epifuse::cpu {
namespace {

/// The tiles of AMX read whole units, which may reach this far past either end of a block.
constexpr Dim gathered_margin = x64::amx_unit_side;
constexpr Dim most_gathered_bytes = 2 << 20;

}  // namespace

ExpertProduct::ExpertProduct(const x64::Target& target, const Contraction& problem, const Epilogue& epilogue)
    : Executable(target),
      experts_(problem.experts->count),
      rows_(problem.rows().size),
      ends_buffer_(buffer_of(group_ends_key)) {
    // Few rows wait for their weights, and many for their products, so each size has its best form.
    for (const Dim typical_rows : {Dim{1}, Dim{4}, Dim{8}, Dim{16}, Dim{64}, tallest_block})
        if (classes_.empty() || classes_.back().typical_rows < rows_)
            add_class(problem, epilogue, std::min(typical_rows, rows_));
    const Dim tallest = std::ranges::max(classes_, {}, &GroupClass::block_rows).block_rows;
    for (const GatheredRows& tensor : problem.experts->gathered) {
        indices_buffer_ = buffer_of(EPIFUSE_ARG_SRC_ROWS);
        if (tensor.row_bytes > 0)
            gathered_.push_back(
                {tensor, buffer_of(tensor.key), reserve((tallest + 2 * gathered_margin) * tensor.row_bytes)});
    }
}

void ExpertProduct::add_class(Contraction problem, const Epilogue& epilogue, Dim typical_rows) {
    constexpr double cycles_per_byte = 1. / 8;
    problem.typical_rows = typical_rows;
    const LoopNest& loops = loops_.emplace_back(*this, problem, epilogue);
    const Blocking& b = loops.blocking();
    Dim block_rows = b.block_rows;
    for (const GatheredRows& tensor : problem.experts->gathered)
        block_rows = std::min(block_rows, most_gathered_bytes / std::max<Dim>(tensor.row_bytes, 1));
    const Workload& work = loops.workload();
    const Dim weights = problem.k.size * b.panel * b.panels_together * problem.weight_sets;
    classes_.push_back({typical_rows, std::max(round_down(block_rows, b.granule_rows), b.granule_rows),
                        b.granule_rows, work.columns.count(),
                        real(bytes_of(problem.weights_type, weights)) * cycles_per_byte,
                        work.tile_cost * real(ceil_div(typical_rows, b.granule_rows)) / real(typical_rows)});
}

void ExpertProduct::add_kernels(x64::Module& module) {
    for (LoopNest& loops : loops_) loops.add_kernels(module);
}

void ExpertProduct::run(Buffers buffers) const {
    ExpertWork work(classes_, {reinterpret_cast<const std::int32_t*>(buffers[ends_buffer_]),
                               static_cast<std::size_t>(experts_)});
    const int threads = threads_for(real(work.cycles()), available_threads());
    run_parts(buffers, threads, [&](int part, const Workspace& workspace) {
        ExpertWork::Place place;
        for (Range stretch = work.claim(threads); !stretch.empty(); stretch = work.claim(threads))
            work.for_each_task(stretch, place, [&](const ExpertTask& task) { run_task(task, workspace); });
        loops_.front().finisher().fill_padding(buffers, part, threads);
    });
}

void ExpertProduct::run_task(const ExpertTask& task, const Workspace& workspace) const {
    std::array<std::byte*, backend::max_arguments> buffers;
    std::ranges::copy(workspace.buffers, buffers.begin());
    for (const Gathered& tensor : gathered_) {
        const auto* const indices = reinterpret_cast<const std::int32_t*>(buffers[indices_buffer_]);
        // The product finds the block where it would lie in a whole copy.
        std::byte* const first_row =
            tensor.room.in(workspace.scratch) + (gathered_margin - task.rows.begin) * tensor.row_bytes;
        for (Dim row = task.rows.begin; row < task.rows.end; ++row)
            std::memcpy(first_row + row * tensor.row_bytes,
                        buffers[tensor.buffer] + indices[row] * tensor.stride_bytes, tensor.row_bytes);
        buffers[tensor.buffer] = first_row;
    }
    loops_[task.group_class].run_block(
        {{{task.expert}, 1}, 1, task.rows, rows_}, task.pieces,
        {std::span(buffers).first(workspace.buffers.size()), workspace.scratch, workspace.spills});
}

std::string ExpertProduct::name() const {
    return Executable::name() + (loops_.back().forms().has(Form::tiles) ? ":tiles" : "");
}

std::string ExpertProduct::explain() const {
    std::string text = loops_.front().finisher().explain_graphs();
    for (std::size_t number = 0; number < loops_.size(); ++number)
        text += fmt::format("groups of {} {} rows:\n{}  forms: {}\n",
                            number + 1 < loops_.size() ? "up to" : "about", classes_[number].typical_rows,
                            loops_[number].explain(), (loops_[number].forms() |= Form::whole_k).names());
    return text +
           fmt::format(
               "{}threads: each takes the next stretch of groups and columns\nscratch: {} bytes a thread\n",
               gathered_.empty() ? "" : "src's rows: gathered block by block\n", scratch_bytes());
}

}  // namespace epifuse::cpu
