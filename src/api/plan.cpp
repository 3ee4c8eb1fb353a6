#include "api/plan.hpp"

#include <epifuse/arguments.hpp>

#include "api/runtime_plans.hpp"
#include "core/environment.hpp"
#include "core/float_control.hpp"

namespace epifuse::detail {
namespace {

std::unique_ptr<backend::Executable> plan_in_backend(const request::Request& request) {
    if (request.attention) return request.backend.plan(*request.attention);
    if (request.contraction) return request.backend.plan(*request.contraction, request.epilogue);
    return request.backend.plan(request.epilogue, request.tile);
}

}  // namespace

request::Setting setting_of(const engine& owner, primitive::kind kind, const attr_state& attr) {
    if (!owner) refuse_invalid("a primitive needs an engine, and this one is empty");
    if (attr.empty_program && !attr.empty_program->program.empty())
        refuse_invalid("the program was empty when set_program took its copy; call set_program after store");
    return {backend_of(owner), kind, attr.attributes};
}

void check_forward(prop_kind direction) {
    if (direction != prop_kind::forward_inference && direction != prop_kind::forward_training)
        refuse_invalid("the prop_kind is {}, expected forward_inference or forward_training",
                       static_cast<int>(direction));
}

request::Tensors tensors_of(const memory::desc& src, const memory::desc& weights, const memory::desc& bias,
                            const memory::desc& dst) {
    return {layout_of(src, "src"), layout_of(weights, "weights"), layout_if_any(bias, "bias"),
            layout_of(dst, "dst")};
}

std::shared_ptr<plan_state> make_plan(const engine& owner, request::Request request) {
    auto plan = std::make_shared<plan_state>();
    plan->kind = request.kind;
    plan->owner = owner;
    plan->needs_all_rows = needs_all_rows(request.epilogue);
    plan->attr = {std::move(request.attributes)};
    for (const backend::Argument& argument : request.arguments)
        plan->arguments.push_back({argument, desc_of(argument.layout)});
    if (!request.epilogue.dst.has_elements()) {
        plan->name = request.backend.idle_name();
        return plan;
    }
    // Planning folds constants.
    const FloatControl control;
    plan->executable = plan_in_backend(request);
    plan->name = plan->executable->name();
    const std::vector<Argument>& arguments = plan->arguments;
    for (const int key : plan->executable->arguments()) {
        const auto source = std::find_if(arguments.begin(), arguments.end(),
                                         [&](const Argument& argument) { return argument.key == key; });
        // A temporary, and the accumulator of tiles, are filled in later.
        ensure(source != arguments.end() || key < 0 || key == EPIFUSE_ARG_SRC,
               "a kernel reads an argument that nobody checks");
        plan->buffer_sources.push_back(source == arguments.end() ? 0 : source - arguments.begin());
    }
    return plan;
}

const plan_state& plan_of(const primitive_desc& pd) {
    if (!pd) refuse_invalid("the primitive descriptor is empty");
    return *access::state(pd);
}

unsigned plan_state::flushing() const {
    static const bool flushes_all = is_switched_on("EPIFUSE_FLUSH_SUBNORMALS");
    const subnormal_mode mode = attr.attributes.subnormals;
    if (flushes_all || mode == subnormal_mode::flush) return FloatControl::flushing;
    return mode == subnormal_mode::as_caller ? FloatControl::flushing_now() : 0;
}

void plan_state::generate(const CodeSource& source) const {
    const std::lock_guard lock(generation_);
    if (is_generated_) return;
    const FloatControl control;
    if (runtime)
        runtime->generate();
    else if (executable)
        executable->generate(source);
    is_generated_ = true;
}

}  // namespace epifuse::detail
