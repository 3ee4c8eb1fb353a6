#include <omp.h>

#include <filesystem>
#include <iostream>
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
    struct SerialPool : Pool {
        void wait() override {
            for (const auto& call : std::exchange(queued, {})) call();
        }
    };
    const auto count_threads = [] {
        return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
    };
    const auto report_threads = [&] {
        omp_set_num_threads(3);
        SerialPool pool;
        const auto at_first = count_threads();
        results_on(make_stream(cpu(), &pool));
        std::cerr << pool.most_calls << " calls, " << count_threads() - at_first << " threads on the pool, ";
        results_on(stream(cpu()));
        std::cerr << (count_threads() > at_first ? "some" : "none") << " without";
        std::_Exit(0);
    };
    // In a new process, since OpenMP would take the threads of earlier tests again.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(report_threads(), testing::ExitedWithCode(0), "3 calls, 0 threads on the pool, some without");
}

}  // namespace
}  // namespace epifuse::test
