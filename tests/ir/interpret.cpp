#include "interpret.hpp"

#include "ir/evaluate.hpp"
#include "ir/expand.hpp"

namespace epifuse::ir {
namespace {

std::uint32_t extend(std::uint32_t bits, DataType type) {
    return type == DataType::s8 ? ((bits & 0xff) ^ 0x80) - 0x80 : bits;
}

std::uint32_t cut(std::uint32_t bits, DataType type) { return bits & (~0U >> (32 - bits_of(type))); }

}  // namespace

Interpreter::Interpreter(const Graph& graph)
    : graph_(expand(graph, {.rich_ops = true})), values_(graph_.nodes.size()) {}

void Interpreter::run(std::uint32_t accumulator, std::span<std::uint32_t> elements, bool is_padding) {
    for (Id id = 0; id < graph_.size(); ++id) {
        const Node& node = graph_[id];
        std::array<std::uint32_t, 3> args{};
        for (std::size_t i = 0; i < args.size() && node.args[i] != no_id; ++i)
            args[i] = values_[node.args[i]];
        const auto type = [&] { return graph_.tensors[node.imm].type; };
        std::uint32_t& value = values_[id];
        switch (node.op) {
            case Op::constant: value = node.imm; break;
            case Op::accumulator: value = accumulator; break;
            case Op::load: value = extend(elements[node.imm], type()); break;
            case Op::load_index:
            case Op::load_bits: value = elements[node.imm]; break;
            case Op::load_pairs:
                value = (extend(elements[node.imm] & 0xff, type()) & 0xffff) |
                        extend(elements[node.imm] >> 8, type()) << 16;
                break;
            case Op::reduce:  // Of one element.
            case Op::store: value = cut(args[0], type()); break;
            case Op::block_max:  // Of a block of one.
            case Op::add_axes:
            case Op::stretch: value = args[0]; break;
            case Op::zero_padding: value = is_padding ? 0 : args[0]; break;
            default: value = evaluate(graph_, node, args);
        }
    }
    for (Id id = 0; id < graph_.size(); ++id)
        if (is_write(graph_[id].op)) elements[graph_[id].imm] = values_[id];
}

}  // namespace epifuse::ir
