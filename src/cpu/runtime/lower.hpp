// ir/lower.hpp for an instruction set.
#pragma once

#include "ir/lower.hpp"
#include "ir/post_op_context.hpp"
#include "jit/x64/target.hpp"

namespace epifuse::cpu {

inline ir::Graph lower(const ir::Graph& graph, const x64::Target& target) {
    return ir::lower(graph, target.capabilities());
}

struct LoweredEpilogue : ir::LoweredEpilogue {
    LoweredEpilogue(ir::Graph built, const x64::Target& target, bool writes_padding)
        : ir::LoweredEpilogue(std::move(built), target.capabilities(), writes_padding) {}
};

}  // namespace epifuse::cpu
