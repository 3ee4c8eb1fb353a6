#include "api/tensor_slots.hpp"

#include <epifuse/arguments.hpp>

namespace epifuse::detail {

void for_each_operand(Attributes& attributes, const std::function<void(const TensorSlot&)>& visit) {
    for (int index = 0; index < std::ssize(attributes.post_ops); ++index) {
        auto* const binary = std::get_if<BinaryOp>(&attributes.post_ops[index]);
        if (!binary) continue;
        const std::vector<Operand> operands = operands_of(attributes.post_ops[index], index, {});
        visit({operands[0].argument, operands[0].name, true, binary->operand});
        if (binary->condition) visit({operands[1].argument, operands[1].name, true, *binary->condition});
    }
    int number = 0;
    for (Program::Tensor& tensor : attributes.program.tensors)
        visit({Program::key_of(number++), tensor.describe(), !tensor.is_output, tensor.layout});
}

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

}  // namespace epifuse::detail
