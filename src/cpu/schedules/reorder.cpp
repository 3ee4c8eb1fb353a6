#include "cpu/schedules/reorder.hpp"

#include "cpu/schedules/chain.hpp"
#include "cpu/schedules/copy.hpp"
#include "cpu/schedules/elementwise.hpp"
#include "cpu/schedules/pack.hpp"
#include "cpu/schedules/winograd_weights.hpp"

namespace epifuse::cpu {

std::unique_ptr<Executable> plan_reorder(const x64::Target& target, const Epilogue& epilogue) {
    if (const std::optional<Packing>& packing = epilogue.dst.packing) {
        if (packing->winograd_tile == 0) return plan_packing(target, epilogue);
        auto chain = std::make_unique<Chain>(target);
        chain->add(plan_packing(target, epilogue));
        chain->add(std::make_unique<WinogradWeights>(target, epilogue.dst));
        return chain;
    }
    if (auto copy = plan_copy(target, epilogue)) return copy;
    return std::make_unique<Elementwise>(target, epilogue, std::nullopt);
}

}  // namespace epifuse::cpu
