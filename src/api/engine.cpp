#include <epifuse/engine.hpp>

#include "core/error.hpp"
#include "jit/x64/target.hpp"

namespace epifuse {

engine::engine(kind akind, std::size_t index) : kind_(akind) {
    if (akind == kind::gpu) refuse_unimplemented("there is no GPU engine; use engine::kind::cpu");
    if (akind != kind::cpu) refuse_invalid("an engine's kind must be engine::kind::cpu");
    if (index != 0) refuse_invalid("there is no CPU engine {}: the only index is 0", index);
    x64::active_target();
}

std::size_t engine::get_count(kind akind) { return akind == kind::cpu ? 1 : 0; }

stream::stream(const engine& aengine, flags /*aflags*/) : engine_(aengine) {
    if (!aengine) refuse_invalid("a stream needs an engine, and this one is empty");
}

stream& stream::wait() { return *this; }

}  // namespace epifuse
