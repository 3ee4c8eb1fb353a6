#include <epifuse/arguments.hpp>
#include <epifuse/reorder.hpp>

#include "api/description.hpp"

namespace epifuse {

reorder::primitive_desc::primitive_desc(const engine& src_engine, const memory::desc& src_md,
                                        const engine& dst_engine, const memory::desc& dst_md,
                                        const primitive_attr& attr, bool allow_empty) {
    const bool crosses = src_engine != dst_engine;
    const auto planner = [crosses](const detail::Description& d) {
        auto plan = detail::make_plan(
            d.owner, request::reorder(detail::setting_of(d.owner, d.kind, d.attr),
                                      detail::layout_of(d.src, "src"), detail::layout_of(d.dst, "dst")));
        plan->crosses_engines = crosses;
        return plan;
    };
    detail::access::state(*this) = detail::guarded(
        [&] {
            const Layout& src = detail::declared_layout_of(src_md, "src");
            const Layout& dst = detail::declared_layout_of(dst_md, "dst");
            if (!src_engine || !dst_engine) refuse_invalid("a reorder needs two engines, and one is empty");
            if (src.is_any || dst.is_any)
                refuse_invalid("a reorder needs two layouts, but has src {} and dst {}", to_string(src),
                               to_string(dst));
            if (dst.packing && !detail::backend_of(dst_engine).has_host_memory)
                refuse_invalid("dst {} is packed for the CPU engine", to_string(dst));
            const engine owner = crosses ? engine(engine::kind::cpu, 0) : dst_engine;
            return detail::plan_now_or_later(
                {planner, kind::reorder, owner, src_md, {}, {}, dst_md, detail::state_of(attr)});
        },
        allow_empty);
}

void reorder::execute(const stream& astream, const memory& src, const memory& dst) const {
    detail::guarded([&] { execute(astream, {{EPIFUSE_ARG_FROM, src}, {EPIFUSE_ARG_TO, dst}}); });
}

}  // namespace epifuse
