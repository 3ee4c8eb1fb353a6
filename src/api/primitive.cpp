#include <chrono>

#include <epifuse/arguments.hpp>

#include "api/kernel_cache.hpp"
#include "api/mapped_arguments.hpp"
#include "api/runtime_plans.hpp"
#include "api/verbose.hpp"
#include "core/float_control.hpp"
#include "core/listings.hpp"

namespace epifuse {
namespace detail {

struct primitive_state {
    std::shared_ptr<const plan_state> plan;
};

}  // namespace detail

namespace {

using detail::plan_of;

/// With `rows`, the plan is a shared one.
void run(const detail::plan_state& plan, const stream& astream, const detail::Arguments& args,
         std::optional<Dim> rows = std::nullopt) {
    if (!plan.executable) return;
    detail::StorageList room;
    const backend::Storages storages = collect_storages(plan, args, room);
    if (astream.get_engine() != plan.owner) backend::refuse_foreign("the stream");
    const FloatControl control(plan.flushing());
    const backend::Stream* const queue = detail::access::state(astream).get();
    rows ? plan.executable->fewer_rows()->execute_rows(queue, storages, *rows)
         : plan.executable->execute(queue, storages);
}

void run_and_report(const detail::plan_state& plan, const stream& astream, const detail::Arguments& args) {
    if (!detail::is_verbose()) return run(plan, astream, args);
    detail::print_unused(plan, args);
    stream waiting = astream;
    waiting.wait();
    const auto start = std::chrono::steady_clock::now();
    run(plan, astream, args);
    waiting.wait();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    detail::print_execution(plan, time.count());
}

void run_across_engines(const detail::plan_state& plan, stream astream, const detail::Arguments& args) {
    astream.wait();
    if (astream.get_engine() != plan.owner) astream = stream(plan.owner);
    with_mapped_arguments(plan, args,
                          [&](const detail::Arguments& on_host) { run_and_report(plan, astream, on_host); });
}

Explanation explanation_of(const detail::plan_state& plan) {
    std::string text = fmt::format("{} as {}\n", detail::name_of_kind(plan.kind), plan.name);
    for (const detail::Argument& argument : plan.arguments)
        text += fmt::format("  {}: {}\n", argument.name,
                            to_string(detail::declared_layout_of(argument.desc, argument.name)));
    if (plan.runtime) text += "run-time sizes: each shape gets its own plan; this is the smallest one's\n";
    if (!plan.executable) return Explanation(text + "kernel: none, since dst has no elements\n");
    const backend::ScratchSize scratch = plan.executable->scratch_size();
    return Explanation(fmt::format("{}scratch memory: {} bytes for an execution, and {} for each thread\n{}",
                                   text, scratch.shared, scratch.for_each_thread,
                                   plan.executable->explain()));
}

int key_of(query what, int index) {
    if (what == query::exec_arg_md) return index;
    if (what == query::weights_md && index == 1) return EPIFUSE_ARG_BIAS;
    if (what == query::src_md && (index == 1 || index == 2)) return EPIFUSE_ARG_SRC_0 + index;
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
    return detail::guarded([&] { return explanation_of(plan_of(*this)).summary; });
}

std::string primitive_desc::explain_with_code() const {
    return detail::guarded([&] {
        const Explanation explanation = explanation_of(plan_of(*this));
        return explanation.summary + explanation.listings;
    });
}

primitive::primitive(const primitive_desc& pd) {
    const detail::plan_state& plan = plan_of(pd);
    state_ = detail::guarded([&] {
        plan.generate(detail::cached_code);
        return std::make_shared<const detail::primitive_state>(
            detail::primitive_state{detail::access::state(pd)});
    });
}

primitive::kind primitive::get_kind() const { return state_ ? state_->plan->kind : kind::undef; }

primitive_desc primitive::get_primitive_desc() const {
    primitive_desc pd;
    if (state_) detail::access::state(pd) = state_->plan;
    return pd;
}

void primitive::execute(const stream& astream, const std::unordered_map<int, memory>& args) const {
    if (!state_) refuse_invalid("the primitive is empty");
    if (!astream) refuse_invalid("the stream is empty");
    const detail::plan_state& plan = *state_->plan;
    detail::guarded([&] {
        if (plan.crosses_engines)
            return run_across_engines(plan.runtime ? *plan.runtime->plan_for(args) : plan, astream, args);
        // A report names the plan's own sizes.
        if (const auto shared =
                plan.runtime && !detail::is_verbose() ? plan.runtime->shared_plan_for(args) : std::nullopt)
            return run(*shared->plan, astream, args, shared->rows);
        run_and_report(plan.runtime ? *plan.runtime->plan_for(args) : plan, astream, args);
    });
}

}  // namespace epifuse
