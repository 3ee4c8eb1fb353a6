#include <epifuse/arguments.hpp>
#include <epifuse/reorder.hpp>

#include "api/request.hpp"

namespace epifuse {

reorder::primitive_desc::primitive_desc(const engine& src_engine, const memory::desc& src_md,
                                        const engine& dst_engine, const memory::desc& dst_md,
                                        const primitive_attr& attr, bool allow_empty) {
    detail::access::state(*this) = detail::guarded(
        [&] {
            const Layout& src = detail::layout_of(src_md, "src");
            const Layout& dst = detail::layout_of(dst_md, "dst");
            if (src.is_any || dst.is_any)
                refuse_invalid("a reorder needs two layouts, but has src {} and dst {}", to_string(src),
                               to_string(dst));
            if (src.dims() != dst.dims())
                refuse_invalid("a reorder keeps sizes, but src is {} and dst is {}", to_string(src.dims()),
                               to_string(dst.dims()));
            const bool crosses = src_engine != dst_engine;
            if (!src_engine || !dst_engine) refuse_invalid("a reorder needs two engines, and one is empty");
            if (dst.packing && detail::gpu_of(dst_engine))
                refuse_invalid("dst {} is packed for the CPU engine", to_string(dst));
            detail::Request request(primitive::kind::reorder,
                                    crosses ? engine(engine::kind::cpu, 0) : dst_engine,
                                    detail::state_of(attr), dst);
            request.set_source(src);
            auto plan = request.finish_elementwise();
            plan->crosses_engines = crosses;
            return plan;
        },
        allow_empty);
}

void reorder::execute(const stream& astream, const memory& src, const memory& dst) const {
    detail::guarded([&] { execute(astream, {{EPIFUSE_ARG_FROM, src}, {EPIFUSE_ARG_TO, dst}}); });
}

}  // namespace epifuse
