#include <epifuse/threadpool.hpp>

#include "api/state.hpp"

namespace epifuse::threadpool_interop {

stream make_stream(const engine& aengine, threadpool_iface* threadpool) {
    stream made(aengine);
    if (aengine.get_kind() != engine::kind::cpu) refuse_invalid("a thread pool needs the CPU engine");
    detail::access::state(made) = detail::guarded(
        [&] { return std::make_shared<const detail::stream_state>(detail::stream_state{threadpool}); });
    return made;
}

threadpool_iface* get_threadpool(const stream& astream) {
    const auto& state = detail::access::state(astream);
    return state ? state->pool : nullptr;
}

}  // namespace epifuse::threadpool_interop
