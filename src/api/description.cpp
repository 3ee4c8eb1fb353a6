#include "api/description.hpp"

#include <algorithm>

#include <epifuse/arguments.hpp>

#include "api/runtime_plans.hpp"
#include "core/runtime_layout.hpp"

namespace epifuse::detail {
namespace {

bool is_runtime(const Description& d) {
    const auto in_desc = [](const memory::desc& desc) {
        return desc && access::state(desc)->layout.is_runtime();
    };
    const auto in_post_op = [](const PostOp& op) {
        const auto* binary = std::get_if<BinaryOp>(&op);
        return binary &&
               (binary->operand.is_runtime() || (binary->condition && binary->condition->is_runtime()));
    };
    const auto in_tensor = [](const Program::Tensor& tensor) { return tensor.layout.is_runtime(); };
    const Attributes& attributes = d.attr.attributes;
    return in_desc(d.src) || in_desc(d.weights) || in_desc(d.bias) || in_desc(d.dst) ||
           std::any_of(attributes.post_ops.begin(), attributes.post_ops.end(), in_post_op) ||
           std::any_of(attributes.program.tensors.begin(), attributes.program.tensors.end(), in_tensor);
}

}  // namespace

void for_each_tensor(Description& description, const std::function<void(const TensorSlot&)>& visit) {
    const auto visit_desc = [&](int key, const char* name, memory::desc& desc) {
        if (desc.is_zero()) return;
        Layout layout = declared_layout_of(desc, name);
        visit({key, name, key == EPIFUSE_ARG_BIAS, layout});
        if (layout != declared_layout_of(desc, name)) desc = desc_of(std::move(layout));
    };
    visit_desc(EPIFUSE_ARG_DST, "dst", description.dst);
    visit_desc(EPIFUSE_ARG_SRC, "src", description.src);
    visit_desc(EPIFUSE_ARG_WEIGHTS, "weights", description.weights);
    visit_desc(EPIFUSE_ARG_BIAS, "bias", description.bias);
    for_each_operand(description.attr.attributes, visit);
}

std::shared_ptr<const plan_state> plan_now_or_later(const Description& description) {
    if (!is_runtime(description)) return description.planner(description);

    Description declared = description;
    for_each_tensor(declared, [](const TensorSlot& tensor) {
        if (tensor.layout.is_any && tensor.layout.is_runtime())
            tensor.layout = layout_of_runtime_sizes(declared_sizes(tensor.layout), [&](const Dims& dims) {
                return row_major_layout(dims, tensor.layout.type);
            });
    });
    // The sample's plan becomes the descriptor's. It also settles the open layouts, which must not vary with
    // the sizes.
    const std::shared_ptr<plan_state> plan = RuntimePlans(declared).plan_a_sample();
    for_each_tensor(declared, [&](const TensorSlot& tensor) {
        for (Argument& argument : plan->arguments) {
            if (argument.key != tensor.key && argument.key != second_key(tensor.key)) continue;
            if (tensor.layout.is_any) tensor.layout = layout_of(argument.desc, tensor.name);
            argument.desc = desc_of(tensor.layout);
        }
    });
    std::erase_if(plan->arguments, [](const Argument& argument) { return argument.is_flat; });
    declared.attr.empty_program = nullptr;
    plan->attr = declared.attr;
    plan->runtime = std::make_shared<RuntimePlans>(std::move(declared));
    return plan;
}

}  // namespace epifuse::detail
