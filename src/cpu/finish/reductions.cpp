#include "cpu/finish/reductions.hpp"

namespace epifuse::cpu {

Reductions::Reduction::Reduction(Executable& owner, const Partials& given)
    : partials(given),
      buffer(owner.buffer_of(given.one.argument)),
      result(owner, ir::build_reduction_result(given.reduced, given.one, given.saturates)) {}

Reductions::Reductions(Executable& owner, const std::vector<Partials>& all) {
    for (const Partials& partials : all) reductions_.emplace_back(owner, partials);
}

void Reductions::add_kernels(x64::Module& module) {
    for (Reduction& reduction : reductions_) reduction.result.add_kernels(module);
}

void Reductions::finish(Buffers buffers, int threads) const {
    for (const Reduction& reduction : reductions_) {
        fold(reduction.partials, buffers[reduction.buffer], threads);
        reduction.result.run(buffers, threads);
    }
}

}  // namespace epifuse::cpu
