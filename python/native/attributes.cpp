// Attributes, and programs from lists of steps.
#include <functional>
#include <map>

#include "module.hpp"

namespace epifuse::python {
namespace {

/// An operation's name, the earlier steps that it takes, and its numbers.
using Step = std::tuple<std::string, std::vector<int>, std::vector<double>>;
/// A descriptor, the step that it takes, and whether that is a row value.
using Output = std::tuple<memory::desc, int, bool>;

struct Operands {
    std::vector<expression> x;
    std::vector<double> numbers;

    float number(std::size_t index) const {
        return index < numbers.size() ? static_cast<float>(numbers[index]) : 0;
    }
};
using Operation = std::function<expression(const Operands&)>;

std::map<std::string, Operation> list_operations() {
    using enum algorithm;
    std::map<std::string, Operation> all{
        {"where", [](const Operands& o) { return select(o.x.at(0), o.x.at(1), o.x.at(2)); }},
        {"row_sum", [](const Operands& o) { return row_sum(o.x.at(0)); }},
        {"row_mean", [](const Operands& o) { return row_mean(o.x.at(0)); }},
        {"row_max", [](const Operands& o) { return row_max(o.x.at(0)); }},
        {"row_min", [](const Operands& o) { return row_min(o.x.at(0)); }},
        {"softmax", [](const Operands& o) { return softmax(o.x.at(0)); }},
        {"log_softmax", [](const Operands& o) { return log_softmax(o.x.at(0)); }},
        {"layer_norm", [](const Operands& o) { return layer_norm(o.x.at(0), o.number(0)); }},
        {"rms_norm", [](const Operands& o) { return rms_norm(o.x.at(0), o.number(0)); }},
        {"rotate_half", [](const Operands& o) {
             return rotate_half(o.x.at(0), static_cast<memory::dim>(o.numbers.at(0)));
         }}};
    for (const auto& entry : {std::pair("abs", eltwise_abs),
                              {"clip", eltwise_clip},
                              {"cos", eltwise_cos},
                              {"elu", eltwise_elu},
                              {"erf", eltwise_erf},
                              {"exp", eltwise_exp},
                              {"gelu", eltwise_gelu_erf},
                              {"gelu_tanh", eltwise_gelu_tanh},
                              {"hardsigmoid", eltwise_hardsigmoid},
                              {"hardswish", eltwise_hardswish},
                              {"log", eltwise_log},
                              {"mish", eltwise_mish},
                              {"pow", eltwise_pow},
                              {"relu", eltwise_relu},
                              {"round", eltwise_round},
                              {"sigmoid", eltwise_logistic},
                              {"silu", eltwise_swish},
                              {"sin", eltwise_sin},
                              {"softplus", eltwise_soft_relu},
                              {"sqrt", eltwise_sqrt},
                              {"tanh", eltwise_tanh}})
        all[entry.first] = [function = entry.second](const Operands& o) {
            return eltwise(function, o.x.at(0), o.number(0), o.number(1));
        };
    for (const auto& entry : {std::pair("add", binary_add),
                              {"sub", binary_sub},
                              {"mul", binary_mul},
                              {"div", binary_div},
                              {"maximum", binary_max},
                              {"minimum", binary_min},
                              {"lt", binary_lt},
                              {"le", binary_le},
                              {"gt", binary_gt},
                              {"ge", binary_ge},
                              {"eq", binary_eq},
                              {"ne", binary_ne}})
        all[entry.first] = [function = entry.second](const Operands& o) {
            return binary(function, o.x.at(0), o.x.at(1));
        };
    return all;
}

/// Gives the keys of the inputs, and then those of the outputs.
std::vector<int> set_program(primitive_attr& attr, const std::vector<Step>& steps,
                             const std::vector<memory::desc>& inputs, std::optional<int> dst_step,
                             const std::vector<Output>& outputs) {
    static const std::map<std::string, Operation> operations = list_operations();
    program built;
    std::vector<int> keys;
    std::vector<expression> values;
    for (const auto& [name, taken, numbers] : steps) {
        Operands operands{{}, numbers};
        for (const int step : taken) operands.x.push_back(values.at(step));
        if (name == "input") {
            const std::string input = "array " + std::to_string(keys.size() + 1);
            values.push_back(built.input(input, inputs.at(keys.size())));
            keys.push_back(built.key(input));
            continue;
        }
        values.push_back(name == "constant"      ? built.constant(operands.number(0))
                         : name == "accumulator" ? built.accumulator(static_cast<int>(numbers.at(0)))
                         : name == "index"       ? built.index(static_cast<int>(numbers.at(0)))
                                                 : operations.at(name)(operands));
    }
    if (dst_step) built.store("dst", values.at(*dst_step));
    for (const auto& [desc, step, is_row_value] : outputs) {
        const std::string name = "result " + std::to_string(keys.size() + 1);
        built.output(name, desc);
        is_row_value ? built.reduce(name, reduction::max, values.at(step))
                     : built.store(name, values.at(step));
        keys.push_back(built.key(name));
    }
    attr.set_program(built);
    return keys;
}

}  // namespace

void define_attributes(nb::module_& module) {
    using Type = memory::data_type;
    nb::class_<primitive_attr>(module, "Attributes")
        .def(nb::init<>())
        .def("set_program", set_program, nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
        .def("set_scales", [](primitive_attr& attr, int key, int mask, const memory::dims& groups,
                              Type type) { attr.set_scales(key, mask, groups, type); })
        .def("set_zero_points", [](primitive_attr& attr, int key, int mask, const memory::dims& groups,
                                   Type type) { attr.set_zero_points(key, mask, groups, type); })
        .def("allow_integer_weights",
             [](primitive_attr& attr) { attr.set_fpmath_mode(fpmath_mode::strict, true); })
        .def("quantize_src", &primitive_attr::set_dynamic_src_quantization)
        .def("order_src", [](primitive_attr& attr) { attr.set_src_channel_order(); });
}

}  // namespace epifuse::python
