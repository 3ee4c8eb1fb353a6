#include "request/quantized_src.hpp"

#include <epifuse/arguments.hpp>

#include "core/error.hpp"
#include "core/views.hpp"

namespace epifuse::request {
namespace {

Program quantizing_program(const Dims& groups) {
    using Kind = Program::Step::Kind;
    Program program;
    const auto add = [&](const Program::Step& step) {
        program.steps.push_back(step);
        return static_cast<int>(program.steps.size()) - 1;
    };
    const auto binary = [&](algorithm function, int x, int y) {
        return add({.kind = Kind::binary, .args = {x, y, -1}, .function = function});
    };
    const int x = add({.kind = Kind::accumulator});
    const int magnitude =
        add({.kind = Kind::row, .args = {x, -1, -1}, .number = static_cast<int>(reduction::absmax)});
    // Both quotients below stay finite and above zero.
    const int largest =
        binary(algorithm::binary_max, magnitude, add({.kind = Kind::constant, .alpha = 0x1p-120f}));
    const int limit = add({.kind = Kind::constant, .alpha = 127});
    program.tensors.push_back(
        {.name = "src scales",
         .layout =
             row_major_layout(masked(groups, all_axes(static_cast<int>(groups.size()) - 1)), DataType::f32),
         .is_output = true,
         .step = binary(algorithm::binary_div, largest, limit),
         .reduced_by = reduction::max,
         .key = EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_SRC});
    program.dst_step = binary(algorithm::binary_mul, x, binary(algorithm::binary_div, limit, largest));
    return program;
}

}  // namespace

std::optional<QuantizedSrc> quantize_src(const Layout& src, DataType weights, const Attributes& attributes) {
    if (!attributes.dynamic_src_group) return std::nullopt;
    if (is_integer(src.type) || (!is_integer(weights) && weights != DataType::f4_e2m1))
        refuse_invalid(
            "dynamic src quantization is for a floating-point src and integer or f4_e2m1 weights, not {} and "
            "{}",
            name_of(src.type), name_of(weights));
    if (attributes.src.scales || attributes.src.zero_points)
        refuse_invalid(
            "dynamic src quantization finds src's scales itself, but src has scales or zero points");
    const Dim k = src.axes.back().size;
    const Dim group =
        *attributes.dynamic_src_group == 0 ? std::max<Dim>(k, 1) : *attributes.dynamic_src_group;
    if (k % group != 0)
        refuse_invalid("dynamic src quantization: the group size {} does not divide K = {}", group, k);

    QuantizedSrc quantized{row_major_layout(src.dims(), DataType::s8),
                           {all_axes(src.rank()), {1, group}, DataType::f32},
                           nullptr};
    if (!src.has_elements()) return quantized;
    Dims groups = src.dims();
    if (group < k) {
        groups.back() /= group;
        groups.push_back(group);
    }
    Layout read = src;
    if (group < k && !blocks_of(src).empty()) {
        read = row_major_layout(src.dims(), src.type);
        quantized.unblocker = std::make_shared<const Epilogue>(
            Epilogue{.dst = read, .source = Operand{"src", EPIFUSE_ARG_SRC, src}});
    }
    Epilogue quantizer{.dst = row_major_layout(groups, DataType::s8),
                       .source = Operand{"src", EPIFUSE_ARG_SRC, reshaped(read, groups)}};
    quantizer.program = quantizing_program(groups);
    quantizer.row_axis = quantizer.dst.rank() - 1;
    quantized.quantizer = std::make_shared<const Epilogue>(std::move(quantizer));
    return quantized;
}

}  // namespace epifuse::request
