#pragma once

#include <xmmintrin.h>

namespace epifuse {

/// While it lives, arithmetic rounds to nearest and raises no signal.
class FloatControl {
public:
    /// The bits that make subnormal inputs and results zero.
    static constexpr unsigned flushing = 0x8040;
    /// Those of them that this thread has set.
    static unsigned flushing_now() { return _mm_getcsr() & flushing; }

    // Writing the register drains the pipeline, so a state that is right already is left alone.
    explicit FloatControl(unsigned flushing_bits = 0)
        : is_changed_((saved_ & ~exception_flags) != (usual | flushing_bits)) {
        if (is_changed_) _mm_setcsr(usual | flushing_bits);
    }
    ~FloatControl() {
        if (is_changed_) _mm_setcsr(saved_);
    }
    FloatControl(const FloatControl&) = delete;
    FloatControl& operator=(const FloatControl&) = delete;

private:
    static constexpr unsigned usual = 0x1f80;
    static constexpr unsigned exception_flags = 0x3f;

    unsigned saved_ = _mm_getcsr();
    bool is_changed_;
};

}  // namespace epifuse
