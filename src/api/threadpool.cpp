#include <epifuse/threadpool.hpp>

#include "api/state.hpp"

namespace epifuse::threadpool_interop {

stream make_stream(const engine& aengine, threadpool_iface* threadpool) {
    if (stream(aengine).get_engine().get_kind() != engine::kind::cpu)
        refuse_invalid("a thread pool needs the CPU engine");
    return detail::guarded([&] { return detail::access::make_stream(aengine, {threadpool}); });
}

threadpool_iface* get_threadpool(const stream& astream) {
    const auto& state = detail::access::state(astream);
    return state ? state->pool : nullptr;
}

}  // namespace epifuse::threadpool_interop
