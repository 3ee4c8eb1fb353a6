#include "api/request.hpp"

#include <algorithm>
#include <numeric>

#include <epifuse/arguments.hpp>

#include "core/overlap.hpp"
#include "core/views.hpp"
#include "cpu/contraction/plan.hpp"
#include "cpu/reorder.hpp"

namespace epifuse::detail {
namespace {

using Role = Argument::Role;

void check_mask(const std::string& what, AxisSet mask, const Layout& tensor) {
    if (mask > all_axes(tensor.rank()))
        refuse_invalid("{}: mask {} names an axis that {} lacks, expected at most {}", what, mask,
                       to_string(tensor.dims()), all_axes(tensor.rank()));
}

AxisRoles same_axes(const Layout& tensor) {
    AxisRoles roles{std::vector<int>(tensor.axes.size())};
    std::iota(roles.in_dst.begin(), roles.in_dst.end(), 0);
    return roles;
}

/// dst's order of axes, without its blocks and gaps, suits an operand that leaves its layout open.
Layout layout_like(const Layout& operand, const Layout& dst) {
    if (operand.rank() != dst.rank()) return row_major_layout(operand.dims(), operand.type);
    std::vector<int> order = same_axes(dst).in_dst;
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return dst.axes[a].stride > dst.axes[b].stride; });
    const bool is_whole = operand.dims() == dst.dims();
    return dense_layout(operand.dims(), operand.type, order,
                        is_whole ? blocks_of(dst) : std::vector<AxisBlock>());
}

/// Dense values over the masked axes of a tensor, seen along dst's axes.
Layout along_dst(const std::string& what, const Layout& values, const AxisRoles& roles, const Layout& dst) {
    Layout placed{values.type, std::vector<Axis>(dst.axes.size())};
    for (int axis = 0; axis < values.rank(); ++axis) {
        if (values.axes[axis].size == 1) continue;
        if (roles.in_dst[axis] == AxisRoles::summed)
            refuse_unimplemented("{} vary along axis {}, which is summed over", what, axis);
        Axis& target = placed.axes[roles.in_dst[axis]];
        target = {target.size * values.axes[axis].size, values.axes[axis].stride};
    }
    // One of a pair of axes alone: groups without their channels, or channels without their groups.
    for (int axis = 0; axis + 1 < values.rank(); ++axis) {
        const int shared = roles.in_dst[axis];
        if (shared == AxisRoles::summed || shared != roles.in_dst[axis + 1]) continue;
        Axis& target = placed.axes[shared];
        const Dim whole = dst.axes[shared].size;
        if (target.size == 1 || target.size == whole) continue;
        target = values.axes[axis].size > 1 ? Axis{whole, target.stride, {{whole / target.size, 0}}}
                                            : Axis{whole, 0, {{target.size, target.stride}}};
    }
    return placed;
}

}  // namespace

Layout resolved(const memory::desc& desc, std::string_view name, Layout (*fallback)(const Dims&, DataType)) {
    const Layout& layout = layout_of(desc, name);
    return layout.is_any ? fallback(layout.dims(), layout.type) : layout;
}

void check_forward(prop_kind direction) {
    if (direction == prop_kind::undef)
        refuse_invalid("the prop_kind is undef, expected forward_inference or forward_training");
    if (direction != prop_kind::forward_inference && direction != prop_kind::forward_training)
        refuse_unimplemented("only forward passes are implemented");
}

void check_product_types(DataType src, DataType weights) {
    if (is_int8(src) ? !is_int8(weights) : src != weights || src == DataType::s32)
        refuse_unimplemented(
            "src of {} by weights of {} is not implemented: both must be f32, both bf16, or both 8-bit "
            "integers",
            name_of(src), name_of(weights));
}

Request::Request(primitive::kind kind, const engine& owner, const primitive_attr& attr, const Layout& dst)
    : target_(x64::active_target()), plan_(std::make_shared<plan_state>()), epilogue_{dst} {
    if (!owner) refuse_invalid("a primitive needs an engine, and this one is empty");
    if (!access::state(attr)) refuse_invalid("the primitive_attr was moved from");
    if (dst.packing && kind != primitive::kind::reorder)
        refuse_invalid("dst {} is packed, and only a reorder writes that", to_string(dst));
    if (!has_distinct_elements(dst))
        refuse_invalid("dst {} has strides under which elements share a place", to_string(dst));
    plan_->kind = kind;
    plan_->owner = owner;
    plan_->attr = *access::state(attr);
    plan_->name = fmt::format("jit:{}", target_.name());
    plan_->arguments.push_back({EPIFUSE_ARG_DST, "dst", desc_of(dst), Role::output});
}

Request::Quantized Request::add_quantization(const std::string& name, int key, const Layout& tensor,
                                             const Quantization& masks, const AxisRoles& roles) {
    const auto add = [&](const std::string& what, int kind, DataType type, AxisSet mask) {
        check_mask(what, mask, tensor);
        const Layout values = row_major_layout(masked(tensor.dims(), mask), type);
        plan_->arguments.push_back(
            {kind | key, what, desc_of(row_major_layout({product(values.dims())}, type)), Role::input, true});
        const bool is_per_k = kind == EPIFUSE_ARG_ATTR_ZERO_POINTS && roles.channels &&
                              varying_axes(values.dims()) == axis_bit(*roles.channels);
        has_zero_point_per_k_ |= is_per_k;
        return Operand{what, kind | key, is_per_k ? Layout() : along_dst(what, values, roles, epilogue_.dst)};
    };
    Quantized operands;
    if (masks.scales)
        operands.scale = add(name + " scales", EPIFUSE_ARG_ATTR_SCALES, DataType::f32, *masks.scales);
    if (masks.zero_points)
        operands.zero_point =
            add(name + " zero points", EPIFUSE_ARG_ATTR_ZERO_POINTS, DataType::s32, *masks.zero_points);
    return operands;
}

void Request::set_src(const Layout& src, const AxisRoles& roles) {
    const Quantization& masks = plan_->attr.attributes.src;
    if (masks.zero_points && !is_integer(src.type) && plan_->kind != primitive::kind::reorder)
        refuse_invalid("src of {} cannot have zero points: only integers do", name_of(src.type));
    plan_->arguments.push_back(
        {EPIFUSE_ARG_SRC, "src", desc_of(src),
         plan_->kind == primitive::kind::reorder ? Role::epilogue_input : Role::input});
    Quantized operands = add_quantization("src", EPIFUSE_ARG_SRC, src, masks, roles);
    epilogue_.src_scale = std::move(operands.scale);
    epilogue_.src_zero_point = std::move(operands.zero_point);
}

void Request::set_weights(const Layout& weights, const AxisRoles& roles) {
    const Quantization& masks = plan_->attr.attributes.weights;
    if (masks.zero_points && !is_integer(weights.type))
        refuse_invalid("weights of {} cannot have zero points: only integers do", name_of(weights.type));
    plan_->arguments.push_back({EPIFUSE_ARG_WEIGHTS, "weights", desc_of(weights), Role::input});
    Quantized operands = add_quantization("weights", EPIFUSE_ARG_WEIGHTS, weights, masks, roles);
    epilogue_.weights_scale = std::move(operands.scale);
    epilogue_.weights_zero_point = std::move(operands.zero_point);
}

void Request::set_source(const Layout& src) {
    const Quantization& weights = plan_->attr.attributes.weights;
    if (weights.scales || weights.zero_points)
        refuse_invalid("a reorder has no weights to give scales or zero points to");
    set_src(src, same_axes(src));
    epilogue_.source = {"src", EPIFUSE_ARG_SRC, src};
}

void Request::set_bias(const memory::desc& bias) {
    if (bias.is_zero()) return;
    const Layout layout = resolved(bias, "bias", row_major_layout);
    check_broadcast("bias", layout.dims(), epilogue_.dst.dims());
    plan_->arguments.push_back({EPIFUSE_ARG_BIAS, "bias", desc_of(layout), Role::epilogue_input});
    epilogue_.bias = {"bias", EPIFUSE_ARG_BIAS, layout};
}

void Request::set_channel_bias(const memory::desc& bias) {
    if (bias.is_zero()) return;
    Layout layout = resolved(bias, "bias", row_major_layout);
    const Dim channels = epilogue_.dst.axes[1].size;
    if (layout.rank() != 1 || (layout.axes[0].size != channels && layout.axes[0].size != 1))
        refuse_invalid("bias {} does not lie along the channels of dst {}: expected one axis of {} or 1",
                       to_string(layout.dims()), to_string(epilogue_.dst.dims()), channels);
    plan_->arguments.push_back({EPIFUSE_ARG_BIAS, "bias", desc_of(layout), Role::input});
    layout.axes.resize(epilogue_.dst.rank() - 1);
    epilogue_.bias = {"bias", EPIFUSE_ARG_BIAS, layout};
}

void Request::add_post_ops() {
    const Layout& dst = epilogue_.dst;
    int index = 0;
    for (PostOp& op : plan_->attr.attributes.post_ops) {
        if (auto* binary = std::get_if<BinaryOp>(&op)) {
            if (binary->operand.is_any) binary->operand = layout_like(binary->operand, dst);
            if (binary->condition && binary->condition->is_any)
                binary->condition = layout_like(*binary->condition, dst);
        }
        if (const auto* prelu = std::get_if<PreluOp>(&op)) check_mask(describe(op, index), prelu->mask, dst);
        for (const Operand& operand : operands_of(op, index, dst)) {
            if (operand.argument == EPIFUSE_ARG_DST) {
                if (bytes_of(operand.layout.type) != bytes_of(dst.type))
                    refuse_invalid("{}: dst of {} cannot be read as {}, whose size differs",
                                   describe(op, index), name_of(dst.type), name_of(operand.layout.type));
                continue;
            }
            check_broadcast(operand.name, operand.layout.dims(), dst.dims());
            plan_->arguments.push_back({operand.argument, operand.name, desc_of(operand.layout),
                                        Role::epilogue_input, std::holds_alternative<PreluOp>(op)});
        }
        ++index;
    }
    epilogue_.post_ops = plan_->attr.attributes.post_ops;
    Quantized operands =
        add_quantization("dst", EPIFUSE_ARG_DST, dst, plan_->attr.attributes.dst, same_axes(dst));
    epilogue_.dst_scale = std::move(operands.scale);
    epilogue_.dst_zero_point = std::move(operands.zero_point);
}

void Request::check_accumulation(DataType src) const {
    const accumulation_mode mode = plan_->attr.accumulation;
    if (mode == accumulation_mode::f16 ||
        mode == (is_integer(src) ? accumulation_mode::f32 : accumulation_mode::s32))
        refuse_unimplemented("the accumulation mode demands another type, but sums of {} are {}",
                             name_of(src), is_integer(src) ? "s32" : "f32");
}

std::shared_ptr<const plan_state> Request::finish(Contraction problem) {
    check_accumulation(problem.src_type);
    add_post_ops();
    problem.has_zero_point_per_k = has_zero_point_per_k_;
    if (problem.k.size == 0) problem.packed_sums_offset.reset();
    if (epilogue_.dst.has_elements())
        plan_->executable = std::make_unique<cpu::ContractionPlan>(target_, problem, epilogue_);
    return seal();
}

std::shared_ptr<const plan_state> Request::finish_reorder() {
    add_post_ops();
    if (epilogue_.dst.has_elements()) plan_->executable = cpu::plan_reorder(target_, epilogue_);
    return seal();
}

std::shared_ptr<const plan_state> Request::seal() {
    if (!plan_->executable) return plan_;
    const std::vector<Argument>& arguments = plan_->arguments;
    for (const int key : plan_->executable->arguments()) {
        const auto source = std::find_if(arguments.begin(), arguments.end(),
                                         [&](const Argument& argument) { return argument.key == key; });
        ensure(source != arguments.end(), "a kernel reads an argument that nobody checks");
        plan_->buffer_sources.push_back(source - arguments.begin());
    }
    return plan_;
}

}  // namespace epifuse::detail
