// A small graph that is printed wherever its value is needed, such as the decoding of an element.
#pragma once

#include <map>

#include "jit/opencl/graph_printer.hpp"

namespace epifuse::opencl {

/// Its result is what it stores last, to tensor 0. Its reductions are left out.
class Formula {
public:
    /// Values that the kernel already has, by the tensor that would be loaded.
    using Given = std::map<int, Vector>;
    static constexpr int accumulator = -1;

    /// `views` are those of the graph's tensors. One that is given or never stored may be empty or missing.
    Formula(const ir::Graph& graph, std::vector<View> views);

    Vector value(Kernel& kernel, const Lanes& lanes, const Given& given = {}) const;
    /// The result in tensor 0's type, as its `unsigned_type`.
    Vector bits(Kernel& kernel, const Lanes& lanes, const Given& given = {}) const;

private:
    GraphPrinter print(Kernel& kernel, const Lanes& lanes, const Given& given) const;

    ir::Graph graph_;
    std::vector<View> views_;
};

/// A tensor, and what dequantises it.
struct Quantized {
    View elements;
    std::optional<View> scale{};
    std::optional<View> zero_point{};
};

/// Its elements as `type`, and zero in lanes that do not exist. The arithmetic is in integers if `type` is
/// one. `is_exact` says that the type holds every value, which saves the rounding.
Formula decoding(const Quantized& tensor, DataType type, bool is_exact = false);

/// The accumulator, as `type`.
Formula encoding(DataType type, bool saturates);

}  // namespace epifuse::opencl
