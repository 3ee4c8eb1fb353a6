// From a built graph to the one that code is generated from.
#pragma once

#include "ir/post_op_context.hpp"
#include "jit/x64/target.hpp"

namespace epifuse::cpu {

ir::Graph lower(const ir::Graph& graph, const x64::Target& target);

/// An epilogue before and after the passes.
class LoweredEpilogue {
public:
    /// `writes_padding` says that the kernel's last vector reaches into dst's padding.
    LoweredEpilogue(ir::Graph built, const x64::Target& target, bool writes_padding);

    const ir::Graph& graph() const { return lowered_; }
    /// Both graphs, and what becomes of dst's padding.
    std::string explain(const Layout& dst) const;

private:
    ir::Graph built_;
    bool writes_padding_;
    std::optional<ir::Id> padding_breaker_;
    ir::Graph lowered_;
};

}  // namespace epifuse::cpu
