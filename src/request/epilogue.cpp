// The part of a request that follows the sum: post-ops or a program, and how dst is stored.
#include <algorithm>

#include <epifuse/arguments.hpp>

#include "core/post_ops.hpp"
#include "core/runtime_layout.hpp"
#include "core/views.hpp"
#include "request/experts.hpp"

namespace epifuse::request {
namespace {

void check_rows(const Epilogue& epilogue) {
    const Layout& dst = epilogue.dst;
    if (dst.packing || dst.rank() == 0)
        refuse_invalid("the program reads whole rows, but dst {} has none", to_string(dst));
    if (dst.axes[epilogue.row_axis].size > longest_rotated_row &&
        std::ranges::count(epilogue.program.steps, Program::Step::Kind::rotation, &Program::Step::kind) > 0)
        refuse_invalid("the rows of dst {} are past rotate_half's limit of 2^22", to_string(dst.dims()));
}

void leave_dst_unwritten(Request& request) {
    const Attributes& attributes = request.attributes;
    if (attributes.dst.scales || attributes.dst.zero_points ||
        attributes.rounding == rounding_mode::stochastic)
        refuse_invalid("dst has scales, zero points or a rounding mode, but the program never writes it");
    request.arguments.front().is_unused = true;
    // Its layout now only orders the loops.
    Epilogue& epilogue = request.epilogue;
    epilogue.dst = dense_layout(epilogue.dst.dims(), DataType::f32,
                                axes_by_step(epilogue.source ? epilogue.source->layout : epilogue.dst));
}

void add_program(Request& request) {
    const Attributes& attributes = request.attributes;
    Epilogue& epilogue = request.epilogue;
    const Layout& dst = epilogue.dst;
    if (attributes.program.empty() && epilogue.accumulators == 2)
        refuse_invalid("a gated_matmul needs a program to combine its sums, and the attributes have none");
    if (!attributes.program.empty() && !attributes.post_ops.empty())
        refuse_invalid("the attributes have both post-ops and a program");
    for (int index = 0; const PostOp& op : attributes.post_ops) {
        if (const auto* prelu = std::get_if<PreluOp>(&op)) check_mask(describe(op, index), prelu->mask, dst);
        if (const auto* sum = std::get_if<SumOp>(&op);
            sum && sum->type != DataType::undef && bits_of(sum->type) != bits_of(dst.type))
            refuse_invalid("{}: dst of {} cannot be read as {}, whose size differs", describe(op, index),
                           name_of(dst.type), name_of(sum->type));
        ++index;
    }
    epilogue.program = attributes.program.empty()
                           ? as_program(attributes.post_ops, dst, epilogue.accumulators > 0,
                                        request.layer ? request.layer->program : Program())
                           : attributes.program;
    if (epilogue.program.empty()) return;
    for (const Program::Tensor& tensor : epilogue.program.tensors)
        if (std::ranges::count(request.arguments, tensor.key, &Argument::key) == 0)
            request.arguments.push_back({tensor.key, tensor.describe(), tensor.layout,
                                         tensor.is_output ? Role::output : Role::epilogue_input,
                                         tensor.is_flat});
    if (request.contraction && request.contraction->experts)
        read_by_expert(epilogue.program, request.contraction->experts->count, dst);
    for (const Program::Tensor& tensor : epilogue.program.tensors)
        if (tensor.gather) request.argument(tensor.key).role = Role::input;
    check_program(epilogue.program, dst, epilogue.accumulators);
    epilogue.row_axis = request.contraction ? request.contraction->dst_channel_axis
                        : request.layer     ? request.layer->row_axis
                                            : dst.rank() - 1;
    if (epilogue.program.reads_rows()) check_rows(epilogue);
    if (!epilogue.program.dst_step) leave_dst_unwritten(request);
}

void add_dst_quantization(Request& request) {
    Epilogue& epilogue = request.epilogue;
    const Quantization& quantization = request.attributes.dst;
    if (quantization.scales && quantization.scales->mode != quantization_mode::static_sazp) {
        if (request.kind != primitive::kind::matmul && request.kind != primitive::kind::gated_matmul &&
            request.kind != primitive::kind::epilogue)
            refuse_unimplemented("only a matmul or an epilogue computes dynamic dst scales");
        epilogue.dst_scale_mode = quantization.scales->mode;
        epilogue.scale_block =
            checked_scale_block(*quantization.scales, quantization.zero_points.has_value(), epilogue.dst);
    }
    const Factors factors = request.add_quantization("dst", EPIFUSE_ARG_DST, epilogue.dst, quantization,
                                                     AxisRoles::as_dst(epilogue.dst));
    epilogue.dst_scale = operand_of(factors.scale);
    epilogue.dst_zero_point = operand_of(factors.zero_point);
}

void add_rounding(Request& request) {
    Epilogue& epilogue = request.epilogue;
    const DataType type = epilogue.dst.type;
    epilogue.overflow = request.attributes.overflow;
    epilogue.narrows_as_onednn = request.attributes.narrows_as_onednn;
    // Every result is an f32 already.
    if (request.attributes.rounding != rounding_mode::stochastic || type == DataType::f32) return;
    if (is_integer(type) || type == DataType::e8m0)
        refuse_unimplemented("stochastic rounding to {} is not implemented", name_of(type));
    const Operand seed{"the rounding seed", EPIFUSE_ARG_ATTR_ROUNDING_SEED,
                       row_major_layout({1}, DataType::s32)};
    request.arguments.push_back({seed.argument, seed.name, seed.layout, Role::input});
    epilogue.seed = seed;
}

}  // namespace

Layout resolved_like(const Layout& layout, const Layout& model) {
    if (!layout.is_any) return layout;
    if (layout.rank() != model.rank()) return row_major_layout(layout.dims(), layout.type);
    std::vector<int> order = natural_order(model.rank());
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return model.axes[a].stride > model.axes[b].stride; });
    const bool is_whole = layout.dims() == model.dims();
    return dense_layout(layout.dims(), layout.type, order,
                        is_whole ? blocks_of(model) : std::vector<AxisBlock>());
}

void for_each_operand(Attributes& attributes, const std::function<void(const TensorSlot&)>& visit) {
    for (int index = 0; index < std::ssize(attributes.post_ops); ++index) {
        auto* const binary = std::get_if<BinaryOp>(&attributes.post_ops[index]);
        if (!binary) continue;
        const std::vector<Operand> operands = operands_of(attributes.post_ops[index], index, {});
        visit({operands[0].argument, operands[0].name, true, binary->operand});
        if (binary->condition) visit({operands[1].argument, operands[1].name, true, *binary->condition});
    }
    for (Program::Tensor& tensor : attributes.program.tensors)
        if (!tensor.gather) visit({tensor.key, tensor.describe(), !tensor.is_output, tensor.layout});
}

void add_epilogue(Request& request) {
    for_each_operand(request.attributes, [&](const TensorSlot& operand) {
        check_known(operand.layout, operand.name);
        operand.layout = resolved_like(operand.layout, request.epilogue.dst);
    });
    add_program(request);
    add_dst_quantization(request);
    add_rounding(request);
}

}  // namespace epifuse::request
