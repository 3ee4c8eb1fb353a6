#pragma once

#include <sched.h>

namespace epifuse::bench {

/// While it lives, each OpenMP thread keeps to a processor of its own. Both libraries run on those threads.
/// If the user has bound them through OpenMP, that stands.
class PinnedThreads {
public:
    PinnedThreads();
    ~PinnedThreads();
    PinnedThreads(const PinnedThreads&) = delete;
    PinnedThreads& operator=(const PinnedThreads&) = delete;

private:
    cpu_set_t allowed_{};
    bool pinned_ = false;
};

}  // namespace epifuse::bench
