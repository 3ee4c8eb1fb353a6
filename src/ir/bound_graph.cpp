#include "ir/bound_graph.hpp"

namespace epifuse::ir {

std::optional<int> BoundGraph::tensor_of(Provided wanted) const {
    for (int tensor = 0; tensor < std::ssize(bindings); ++tensor)
        if (const auto* bound = std::get_if<Provided>(&bindings[tensor]); bound && *bound == wanted)
            return tensor;
    return std::nullopt;
}

bool BoundGraph::reduces_along(AxisSet axes) const {
    for (std::size_t tensor = 0; tensor < bindings.size(); ++tensor)
        if (std::holds_alternative<Reduced>(bindings[tensor]) && (axes & ~graph.tensors[tensor].axes) != 0)
            return true;
    return false;
}

BindingBuilder::BindingBuilder(const Operand& dst, DataType stored, fp8_overflow overflow)
    : Builder(dst.layout.rank(), all_axes(dst.layout.rank())),
      saturates_(overflow == fp8_overflow::saturate) {
    bind(dst, dst.name, stored, graph().axes);
}

int BindingBuilder::bind(const Operand& operand) {
    const Layout& layout = operand.layout;
    bindings_.emplace_back(operand);
    return declare({operand.name, layout.type, layout.rank(), varying_axes(layout.dims()), saturates_});
}

int BindingBuilder::bind(Binding binding, std::string name, DataType type, AxisSet axes) {
    bindings_.push_back(std::move(binding));
    return declare({std::move(name), type, graph().rank, axes, saturates_});
}

void BindingBuilder::store_extra(const Operand& output, Value value) {
    store(bind(output), value);
    extra_outputs_.push_back(output);
}

BoundGraph BindingBuilder::finish() {
    return {Builder::finish(), std::move(bindings_), std::move(extra_outputs_)};
}

}  // namespace epifuse::ir
