#include "api/verbose.hpp"

#include <algorithm>
#include <cstdio>

#include "core/environment.hpp"

namespace epifuse::detail {
namespace {

const char* name_of(primitive::kind kind) {
    switch (kind) {
        case primitive::kind::convolution: return "convolution";
        case primitive::kind::deconvolution: return "deconvolution";
        case primitive::kind::inner_product: return "inner_product";
        case primitive::kind::matmul: return "matmul";
        case primitive::kind::gated_matmul: return "gated_matmul";
        case primitive::kind::epilogue: return "epilogue";
        case primitive::kind::attention: return "attention";
        default: return "reorder";
    }
}

}  // namespace

bool is_verbose() {
    static const bool is_on = is_switched_on("EPIFUSE_VERBOSE");
    return is_on;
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
    std::fputs(fmt::format("epifuse_verbose,exec,{},{},{},{},{:.6g}\n", device, name_of(plan.kind), plan.name,
                           tensors, milliseconds)
                   .c_str(),
               stdout);
    std::fflush(stdout);
}

}  // namespace epifuse::detail
