#include "request/quantization.hpp"

#include "core/error.hpp"

namespace epifuse::request {
namespace {

/// The axes of `tensor`, walking its dense values: of size 1 where they do not vary.
std::vector<Axis> axes_of_values(const std::string& what, const QuantizationParameter& parameter,
                                 const Layout& tensor, const AxisRoles& roles, Dims& values) {
    check_mask(what, parameter.mask, tensor);
    const int ungrouped = tensor.rank() - static_cast<int>(parameter.groups.size());
    if (ungrouped < 0)
        refuse_invalid("{} have groups {}, which are more axes than {} has", what,
                       to_string(parameter.groups), to_string(tensor.dims()));
    std::vector<Axis> axes(tensor.axes.size());
    values.assign(axes.size(), 1);
    Dim count = 1;
    for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
        if (!contains(parameter.mask, axis)) continue;
        const Dim size = tensor.axes[axis].size;
        const Dim group = axis < ungrouped ? 1 : parameter.groups[axis - ungrouped];
        if (roles.in_dst[axis] == AxisRoles::summed && size % group != 0)
            refuse_invalid("{}: the group size {} does not divide K = {}, which is axis {} of {}", what,
                           group, size, axis, to_string(tensor.dims()));
        if (size > group) axes[axis] = Axis{size, count, {{group, 0}}}.simplified();
        values[axis] = ceil_div(size, group);
        count *= values[axis];
    }
    return axes;
}

/// A convolution's groups and their channels as one axis of `size` channels.
Axis as_channels(const std::string& what, const Axis& groups, const Axis& channels, Dim size,
                 Dim channels_in_a_group) {
    if (groups.size == 1 && channels.size == 1) return {};
    if (!groups.blocks.empty() || !channels.blocks.empty())
        refuse_unimplemented("{} of a grouped convolution cannot come in groups of output channels", what);
    return Axis{size, groups.stride, {{channels_in_a_group, channels.stride}}}.simplified();
}

/// The kernel takes one s32 for each channel out of the finished sum.
bool is_plain_along_k(const Factor& factor) {
    return factor.operand.layout.type == DataType::s32 && factor.k.blocks.empty() &&
           varying_axes(factor.operand.layout.dims()) == 0;
}

}  // namespace

void check_mask(const std::string& what, AxisSet mask, const Layout& tensor) {
    if (mask > all_axes(tensor.rank()))
        refuse_invalid("{}: mask {} names an axis that {} lacks, expected at most {}", what, mask,
                       to_string(tensor.dims()), all_axes(tensor.rank()));
}

PlacedParameter place_parameter(Operand operand, const QuantizationParameter& parameter, const Layout& tensor,
                                const AxisRoles& roles, const Layout& dst) {
    Dims values;
    const std::vector<Axis> axes = axes_of_values(operand.name, parameter, tensor, roles, values);
    operand.layout = {parameter.type, std::vector<Axis>(dst.axes.size())};
    Axis k;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
        const int in_dst = roles.in_dst[axis];
        if (axis == roles.channels)
            k = axes[axis];
        else if (in_dst == AxisRoles::experts)
            (*roles.expert_axes)[operand.argument] = axes[axis];
        else if (in_dst == AxisRoles::summed && axes[axis].size > 1)
            refuse_unimplemented("{} vary along axis {}, which is spatial and summed over", operand.name,
                                 axis);
        else if (in_dst != AxisRoles::summed && axis > 0 && in_dst == roles.in_dst[axis - 1])
            operand.layout.axes[in_dst] = as_channels(operand.name, axes[axis - 1], axes[axis],
                                                      dst.axes[in_dst].size, tensor.axes[axis].size);
        else if (in_dst != AxisRoles::summed)
            operand.layout.axes[in_dst] = axes[axis];
    }
    return {{std::move(operand), k}, values};
}

int checked_scale_block(const QuantizationParameter& scales, bool has_zero_points, const Layout& dst) {
    const bool is_mx = scales.mode == quantization_mode::dynamic_mx;
    const char* const mode = is_mx ? "dynamic_mx" : "dynamic_fp";
    const int block = is_mx ? 32 : 16;
    const DataType type = is_mx ? DataType::e8m0 : DataType::f8_e4m3;
    if (dst.rank() < 2) refuse_invalid("{} scales need a dst with rows, not {}", mode, to_string(dst.dims()));
    if (scales.type != type || scales.groups != Dims{1, block} ||
        (~scales.mask & (varying_axes(dst.dims()) | axis_bit(dst.rank() - 1))) != 0)
        refuse_invalid(
            "{} dst scales are {} with mask {} and groups 1x{}, but these are {} with mask {} and groups {}",
            mode, name_of(type), all_axes(dst.rank()), block, name_of(scales.type), scales.mask,
            to_string(scales.groups));
    if (is_integer(dst.type) || bits_of(dst.type) > 8 || dst.type == DataType::e8m0)
        refuse_unimplemented("{} scales need a dst of fp8 or fp4, not {}", mode, name_of(dst.type));
    if (has_zero_points) refuse_invalid("{} scales leave no place for dst zero points", mode);
    return block;
}

void assign_factors(const Factors& src, const Factors& weights, bool corrects_sums, Contraction& problem,
                    Epilogue& epilogue) {
    const auto assign = [](bool is_inside, const std::optional<Factor>& factor, std::optional<Factor>& inside,
                           std::optional<Operand>& after) {
        inside = is_inside ? factor : std::nullopt;
        after = is_inside ? std::nullopt : operand_of(factor);
    };
    assign(varies_along_k(src.scale), src.scale, problem.src_factors.scale, epilogue.src_scale);
    assign(varies_along_k(weights.scale), weights.scale, problem.weights_factors.scale,
           epilogue.weights_scale);

    // Only integer sums are exact enough to have zero points taken out of them afterwards.
    problem.weights_factors.zero_point = weights.zero_point;
    const bool can_wait = corrects_sums && problem.has_integer_sums() &&
                          !varies_along_k(weights.zero_point) &&
                          (!varies_along_k(src.zero_point) || is_plain_along_k(src.zero_point.value()));
    assign(!can_wait, src.zero_point, problem.src_factors.zero_point, epilogue.src_zero_point);
    assign(!can_wait, weights.zero_point, problem.weights_factors.zero_point, epilogue.weights_zero_point);
    problem.has_zero_point_per_k = can_wait && varies_along_k(src.zero_point);
}

}  // namespace epifuse::request
