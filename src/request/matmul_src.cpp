#include "request/matmul_src.hpp"

namespace epifuse::request {
namespace {

std::shared_ptr<const SrcOrder> add_order(Request& request, const Layout& given, const Dims& sizes,
                                          Dim groups) {
    const Quantization& own = request.attributes.src;
    for (const auto& parameter : {own.scales, own.zero_points})
        if (parameter && contains(parameter->mask, given.rank() - 1))
            refuse_unimplemented(
                "src has a channel order, so its scales and zero points cannot vary along K");
    if (is_nibble(given.type))
        refuse_unimplemented("src of {} cannot have a channel order", name_of(given.type));
    const Dims orders{std::max<Dim>(groups, 1), sizes.back()};
    request.arguments.push_back({EPIFUSE_ARG_SRC_ORDER, "src's channel order",
                                 row_major_layout(orders, DataType::s32), Role::input, true});
    if (product(sizes) == 0) return nullptr;
    return std::make_shared<const SrcOrder>(
        SrcOrder{given, sizes, groups, request.attributes.gathers_src_rows});
}

GatheredRows rows_of(int key, const std::string& name, const Layout& matrix) {
    const Axis& columns = matrix.axes[1];
    const Dim stride = matrix.axes[0].size > 1 ? matrix.axes[0].stride : 0;
    const int bits = bits_of(matrix.type);
    if (!blocks_of(matrix).empty() || (columns.size > 1 && columns.stride != 1) ||
        (stride | columns.size) * bits % 8 != 0)
        refuse_unimplemented(
            "the rows of {} are gathered, so each must be contiguous and whole bytes, but it is {}", name,
            to_string(matrix));
    return {key, bytes_of(matrix.type, stride), bytes_of(matrix.type, columns.size), matrix.axes[0].size};
}

/// The user's scales and zero points have a row for each of src's, not of dst's.
void gather_factors(Request& request, Dim tokens, Experts& experts) {
    const Quantization& own = request.attributes.src;
    for (const auto& [parameter, kind] :
         {std::pair(own.scales, EPIFUSE_ARG_ATTR_SCALES), {own.zero_points, EPIFUSE_ARG_ATTR_ZERO_POINTS}}) {
        if (!parameter || !contains(parameter->mask, 0)) continue;
        Argument& argument = request.argument(kind | EPIFUSE_ARG_SRC);
        if (parameter->groups.size() == 2 && parameter->groups[0] > 1)
            refuse_unimplemented("src's rows are gathered, so they cannot share {}", argument.name);
        argument.layout = row_major_layout({tokens, argument.layout.axes[1].size}, argument.layout.type);
        experts.gathered.push_back(rows_of(argument.key, argument.name, argument.layout));
    }
}

}  // namespace

Layout set_matmul_src(Request& request, const Layout& given, Dim rows, Experts* experts,
                      Contraction& problem) {
    const Attributes& attributes = request.attributes;
    if (attributes.gathers_src_rows && !experts)
        refuse_unimplemented("src's rows can be gathered only for a dst of grouped memory");
    Dims sizes = given.dims();
    sizes.end()[-2] = rows;
    const Layout ordered = attributes.orders_src ? row_major_layout(sizes, given.type) : given;
    std::optional<QuantizedSrc> quantized = quantize_src(ordered, problem.weights_type, attributes);
    const Layout stored = quantized ? quantized->layout : ordered;
    Layout read = attributes.gathers_src_rows ? row_major_layout(sizes, stored.type) : stored;

    const AxisRoles roles = AxisRoles::of_factor(given.rank(), given.rank() - 1, request.epilogue.dst.rank());
    if (quantized) quantized->layout = read;
    quantized ? request.set_quantized_src(given, *quantized, roles) : request.set_src(read, roles);
    request.argument(EPIFUSE_ARG_SRC).layout = given;
    problem.src_type = read.type;
    problem.src_channels = read.axes.back();
    if (quantized) {
        problem.src_quantizer = quantized->quantizer;
        problem.src_unblocker = quantized->unblocker;
    }
    if (attributes.orders_src)
        problem.src_order = add_order(request, given, sizes, experts ? experts->count : 0);
    if (!attributes.gathers_src_rows) return read;

    request.arguments.push_back({EPIFUSE_ARG_SRC_ROWS, "src's row indices",
                                 row_major_layout({rows}, DataType::s32), Role::input, true});
    gather_factors(request, given.axes[0].size, *experts);
    if (attributes.orders_src) return read;
    experts->gathered.push_back(rows_of(EPIFUSE_ARG_SRC, "src", stored));
    // A src without rows has no scales to pick, but the product still names them.
    if (quantized && !problem.src_quantizer)
        request.arguments.push_back({EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_SRC, "src scales",
                                     row_major_layout({0}, DataType::f32), Role::input});
    if (quantized) {
        const Dim bytes = sizes.back() / quantized->scales.groups.back() * bytes_of(DataType::f32);
        experts->gathered.push_back(
            {EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_SRC, bytes, bytes, given.axes[0].size});
    }
    return read;
}

}  // namespace epifuse::request
