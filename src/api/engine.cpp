#include <epifuse/engine.hpp>

#include "api/state.hpp"
#include "cpu/backend.hpp"
#include "gpu/device.hpp"

namespace epifuse {

engine detail::access::make_engine(engine::kind kind, std::shared_ptr<const backend::Backend> backend) {
    engine made;
    made.kind_ = kind;
    made.state_ = std::make_shared<const engine_state>(engine_state{std::move(backend)});
    return made;
}

stream detail::access::make_stream(const engine& owner, backend::Stream state) {
    stream made;
    made.engine_ = owner;
    made.state_ = std::make_shared<const stream_state>(stream_state{std::move(state)});
    return made;
}

engine::engine(kind akind, std::size_t index) : kind_(akind) {
    if (akind == kind::gpu) {
        *this = detail::guarded([&] { return detail::access::make_engine(akind, gpu::open_device(index)); });
        return;
    }
    if (akind != kind::cpu) refuse_invalid("an engine's kind must be engine::kind::cpu or engine::kind::gpu");
    if (index != 0) refuse_invalid("there is no CPU engine {}: the only index is 0", index);
    cpu::check_processor();
}

void detail::cap_instruction_set(cpu_isa isa) { cpu::cap_instruction_set(isa); }

cpu_isa get_effective_cpu_isa() { return cpu::instruction_set(); }

const backend::Backend& detail::backend_of(const engine& owner) {
    return access::state(owner) ? *access::state(owner)->backend : cpu::the_backend();
}

std::size_t engine::get_count(kind akind) {
    return akind == kind::gpu ? detail::guarded(gpu::count_devices) : akind == kind::cpu ? 1 : 0;
}

bool engine::operator==(const engine& other) const {
    return kind_ == other.kind_ &&
           (state_ == other.state_ || state_->backend->identity == other.state_->backend->identity);
}

stream::stream(const engine& aengine, flags /*aflags*/) : engine_(aengine) {
    if (!aengine) refuse_invalid("a stream needs an engine, and this one is empty");
    detail::guarded([&] {
        if (auto queue = detail::backend_of(aengine).make_queue())
            *this = detail::access::make_stream(aengine, {nullptr, std::move(queue)});
    });
}

stream& stream::wait() {
    if (state_ && state_->queue) state_->queue->wait();
    return *this;
}

}  // namespace epifuse
