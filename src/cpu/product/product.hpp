// A product turns a block of rows and a panel of weights into sums. It owns its staging, its scratch memory
// and the terms that take zero points out.
#pragma once

#include <new>

#include "cpu/tiles/blocking.hpp"

namespace epifuse::cpu {

/// The sums of a block and a panel, which wait in scratch memory in the order of the product that made them.
struct Sums {
    const std::byte* data = nullptr;
    const std::int32_t* of_weights = nullptr;  ///< Each tap's column sums, if zero points need them.
};

/// One thread's use of a product. After `begin`, each panel comes with its blocks of K in order.
/// `next` is the panel to prefetch.
class ProductWorker {
public:
    virtual void begin(const RowBlock& block) = 0;
    /// Adds a block of K to the panel's sums, and leaves them waiting. Only a gate has room for its last
    /// block.
    virtual Sums keep(const PanelBlock& panel, const PanelBlock& next) = 0;
    /// As `keep`, but after the last block of K the sums go to the finisher, by `stop` at the latest. A gated
    /// epilogue gets `gate` beside them.
    virtual void finish(const PanelBlock& panel, const PanelBlock& next, const Sums& gate) = 0;
    /// After the last block.
    virtual void stop() {}

protected:
    ~ProductWorker() = default;
};

/// What a partition weighs.
struct ProductCosts {
    double cycles;       ///< Of one thread for the whole contraction, with its epilogue.
    double panel_bytes;  ///< What a thread moves to bring a panel to its kernel.
    bool copies_src;
};

class Product {
public:
    virtual ~Product() = default;

    virtual void add_kernels(x64::Module& module) = 0;
    virtual ProductCosts costs() const = 0;
    /// The lines of `explain()` on the kernel, src, the weights and the epilogue.
    virtual std::string explain() const = 0;
    /// The worker lives in the thread's scratch memory. `panels` is how many the thread has.
    virtual ProductWorker& start(const Workspace& workspace, Dim panels) const = 0;
};

/// Room for the sums that wait: those of a whole pass between blocks of K, and otherwise a gate's.
class WaitingSums {
public:
    WaitingSums(Executable& owner, const Contraction& problem, const Blocking& blocking,
                Dim bytes_in_a_panel) {
        const bool has_blocks = blocking.depth_blocks(problem.k.size) > 1;
        slot_bytes_ = has_blocks ? bytes_in_a_panel : 0;
        area_ = owner.reserve(bytes_in_a_panel * (has_blocks ? blocking.pass_panels * problem.weight_sets
                                                             : problem.weight_sets - 1));
    }

    std::byte* of(const PanelBlock& panel, const Workspace& workspace) const {
        return area_.in(workspace.scratch) + panel.slot * slot_bytes_;
    }

private:
    Dim slot_bytes_;
    ScratchArea<> area_;
};

}  // namespace epifuse::cpu
