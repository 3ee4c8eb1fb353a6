// All threading goes through here.
#pragma once

#include "core/dims.hpp"

namespace epifuse::cpu {

/// 1 inside the caller's own parallel region.
int available_threads();

/// How many of `available` threads are worth waking for that much work.
int threads_for(double cycles, int available);

void parallel_for(int parts, void (*run)(const void* body, int part), const void* body);

/// Calls `body(part)` for each part, at once if it can. Workers get the default floating-point control state.
/// `body` must not throw.
template <class Body>
void parallel_for(int parts, const Body& body) {
    parallel_for(
        parts, [](const void* erased, int part) { (*static_cast<const Body*>(erased))(part); }, &body);
}

/// While it lives, arithmetic rounds to nearest, keeps subnormals and raises no signal.
class DefaultFloatControl {
public:
    DefaultFloatControl();
    ~DefaultFloatControl();
    DefaultFloatControl(const DefaultFloatControl&) = delete;
    DefaultFloatControl& operator=(const DefaultFloatControl&) = delete;

private:
    unsigned saved_;
};

}  // namespace epifuse::cpu
