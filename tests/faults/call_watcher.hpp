// Checks that generated code keeps the System V calling convention, on every call and without its help.
#pragma once

#include <csignal>

namespace epifuse::test {

/// Code that is made while this lives is not executable, so each call of it faults. The handler fills the
/// callee-saved registers with marks, lets the call run, and has it return to another fault, where it looks
/// at them. Only one thread may run such code, and only while this lives.
class CallWatcher {
public:
    CallWatcher();
    ~CallWatcher();
    CallWatcher(const CallWatcher&) = delete;
    CallWatcher& operator=(const CallWatcher&) = delete;

    long calls() const;
    /// Those that changed a callee-saved register, the stack pointer, the direction flag or MXCSR's control.
    long bad_calls() const;

private:
    struct sigaction previous_ {};
};

}  // namespace epifuse::test
