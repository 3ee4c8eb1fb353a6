// The statements of a program: declarations of tensors, and assignments.
#include <fmt/core.h>

#include "bench/parse/attributes.hpp"
#include "bench/parse/expression.hpp"
#include "bench/parse/fields.hpp"

namespace epifuse::bench {
namespace {

/// A tag that names fewer axes than the tensor has leaves out the leading ones.
void fit_rank_to_tag(TensorSpec& spec) {
    if (spec.tag == "any") return;
    const std::size_t rank = std::min(spec.tag.find_first_of("0123456789"), spec.tag.size());
    while (spec.dims.size() > rank) spec.dims.erase(spec.dims.begin());
}

class ProgramReader {
public:
    ProgramReader(Problem& problem, std::string_view text) : problem_(problem), scanner_(text) {}

    void read() {
        while (!scanner_.at_end()) {
            if (!scanner_.is_at(";")) read_statement();
            if (!scanner_.at_end() && !scanner_.take(";")) scanner_.refuse_for_lack_of("an operator or ';'");
        }
        const auto is_output = [](const NamedTensor& tensor) { return tensor.is_output; };
        if (program_.result < 0 && std::none_of(program_.tensors.begin(), program_.tensors.end(), is_output))
            scanner_.refuse_for_lack_of("'dst = ...' before the end");
        for (const auto& [name, declared] : declarations_) {
            const NamedTensor& tensor = program_.tensors[declared.index];
            if (tensor.is_output && tensor.written < 0)
                scanner_.refuse(declared.place, fmt::format("the output '{}' is never written", name));
        }
    }

private:
    struct Declaration {
        std::size_t index;
        std::size_t place;
        bool has_mask = false;
        std::optional<int> input_node = {};  ///< Of an input or a scalar.
    };

    /// What stands in parentheses after a table's name.
    struct Lookup {
        int indices;
        int axis;
        int size;
    };

    void read_statement() {
        const std::size_t place = scanner_.place();
        const std::string name = scanner_.take_name();
        if (name.empty()) scanner_.refuse_for_lack_of("a name");
        if (scanner_.take("=")) return read_assignment(name, place);

        const std::size_t second_place = scanner_.place();
        const std::string second = name == "dst" ? "" : scanner_.take_name();
        if (second.empty()) scanner_.refuse_for_lack_of("'='");
        const std::string_view keyword = scanner_.blaming(place, [&] {
            return parse_word(name, "declaration", {"input", "scalar", "gather", "output"});
        });
        read_declaration(keyword, second, second_place);
    }

    Lookup read_lookup() {
        const auto expect = [&](std::string_view symbol) {
            if (!scanner_.take(symbol))
                scanner_.refuse_for_lack_of(
                    fmt::format("'{}': write gather NAME(INDICES, AXIS, SIZE):TYPE", symbol));
        };
        expect("(");
        const std::size_t place = scanner_.place();
        const auto indices = declarations_.find(scanner_.take_name());
        if (indices == declarations_.end() || !indices->second.input_node ||
            problem_.tensors.at(key::named(indices->second.index)).type != DataType::s32) {
            scanner_.refuse(place, "expected the name of an s32 input or scalar");
        }
        expect(",");
        const int axis =
            expressions_.read_whole_number("the axis", -EPIFUSE_MAX_NDIMS, EPIFUSE_MAX_NDIMS - 1);
        expect(",");
        const int size = expressions_.read_whole_number("the size", 0, largest_whole_number);
        expect(")");
        return {*indices->second.input_node, axis, size};
    }

    /// Makes a table of the tensor that was declared last, and returns the node that reads it.
    int add_gather(const Lookup& lookup) {
        const std::size_t index = program_.tensors.size() - 1;
        program_.tensors[index].gathered_axis = lookup.axis;
        TensorSpec& spec = problem_.tensors.at(key::named(index));
        // The library refuses an axis that the table lacks.
        if (const std::size_t axis = place_of_axis(lookup.axis, spec.dims); axis < spec.dims.size()) {
            spec.dims[axis] = lookup.size;
            *spec.mask &= ~(1 << (axis + problem_.dst().dims.size() - spec.dims.size()));
        }
        return expressions_.add({.kind = Node::Kind::gather,
                                 .which = static_cast<int>(index),
                                 .operands = {lookup.indices},
                                 .follows_data = true});
    }

    void read_declaration(std::string_view keyword, const std::string& name, std::size_t place) {
        if (name == "dst" || ExpressionReader::is_built_in(name) || expressions_.defines(name) ||
            declarations_.contains(name)) {
            scanner_.refuse(place, fmt::format("the name '{}' is taken", name));
        }
        const std::size_t index = program_.tensors.size();
        const bool is_scalar = keyword == "scalar";
        const Lookup lookup = keyword == "gather" ? read_lookup() : Lookup{};
        if (!scanner_.take(":")) scanner_.refuse_for_lack_of("':' and a data type");
        const std::size_t fields_place = scanner_.place();
        const std::string text = scanner_.take_until(";=");
        TensorSpec& spec = problem_.tensors[key::named(index)];
        scanner_.blaming(fields_place, [&] {
            const Words fields = split_fields(text, ':', is_scalar ? 1 : 4,
                                              is_scalar ? "TYPE [= VALUE]" : "TYPE[:MASK[:TAG[:STRIDES]]]");
            const DataType type = parse_data_type(fields[0]);
            spec = is_scalar ? TensorSpec{{1}, type, "a", {}, true}
                             : parse_operand(problem_, type, {fields.begin() + 1, fields.end()}, 0);
            declarations_[name] = {index, place, fields.size() > 1};
        });
        fit_rank_to_tag(spec);

        NamedTensor& tensor = program_.tensors.emplace_back(NamedTensor{name, keyword == "output"});
        if (is_scalar && scanner_.take("=")) tensor.value = info(spec.type).round(expressions_.read_number());
        if (!scanner_.at_end() && !scanner_.is_at(";")) scanner_.refuse_for_lack_of("';'");
        if (tensor.is_output) return;
        if (keyword == "gather") return expressions_.define(name, add_gather(lookup));
        const Node input{
            .kind = Node::Kind::input, .which = static_cast<int>(index), .follows_data = !is_scalar};
        const int node = expressions_.add(input);
        declarations_.at(name).input_node = node;
        expressions_.define(name, node);
    }

    void read_assignment(const std::string& name, std::size_t place) {
        const auto declared = declarations_.find(name);
        NamedTensor* tensor =
            declared == declarations_.end() ? nullptr : &program_.tensors[declared->second.index];
        if (ExpressionReader::is_built_in(name) || (tensor != nullptr && !tensor->is_output))
            scanner_.refuse(place, fmt::format("'{}' can only be read", name));
        if (name == "dst" ? program_.result >= 0 : tensor != nullptr && tensor->written >= 0)
            scanner_.refuse(place, fmt::format("'{}' is written twice", name));
        if (tensor != nullptr && read_reduction(*tensor)) return;

        const int value = expressions_.read();
        expressions_.define(name, value);
        if (name == "dst") program_.result = value;
        if (tensor == nullptr) return;
        tensor->written = value;
        if (!declared->second.has_mask) {
            TensorSpec& spec = problem_.tensors.at(key::named(declared->second.index));
            spec = parse_operand(problem_, spec.type, {}, ~0);
        }
    }

    /// Takes nothing unless a reduction comes next.
    bool read_reduction(NamedTensor& output) {
        Scanner ahead = scanner_;
        const std::string function = ahead.take_name();
        if (!function.starts_with("reduce") || !ahead.take("(")) return false;
        output.reduced = scanner_.blaming(scanner_.place(), [&] {
            return parse_choice<reduction>(function, "reduction",
                                           {{"reduce_sum", reduction::sum},
                                            {"reduce_max", reduction::max},
                                            {"reduce_min", reduction::min},
                                            {"reduce_absmax", reduction::absmax}});
        });
        scanner_ = ahead;
        output.written = expressions_.read();
        scanner_.expect(")");
        if (!scanner_.at_end() && !scanner_.is_at(";"))
            scanner_.refuse_for_lack_of("';': nothing can be computed from a reduction");
        return true;
    }

    Problem& problem_;
    Program& program_ = problem_.program;
    Scanner scanner_;
    ExpressionReader expressions_{scanner_, program_.nodes};
    std::map<std::string, Declaration> declarations_;
};

}  // namespace

void add_program(Problem& problem, std::string_view text) {
    if (!text.empty()) ProgramReader(problem, text).read();
}

}  // namespace epifuse::bench
