#include <epifuse/epilogue.hpp>

#include "api/description.hpp"

namespace epifuse {

std::shared_ptr<detail::plan_state> detail::plan_epilogue(const Description& d, const memory::desc& sums,
                                                          std::optional<backend::TileSize> tile) {
    return make_plan(d.owner, request::epilogue(
                                  setting_of(d.owner, d.kind, d.attr), layout_if_any(sums, "the accumulator"),
                                  layout_if_any(d.bias, "bias"), layout_of(d.dst, "dst"), tile));
}

epilogue::primitive_desc::primitive_desc(const engine& aengine, const memory::desc& accumulator_desc,
                                         const memory::desc& bias_desc, const memory::desc& dst_desc,
                                         const primitive_attr& attr, bool allow_empty) {
    const auto planner = [](const detail::Description& d) { return plan_epilogue(d, d.src, std::nullopt); };
    detail::access::state(*this) = detail::guarded(
        [&] {
            return detail::plan_now_or_later({planner,
                                              kind::epilogue,
                                              aengine,
                                              accumulator_desc,
                                              {},
                                              bias_desc,
                                              dst_desc,
                                              detail::state_of(attr)});
        },
        allow_empty);
}

}  // namespace epifuse
