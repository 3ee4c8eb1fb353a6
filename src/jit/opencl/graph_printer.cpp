#include "jit/opencl/graph_printer.hpp"

#include <bit>
#include <cmath>

#include "core/error.hpp"

namespace epifuse::opencl {
namespace {

std::string float_literal(float value) {
    if (!std::isfinite(value)) return fmt::format("as_float({:#x}u)", std::bit_cast<std::uint32_t>(value));
    return fmt::format(fmt::runtime(std::signbit(value) ? "({:a}f)" : "{:a}f"), static_cast<double>(value));
}

std::string literal_of(const ir::Node& node) {
    return node.type == ir::Type::f32 ? float_literal(std::bit_cast<float>(node.imm))
                                      : fmt::format("{:#x}u", node.imm);
}

/// A tree of selections by the bits of {0}: the index differs from lane to lane, and a load would be a
/// gather.
std::string lookup_pattern(std::span<const float> table) {
    if (table.size() == 1) return fmt::format("(float{{w}})({})", float_literal(table.front()));
    const std::size_t half = table.size() / 2;
    return fmt::format("(({{0}} & {}u) == 0u ? {} : {})", half, lookup_pattern(table.first(half)),
                       lookup_pattern(table.last(half)));
}

/// {0} to {2} are the arguments, {w} is the width of their vectors, and {imm} is the node's.
std::string pattern_of(const ir::Graph& graph, const ir::Node& node) {
    using ir::Op;
    const bool is_float = node.type == ir::Type::f32;
    const auto bitwise = [&](const std::string& symbol) {
        return is_float ? "as_float{w}(as_uint{w}({0}) " + symbol + " as_uint{w}({1}))"
                        : "{0} " + symbol + " {1}";
    };
    switch (node.op) {
        case Op::bitcast: return is_float ? "as_float{w}({0})" : "as_uint{w}({0})";
        case Op::add:
        case Op::int_add: return "{0} + {1}";
        case Op::sub:
        case Op::int_sub: return "{0} - {1}";
        case Op::mul:
        case Op::int_mul: return "{0} * {1}";
        case Op::div: return "{0} / {1}";
        case Op::fma: return "fma({0}, {1}, {2})";
        case Op::fms: return "fma({0}, {1}, -{2})";
        case Op::fnma: return "fma(-{0}, {1}, {2})";
        // Not fmin and fmax, which swallow NaN.
        case Op::min: return "{0} < {1} ? {0} : {1}";
        case Op::max: return "{0} > {1} ? {0} : {1}";
        case Op::sqrt: return "sqrt({0})";
        case Op::round: return std::array{"rint({0})", "floor({0})", "ceil({0})"}.at(node.imm);
        case Op::compare:
            return std::array{"{0} == {1}", "{0} != {1}", "{0} < {1}", "{0} <= {1}", "!({0} < {1})"}.at(
                node.imm);
        case Op::int_equal: return "{0} == {1}";
        case Op::int_greater: return "as_int{w}({0}) > as_int{w}({1})";
        case Op::select: return "{0} ? {1} : {2}";
        case Op::int_min: return "as_uint{w}(min(as_int{w}({0}), as_int{w}({1})))";
        case Op::int_max: return "as_uint{w}(max(as_int{w}({0}), as_int{w}({1})))";
        case Op::bit_and: return bitwise("&");
        case Op::bit_or: return bitwise("|");
        case Op::bit_xor: return bitwise("^");
        case Op::shift_left: return "{0} << {imm}";
        case Op::shift_right: return "{0} >> {imm}";
        case Op::shift_right_signed: return "as_uint{w}(as_int{w}({0}) >> {imm})";
        case Op::to_float: return "convert_float{w}(as_int{w}({0}))";
        // Out of range, a device's own conversion may give anything.
        case Op::to_int:
            return "as_uint{w}(convert_int{w}(fabs({0}) < 0x1p31f ? rint({0}) : (float{w})(-0x1p31f)))";
        case Op::lookup: return lookup_pattern(graph.tables[node.imm]);
        default: ensure(false, "OpenCL C has no statement for an op");
    }
    return {};
}

}  // namespace

std::string_view type_name(ir::Type type) {
    return type == ir::Type::f32 ? "float" : type == ir::Type::i32 ? "uint" : "int";
}

void GraphPrinter::print(ir::Id id, const Lanes& lanes) {
    const ir::Node& node = graph_[id];
    if (node.op == ir::Op::constant)
        values_[id] = {literal_of(node)};
    else if (ir::is_broadcast(node.op))
        values_[id] = values_[node.args[0]];
    else if (node.op == ir::Op::zero_padding)
        values_[id] = cleared_outside(kernel_, lanes, type_name(node.type), values_[node.args[0]]);
    else
        values_[id] = ir::is_load(node.op) ? print_load(node, lanes) : print_arithmetic(node);
}

Vector GraphPrinter::print_arithmetic(const ir::Node& node) {
    int width = 1;
    for (const ir::Id arg : node.arguments()) width = std::max(width, values_[arg].width);
    std::array<std::string, 3> args;
    for (std::size_t i = 0; i < node.arguments().size(); ++i) {
        // A scalar condition is 1 where a vector's is -1, and ?: takes either as it is.
        const ir::Type type = graph_[node.args[i]].type;
        const Vector& arg = values_[node.args[i]];
        args[i] = type == ir::Type::mask ? arg.text : arg.widened(type_name(type), width);
    }
    const std::string value = fmt::format(fmt::runtime(pattern_of(graph_, node)), args[0], args[1], args[2],
                                          fmt::arg("w", vector_of("", width)), fmt::arg("imm", node.imm));
    return {kernel_.constant(vector_of(type_name(node.type), width), value), width};
}

Vector GraphPrinter::print_load(const ir::Node& node, const Lanes& lanes) {
    const View& view = views_[node.imm];
    if (node.op == ir::Op::load_index) return load_offsets(kernel_, view, lanes);
    const Vector bits = view.entries
                            ? load_picked(kernel_, view, lanes, load(kernel_, views_[node.imm + 1], lanes))
                            : load(kernel_, view, lanes);
    const DataType type = node.op == ir::Op::load ? view.type : DataType::undef;
    const char* const pattern = type == DataType::f32   ? "as_float{1}({0})"
                                : type == DataType::f16 ? "vload_half{1}(0, (const half*)&{0})"
                                : type == DataType::s8  ? "as_uint{1}(convert_int{1}(as_char{1}({0})))"
                                                        : "convert_uint{1}({0})";
    return {kernel_.constant(vector_of(type_name(node.type), bits.width),
                             fmt::format(fmt::runtime(pattern), bits.text, vector_of("", bits.width))),
            bits.width};
}

Vector GraphPrinter::print_bits(const ir::Node& store) {
    const DataType stored = graph_.tensors[store.imm].type;
    const Vector& value = values_[store.args[0]];
    const std::string type = vector_of(unsigned_type(stored), value.width);
    const bool is_float = graph_[store.args[0]].type == ir::Type::f32;
    Vector bits{{}, value.width};
    if (is_float && stored == DataType::f16) {
        bits.text = kernel_.variable(type, "0");
        kernel_.line("vstore_half{}_rte({}, 0, (half*)&{});", vector_of("", value.width), value.text,
                     bits.text);
    } else {
        bits.text =
            kernel_.constant(type, fmt::format("{}_{}({})", is_float ? "as" : "convert", type, value.text));
    }
    return bits;
}

void GraphPrinter::print_store(const ir::Node& node, const Lanes& lanes) {
    store(kernel_, views_[node.imm], lanes, print_bits(node));
}

}  // namespace epifuse::opencl
