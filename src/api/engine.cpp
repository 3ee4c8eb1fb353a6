#include <epifuse/engine.hpp>

#include "api/state.hpp"
#include "jit/x64/target.hpp"

namespace epifuse {

engine detail::access::gpu_engine(std::shared_ptr<const gpu::Device> device) {
    engine made;
    made.kind_ = engine::kind::gpu;
    made.state_ = std::make_shared<const engine_state>(engine_state{std::move(device)});
    return made;
}

stream detail::access::gpu_stream(const engine& owner, std::shared_ptr<const gpu::Queue> queue) {
    stream made;
    made.engine_ = owner;
    made.state_ = std::make_shared<const stream_state>(stream_state{nullptr, std::move(queue)});
    return made;
}

engine::engine(kind akind, std::size_t index) : kind_(akind) {
    if (akind == kind::gpu) {
        *this = detail::guarded([&] { return detail::access::gpu_engine(gpu::open_device(index)); });
        return;
    }
    if (akind != kind::cpu) refuse_invalid("an engine's kind must be engine::kind::cpu or engine::kind::gpu");
    if (index != 0) refuse_invalid("there is no CPU engine {}: the only index is 0", index);
    x64::active_target();
}

std::size_t engine::get_count(kind akind) {
    return akind == kind::gpu ? detail::guarded(gpu::count_devices) : akind == kind::cpu ? 1 : 0;
}

bool engine::operator==(const engine& other) const {
    return kind_ == other.kind_ &&
           (state_ == other.state_ || state_->device->identity == other.state_->device->identity);
}

stream::stream(const engine& aengine, flags /*aflags*/) : engine_(aengine) {
    if (!aengine) refuse_invalid("a stream needs an engine, and this one is empty");
    if (const gpu::Device* device = detail::gpu_of(aengine))
        *this = detail::guarded([&] { return detail::access::gpu_stream(aengine, device->make_queue()); });
}

stream& stream::wait() {
    if (state_ && state_->queue) state_->queue->wait();
    return *this;
}

}  // namespace epifuse
