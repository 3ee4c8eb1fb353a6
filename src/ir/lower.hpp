// From a built graph to the one that code is generated from.
#pragma once

#include "core/layout.hpp"
#include "ir/expand.hpp"

namespace epifuse::ir {

Graph lower(const Graph& graph, Capabilities capabilities);

/// An epilogue before and after the passes.
class LoweredEpilogue {
public:
    /// `writes_padding` says that the kernel's last vector reaches into dst's padding.
    LoweredEpilogue(Graph built, Capabilities capabilities, bool writes_padding);

    const Graph& graph() const { return lowered_; }
    /// Both graphs, and what becomes of dst's padding.
    std::string explain(const Layout& dst) const;

private:
    Graph built_;
    bool writes_padding_;
    std::optional<Id> padding_breaker_;
    Graph lowered_;
};

}  // namespace epifuse::ir
