// A graph, and what each of its tensors stands for.
#pragma once

#include <variant>

#include "core/epilogue.hpp"
#include "ir/builder.hpp"

namespace epifuse::ir {

/// A tensor that the back end makes itself.
enum class Provided {
    // s32 sums over the terms of an accumulator, with which zero points are taken out after the K loop.
    sum_of_weights,
    sum_of_src,
    sum_of_ones,
    /// A gated matmul's first sums, and the `sum_of_weights` that goes with them. `Op::accumulator` is the
    /// second.
    gate,
    sum_of_gate_weights,
    /// The f32 results that wait for their dynamic scales.
    unscaled_results,
};
inline constexpr int kinds_of_provided = static_cast<int>(Provided::unscaled_results) + 1;

/// For `Op::load_index`: an element's offset in this layout is its value.
struct Index {
    Layout layout;
};

/// For `Op::reduce`: the partial results of an output, which has dst's rank.
struct Reduced {
    Operand output;
    reduction kind;
};

/// A table that is read through indices. They are the next tensor, which the graph itself never loads.
struct Gathered {
    Operand table;  ///< With size 1 in the place of the axis that the indices walk.
    Axis along;
};

using Binding = std::variant<Operand, Provided, Index, Reduced, Gathered>;

struct BoundGraph {
    Graph graph;
    std::vector<Binding> bindings;  ///< For each tensor. The first is dst.
    /// Those that a program stores beside dst.
    std::vector<Operand> extra_outputs{};

    const Operand& dst() const { return std::get<Operand>(bindings.front()); }
    std::optional<int> tensor_of(Provided wanted) const;
    /// Whether some reduction combines along one of these axes of dst.
    bool reduces_along(AxisSet axes) const;
};

/// Builds one.
class BindingBuilder : public Builder {
public:
    /// Declares dst, with elements of `stored`. `overflow` holds for every output.
    BindingBuilder(const Operand& dst, DataType stored, fp8_overflow overflow);

    const Layout& dst() const { return std::get<Operand>(bindings_.front()).layout; }
    int bind(const Operand& operand);
    /// With dst's rank.
    int bind(Binding binding, std::string name, DataType type, AxisSet axes);
    Value load(const Operand& operand) { return Builder::load(bind(operand)); }
    using Builder::load;
    void store_extra(const Operand& output, Value value);
    BoundGraph finish();

private:
    bool saturates_;
    std::vector<Binding> bindings_;
    std::vector<Operand> extra_outputs_;
};

}  // namespace epifuse::ir
