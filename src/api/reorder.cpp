#include <epifuse/arguments.hpp>
#include <epifuse/reorder.hpp>

#include "api/plan.hpp"

namespace epifuse {

reorder::primitive_desc::primitive_desc(const engine& src_engine, const memory::desc& src_md,
                                        const engine& dst_engine, const memory::desc& dst_md,
                                        const primitive_attr& attr, bool allow_empty) {
    detail::access::state(*this) = detail::guarded(
        [&] {
            const Layout& src = detail::layout_of(src_md, "src");
            const Layout& dst = detail::layout_of(dst_md, "dst");
            const bool crosses = src_engine != dst_engine;
            if (!src_engine || !dst_engine) refuse_invalid("a reorder needs two engines, and one is empty");
            if (dst.packing && !detail::backend_of(dst_engine).has_host_memory)
                refuse_invalid("dst {} is packed for the CPU engine", to_string(dst));
            const engine owner = crosses ? engine(engine::kind::cpu, 0) : dst_engine;
            auto plan = detail::make_plan(
                owner,
                request::reorder(detail::setting_of(owner, kind::reorder, detail::state_of(attr)), src, dst));
            plan->crosses_engines = crosses;
            return plan;
        },
        allow_empty);
}

void reorder::execute(const stream& astream, const memory& src, const memory& dst) const {
    detail::guarded([&] { execute(astream, {{EPIFUSE_ARG_FROM, src}, {EPIFUSE_ARG_TO, dst}}); });
}

}  // namespace epifuse
