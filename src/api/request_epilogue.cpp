// The part of a request that follows the sum: post-ops or a program, and how dst is stored.
#include <algorithm>

#include <epifuse/arguments.hpp>

#include "api/request.hpp"
#include "api/tensor_slots.hpp"
#include "core/views.hpp"

namespace epifuse::detail {
namespace {

/// dst's order of axes, without its blocks and gaps, suits an operand that leaves its layout open.
Layout layout_like(const Layout& operand, const Layout& dst) {
    if (operand.rank() != dst.rank()) return row_major_layout(operand.dims(), operand.type);
    std::vector<int> order = natural_order(dst.rank());
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return dst.axes[a].stride > dst.axes[b].stride; });
    const bool is_whole = operand.dims() == dst.dims();
    return dense_layout(operand.dims(), operand.type, order,
                        is_whole ? blocks_of(dst) : std::vector<AxisBlock>());
}

}  // namespace

void Request::add_epilogue() {
    for_each_operand(plan_->attr.attributes, [&](const TensorSlot& operand) {
        check_known(operand.layout, operand.name);
        if (operand.layout.is_any) operand.layout = layout_like(operand.layout, epilogue_.dst);
    });
    add_post_ops();
    add_program();
    add_dst_quantization();
    add_rounding();
}

void Request::add_program() {
    const Program& program = plan_->attr.attributes.program;
    if (program.empty() && epilogue_.accumulators == 2)
        refuse_invalid("a gated_matmul needs a program to combine its sums, and the attributes have none");
    if (program.empty()) return;
    if (!epilogue_.post_ops.empty()) refuse_invalid("the attributes have both post-ops and a program");
    check_program(program, epilogue_.dst, epilogue_.accumulators);
    int number = 0;
    for (const Program::Tensor& tensor : program.tensors)
        plan_->arguments.push_back({Program::key_of(number++), tensor.describe(), desc_of(tensor.layout),
                                    tensor.is_output ? Role::output : Role::epilogue_input});
    epilogue_.program = program;
}

void Request::add_post_ops() {
    const Layout& dst = epilogue_.dst;
    int index = 0;
    for (const PostOp& op : plan_->attr.attributes.post_ops) {
        if (const auto* prelu = std::get_if<PreluOp>(&op)) check_mask(describe(op, index), prelu->mask, dst);
        for (const Operand& operand : operands_of(op, index, dst)) {
            if (operand.argument == EPIFUSE_ARG_DST) {
                if (bits_of(operand.layout.type) != bits_of(dst.type))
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
}

void Request::add_dst_quantization() {
    const Quantization& quantization = plan_->attr.attributes.dst;
    if (quantization.scales && quantization.scales->mode != quantization_mode::static_sazp) {
        if (plan_->kind != primitive::kind::matmul && plan_->kind != primitive::kind::gated_matmul &&
            plan_->kind != primitive::kind::epilogue)
            refuse_unimplemented("only a matmul or an epilogue computes dynamic dst scales");
        epilogue_.dst_scale_mode = quantization.scales->mode;
        epilogue_.scale_block =
            checked_scale_block(*quantization.scales, quantization.zero_points.has_value(), epilogue_.dst);
    }
    const Factors factors =
        add_quantization("dst", EPIFUSE_ARG_DST, epilogue_.dst, quantization, same_axes(epilogue_.dst));
    epilogue_.dst_scale = operand_of(factors.scale);
    epilogue_.dst_zero_point = operand_of(factors.zero_point);
}

void Request::add_rounding() {
    const DataType type = epilogue_.dst.type;
    epilogue_.overflow = plan_->attr.attributes.overflow;
    epilogue_.narrows_as_onednn = plan_->attr.attributes.narrows_as_onednn;
    // Every result is an f32 already.
    if (plan_->attr.attributes.rounding != rounding_mode::stochastic || type == DataType::f32) return;
    if (is_integer(type) || type == DataType::e8m0)
        refuse_unimplemented("stochastic rounding to {} is not implemented", name_of(type));
    const Operand seed{"the rounding seed", EPIFUSE_ARG_ATTR_ROUNDING_SEED,
                       row_major_layout({1}, DataType::s32)};
    plan_->arguments.push_back({seed.argument, seed.name, desc_of(seed.layout), Role::input});
    epilogue_.seed = seed;
}

}  // namespace epifuse::detail
