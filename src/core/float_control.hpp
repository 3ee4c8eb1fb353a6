#pragma once

#include <xmmintrin.h>

namespace epifuse {

/// While it lives, arithmetic rounds to nearest, keeps subnormals and raises no signal.
class DefaultFloatControl {
public:
    // Writing the register drains the pipeline, so the usual state is left alone.
    DefaultFloatControl() {
        if (!was_default()) _mm_setcsr(default_control);
    }
    ~DefaultFloatControl() {
        if (!was_default()) _mm_setcsr(saved_);
    }
    DefaultFloatControl(const DefaultFloatControl&) = delete;
    DefaultFloatControl& operator=(const DefaultFloatControl&) = delete;

private:
    static constexpr unsigned default_control = 0x1f80;
    static constexpr unsigned exception_flags = 0x3f;
    bool was_default() const { return (saved_ & ~exception_flags) == default_control; }

    unsigned saved_ = _mm_getcsr();
};

}  // namespace epifuse
