#include "api/verbose.hpp"

#include <algorithm>
#include <cstdio>

#include <epifuse/arguments.hpp>

#include "api/key_names.hpp"
#include "core/environment.hpp"

namespace epifuse::detail {

const char* name_of_kind(primitive::kind kind) {
    switch (kind) {
        case primitive::kind::convolution: return "convolution";
        case primitive::kind::deconvolution: return "deconvolution";
        case primitive::kind::inner_product: return "inner_product";
        case primitive::kind::matmul: return "matmul";
        case primitive::kind::gated_matmul: return "gated_matmul";
        case primitive::kind::epilogue: return "epilogue";
        case primitive::kind::attention: return "attention";
        case primitive::kind::eltwise: return "eltwise";
        case primitive::kind::binary: return "binary";
        case primitive::kind::softmax: return "softmax";
        case primitive::kind::layer_normalization: return "layer_normalization";
        default: return "reorder";
    }
}

bool is_verbose() {
    static const bool is_on = is_switched_on("EPIFUSE_VERBOSE");
    return is_on;
}

void print_unused(const plan_state& plan, const Arguments& args) {
    for (const auto& [key, given] : args) {
        const bool is_expected = key == EPIFUSE_ARG_SCRATCHPAD || key == EPIFUSE_ARG_WORKSPACE ||
                                 key == EPIFUSE_ARG_HINT_MAX_GROUP_SIZE ||
                                 std::ranges::count(plan.arguments, key, &Argument::key) > 0;
        if (!is_expected && given && given.get_desc())
            std::fputs(fmt::format("epifuse_verbose,unused,{},{},the primitive was not made with it\n",
                                   name_of_kind(plan.kind), name_of_key(key))
                           .c_str(),
                       stdout);
    }
}

void print_execution(const plan_state& plan, double milliseconds) {
    std::string tensors;
    for (const Argument& argument : plan.arguments)
        tensors += fmt::format("{}{}: {}", tensors.empty() ? "" : "; ", argument.name,
                               to_string(layout_of(argument.desc, argument.name)));
    // A program's names are the user's, and must not add a field or a line.
    std::replace_if(
        tensors.begin(), tensors.end(), [](char c) { return c == ',' || c == '\n' || c == '\r'; }, ';');
    const char* const device = plan.owner.get_kind() == engine::kind::cpu ? "cpu" : "gpu";
    std::fputs(fmt::format("epifuse_verbose,exec,{},{},{},{},{:.6g}\n", device, name_of_kind(plan.kind),
                           plan.name, tensors, milliseconds)
                   .c_str(),
               stdout);
    std::fflush(stdout);
}

}  // namespace epifuse::detail
