// The OpenMP runtime that oneDNN runs on, as a thread pool. A plug-in may have loaded it privately, and the
// runtime that Epifuse links would then know nothing of the program's threads and settings.
#pragma once

#include <dlfcn.h>

#include <epifuse/threadpool.hpp>

namespace epifuse::bridge {

class HostOpenmp final : public threadpool_interop::threadpool_iface {
public:
    /// `runtime` is a handle for dlsym.
    explicit HostOpenmp(void* runtime) : runtime_(runtime) {}

    /// The runtimes of GNU, LLVM and Intel all have these functions.
    bool is_complete() const { return max_threads_ && in_parallel_ && thread_ && team_size_ && run_team_; }

    int get_num_threads() const override { return max_threads_(); }
    bool get_in_parallel() const override { return in_parallel_() != 0; }
    std::uint64_t get_flags() const override { return 0; }
    void wait() override {}

    void parallel_for(int parts, const std::function<void(int, int)>& run_part) override {
        auto run_share = [&] {
            for (int part = thread_(); part < parts; part += team_size_()) run_part(part, parts);
        };
        // The whole team meets, since libgomp ends the workers that a smaller one leaves out.
        constexpr unsigned whole_team = 0;
        run_team_([](void* share) { (*static_cast<decltype(run_share)*>(share))(); }, &run_share, whole_team,
                  0);
    }

private:
    using Query = int (*)();
    using RunTeam = void (*)(void (*member)(void*), void* data, unsigned threads, unsigned flags);

    Query find(const char* name) const { return reinterpret_cast<Query>(dlsym(runtime_, name)); }

    void* runtime_;
    Query max_threads_ = find("omp_get_max_threads");
    Query in_parallel_ = find("omp_in_parallel");
    Query thread_ = find("omp_get_thread_num");
    Query team_size_ = find("omp_get_num_threads");
    RunTeam run_team_ = reinterpret_cast<RunTeam>(dlsym(runtime_, "GOMP_parallel"));
};

}  // namespace epifuse::bridge
