#include <epifuse/attention.hpp>

#include "api/plan.hpp"

namespace epifuse {

using namespace detail;  // NOLINT(google-build-using-namespace)

attention::primitive_desc::primitive_desc(const engine& aengine, const memory::desc& queries_desc,
                                          const memory::desc& keys_desc, const memory::desc& values_desc,
                                          const memory::desc& dst_desc, const sequences& asequences,
                                          const primitive_attr& attr, bool allow_empty) {
    const auto if_any = [](const memory::desc& desc, const char* name) {
        const Layout* const layout = layout_if_any(desc, name);
        return layout ? std::optional(*layout) : std::nullopt;
    };
    access::state(*this) = guarded(
        [&] {
            Attention given{.queries = layout_of(queries_desc, "queries"),
                            .keys = layout_of(keys_desc, "keys"),
                            .values = layout_of(values_desc, "values"),
                            .dst = layout_of(dst_desc, "dst"),
                            .query_lengths = if_any(asequences.query_lengths, "the query lengths"),
                            .key_lengths = if_any(asequences.key_lengths, "the key lengths"),
                            .page_table = if_any(asequences.page_table, "the page table")};
            return make_plan(aengine, request::attention(setting_of(aengine, kind::attention, state_of(attr)),
                                                         std::move(given)));
        },
        allow_empty);
}

}  // namespace epifuse
