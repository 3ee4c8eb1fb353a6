#include <omp.h>

#include <filesystem>
#include <set>
#include <thread>
#include <utility>

#include "support/programs.hpp"

namespace epifuse::test {
namespace {

using threadpool_interop::make_stream;

/// Starts nothing before `wait` if it is asynchronous, which shows a call that fails to wait.
struct Pool : threadpool_interop::threadpool_iface {
    std::uint64_t flags = 0;
    bool is_worker = false;
    int most_calls = 0;
    std::vector<std::function<void()>> queued;

    int get_num_threads() const override { return 3; }
    bool get_in_parallel() const override { return is_worker; }
    std::uint64_t get_flags() const override { return flags; }
    void parallel_for(int n, const std::function<void(int, int)>& fn) override {
        most_calls = std::max(most_calls, n);
        for (int i = 0; i < n; ++i) queued.emplace_back([=] { fn(i, n); });
        if (flags != ASYNCHRONOUS) wait();
    }
    void wait() override {
        const std::vector<std::jthread> threads(queued.begin(), queued.end());
        queued.clear();
    }
};

/// A matmul with a reduction, and a reorder, all large enough for several threads.
std::vector<float> results_on(const stream& queue) {
    Bound p;
    const memory dst = poisoned(plain({300, 200})), sums = poisoned(plain({200})),
                 copy = poisoned({{300, 200}, dt::f32, tag::ba});
    p.code.store("dst", p.code.accumulator());
    p.reduce(sums, reduction::sum, p.code.accumulator());
    matmul({cpu(), plain({300, 64}), plain({64, 200}), dst.get_desc(), p.attr()})
        .execute(queue, Chain{{}, {}, p.args}.with(noise(plain({300, 64})), noise(plain({64, 200})), dst));
    reorder(dst, copy).execute(queue, dst, copy);
    std::vector<float> all = contents<float>(copy);
    for (const float sum : contents<float>(sums)) all.push_back(sum);
    return all;
}

TEST(Threadpool, GivesTheSameBitsAsOpenMp) {
    const std::vector<float> expected = results_on(stream(cpu()));
    for (const std::uint64_t flags : {std::uint64_t{0}, Pool::ASYNCHRONOUS}) {
        Pool pool;
        pool.flags = flags;
        const stream queue = make_stream(cpu(), &pool);
        EXPECT_EQ(threadpool_interop::get_threadpool(queue), &pool);
        EXPECT_EQ(results_on(queue), expected);
        EXPECT_EQ(pool.most_calls, 3);
    }
    Pool entered;
    entered.is_worker = true;
    EXPECT_EQ(results_on(make_stream(cpu(), &entered)), expected);
    EXPECT_EQ(entered.most_calls, 0);
    EXPECT_EQ(results_on(make_stream(cpu(), nullptr)), expected);
}

TEST(Threadpool, StartsNoOpenMpThreads) {
    const auto all_threads = [] {
        return std::set<std::filesystem::path>(std::filesystem::directory_iterator("/proc/self/task"), {});
    };
    // Each thread has a team of its own, which lives as long as it does.
    const auto threads_started_on = [&](const stream& queue) {
        std::size_t started = 0;
        std::thread([&] {
            omp_set_num_threads(3);
            const auto before = all_threads();
            results_on(queue);
            for (const auto& thread : all_threads()) started += 1 - before.count(thread);
        }).join();
        return started;
    };
    struct SerialPool : Pool {
        void wait() override {
            for (const auto& call : std::exchange(queued, {})) call();
        }
    } pool;
    EXPECT_EQ(threads_started_on(make_stream(cpu(), &pool)), 0U);
    EXPECT_EQ(pool.most_calls, 3);
    EXPECT_GT(threads_started_on(stream(cpu())), 0U);
}

}  // namespace
}  // namespace epifuse::test
