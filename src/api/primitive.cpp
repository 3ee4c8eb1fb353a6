#include <epifuse/arguments.hpp>

#include "api/plan.hpp"

namespace epifuse {
namespace detail {

struct primitive_state {
    std::shared_ptr<const plan_state> plan;
};

}  // namespace detail

namespace {

const detail::plan_state& plan_of(const primitive_desc& pd) {
    if (!pd) refuse_invalid("the primitive descriptor is empty");
    return *detail::access::state(pd);
}

int key_of(query what, int index) {
    if (what == query::exec_arg_md) return index;
    if (what == query::weights_md && index == 1) return EPIFUSE_ARG_BIAS;
    if (index != 0 || what == query::scratchpad_md) return 0;
    return what == query::src_md       ? EPIFUSE_ARG_SRC
           : what == query::weights_md ? EPIFUSE_ARG_WEIGHTS
                                       : EPIFUSE_ARG_DST;
}

}  // namespace

memory::desc primitive_desc::query_md(query what, int idx) const {
    for (const detail::Argument& argument : plan_of(*this).arguments)
        if (argument.key == key_of(what, idx)) return argument.desc;
    return {};
}

engine primitive_desc::get_engine() const { return plan_of(*this).owner; }

primitive_attr primitive_desc::get_primitive_attr() const {
    primitive_attr copy;
    detail::guarded([&] { *detail::access::state(copy) = plan_of(*this).attr; });
    return copy;
}

const char* primitive_desc::impl_info_str() const { return plan_of(*this).name.c_str(); }

std::string primitive_desc::explain() const {
    const detail::plan_state& plan = plan_of(*this);
    return detail::guarded([&] {
        return plan.executable ? plan.executable->explain() : "kernel: none, since dst has no elements\n";
    });
}

primitive::primitive(const primitive_desc& pd) {
    const detail::plan_state& plan = plan_of(pd);
    state_ = detail::guarded([&] {
        const std::lock_guard lock(plan.generation);
        const cpu::DefaultFloatControl control;
        if (plan.executable && !plan.is_generated) plan.executable->generate();
        plan.is_generated = true;
        return std::make_shared<const detail::primitive_state>(
            detail::primitive_state{detail::access::state(pd)});
    });
}

primitive::kind primitive::get_kind() const { return state_ ? state_->plan->kind : kind::undef; }

void primitive::execute(const stream& astream, const std::unordered_map<int, memory>& args) const {
    if (!state_) refuse_invalid("the primitive is empty");
    if (!astream) refuse_invalid("the stream is empty");
    const detail::plan_state& plan = *state_->plan;
    if (!plan.executable) return;
    // Left uninitialised: clearing them would take longer than a small matmul.
    std::array<std::byte*, detail::max_arguments> by_argument;
    std::array<std::byte*, detail::max_arguments> buffers;
    detail::collect_buffers(plan, args, by_argument);
    std::size_t count = 0;
    for (const std::size_t source : plan.buffer_sources) buffers[count++] = by_argument[source];
    const cpu::DefaultFloatControl control;
    plan.executable->run(std::span(buffers).first(count));
}

}  // namespace epifuse
