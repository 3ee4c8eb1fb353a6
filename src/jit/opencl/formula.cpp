#include "jit/opencl/formula.hpp"

#include "ir/dequantize.hpp"
#include "ir/lower.hpp"

namespace epifuse::opencl {

Formula::Formula(const ir::Graph& graph, std::vector<View> views)
    : graph_(ir::lower(graph, capabilities)), views_(std::move(views)) {}

GraphPrinter Formula::print(Kernel& kernel, const Lanes& lanes, const Given& given) const {
    GraphPrinter printer(kernel, graph_, views_);
    for (ir::Id id = 0; id < graph_.size(); ++id) {
        const ir::Node& node = graph_[id];
        const auto tensor = static_cast<int>(node.imm);
        if (node.op == ir::Op::accumulator)
            printer[id] = given.at(accumulator);
        else if (ir::is_load(node.op) && given.contains(tensor))
            printer[id] = given.at(tensor);
        else if (!ir::is_write(node.op))
            printer.print(id, lanes);
    }
    return printer;
}

Vector Formula::value(Kernel& kernel, const Lanes& lanes, const Given& given) const {
    return print(kernel, lanes, given)[graph_.nodes.back().args[0]];
}

Vector Formula::bits(Kernel& kernel, const Lanes& lanes, const Given& given) const {
    return print(kernel, lanes, given).print_bits(graph_.nodes.back());
}

Formula decoding(const Quantized& tensor, DataType type, bool is_exact) {
    ir::Builder b(1, axis_bit(0));
    const int result = b.declare("decoded", type);
    std::vector<View> views{{}};
    const auto declare = [&](const View& view) {
        views.push_back(view);
        return b.declare(view.storage.name, view.type);
    };
    const bool has_factors = tensor.scale || tensor.zero_point;
    if (type == tensor.elements.type && bits_of(type) < 32 && !has_factors) {
        b.store(result, b.load(declare(tensor.elements), ir::Op::load_bits));
        return {b.finish(), std::move(views)};
    }
    const auto load = [&](const View& view) { return as_summand(b.load(declare(view)), is_integer(type)); };
    ir::Value x = load(tensor.elements);
    ir::LoadedFactors factors;
    if (tensor.scale) factors.scale = load(*tensor.scale);
    if (tensor.zero_point) factors.zero_point = load(*tensor.zero_point);
    x = factors.dequantize(x);
    // Without factors, the zero bits of a lane that does not exist decode to zero.
    if (has_factors) x = b.apply(ir::Op::zero_padding, x.type(), {x});
    b.store(result, is_exact && type == DataType::bf16 ? as_int(x) >> 16 : x);
    return {b.finish(), std::move(views)};
}

Formula encoding(DataType type, bool saturates) {
    ir::Builder b(1, axis_bit(0));
    const int result = b.declare({"encoded", type, 1, axis_bit(0), saturates});
    b.store(result, b.accumulator(ir::Type::f32));
    return {b.finish(), {}};
}

}  // namespace epifuse::opencl
