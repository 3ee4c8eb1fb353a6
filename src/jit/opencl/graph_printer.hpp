// IR ops as OpenCL C, one statement each.
#pragma once

#include "ir/expand.hpp"
#include "jit/opencl/access.hpp"

namespace epifuse::opencl {

/// Every device can load and store f16, even if it cannot compute with it.
inline constexpr ir::Capabilities capabilities{.f16_conversions = true};

/// An i32 is a uint, whose overflow is defined.
std::string_view type_name(ir::Type type);

class GraphPrinter {
public:
    /// `views` has one for each of the lowered graph's tensors.
    GraphPrinter(Kernel& kernel, const ir::Graph& graph, std::span<const View> views)
        : kernel_(kernel), graph_(graph), views_(views), values_(graph.nodes.size()) {}

    /// Any node that a work-item can compute from its own lanes, and that is no write and no sum.
    void print(ir::Id id, const Lanes& lanes);
    /// What a store writes, as its tensor's `unsigned_type`.
    Vector print_bits(const ir::Node& store);
    void print_store(const ir::Node& node, const Lanes& lanes);

    /// A node's value. The caller sets those that it prints itself.
    Vector& operator[](ir::Id id) { return values_[id]; }

private:
    Vector print_load(const ir::Node& node, const Lanes& lanes);
    Vector print_arithmetic(const ir::Node& node);

    Kernel& kernel_;
    const ir::Graph& graph_;
    std::span<const View> views_;
    std::vector<Vector> values_;
};

}  // namespace epifuse::opencl
