// What the library owes to the thread that calls it: its registers, and a small stack.
#include <omp.h>
#include <pthread.h>

#include <functional>
#include <sstream>

#include "bench/run.hpp"
#include "call_watcher.hpp"
#include "random_cases.hpp"
#include "support/programs.hpp"

namespace epifuse::test {
namespace {

/// On the calling thread alone. Returns the reports of those that fail.
std::string run_random_cases(int seeds) {
    omp_set_num_threads(1);
    std::string failures;
    for (const std::string driver : {"matmul", "conv", "reorder", "gated", "standalone"})
        for (int seed = 0; seed < seeds; ++seed) {
            const bool has_program = seed % 4 == 0 || driver == "gated" || driver == "standalone";
            std::ostringstream report;
            const auto variety = has_program ? bench::Variety::programs : bench::Variety::full;
            if (bench::run(bench::random_case(driver, seed, variety), report) != 0) failures += report.str();
        }
    return failures;
}

TEST(CallingConvention, TheWatcherSeesARegisterChange) {
    const CallWatcher watcher;
    constexpr std::array<std::uint8_t, 4> increment_rbx_and_return{0x48, 0xff, 0xc3, 0xc3};
    auto* const page = static_cast<std::uint8_t*>(
        mmap(nullptr, 4, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::copy_n(increment_rbx_and_return.begin(), 4, page);
    mprotect(page, 4, PROT_READ | PROT_EXEC);
    for (std::uint8_t* entry : {page, page + 3}) reinterpret_cast<void (*)()>(entry)();
    munmap(page, 4);
    EXPECT_EQ(watcher.calls(), 2);
    EXPECT_EQ(watcher.bad_calls(), 1);
}

TEST(CallingConvention, EveryKernelKeepsIt) {
    // In a new process, so that the kernels which all primitives share are made under watch.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto watch_calls = [] {
        const CallWatcher watcher;
        std::cerr << run_random_cases(20) << "calls: " << watcher.calls() << ", bad: " << watcher.bad_calls();
        std::_Exit(0);
    };
    EXPECT_EXIT(watch_calls(), testing::ExitedWithCode(0), "^calls: [0-9]{4,}, bad: 0$");
}

void on_a_small_stack(std::function<void()> work) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    // A frame that is larger than the guard could step over it.
    pthread_attr_setguardsize(&attributes, 16 << 20);
    const auto start = [](void* erased) -> void* {
        omp_set_num_threads(1);
        (*static_cast<std::function<void()>*>(erased))();
        return nullptr;
    };
    pthread_t thread{};
    ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
}

TEST(SmallStack, HoldsRandomProblems) {
    on_a_small_stack([] { EXPECT_EQ(run_random_cases(20), ""); });
}

TEST(SmallStack, HoldsTheLongestChain) {
    on_a_small_stack([] {
        const memory ones = filled(plain({7, 7}), {1.f});
        Chain chain;
        for (int op = 0; op < 128; ++op) chain.select(ones, ones).binary(algorithm::binary_add, ones);
        EXPECT_THAT(values(multiply(ones, ones, poisoned(plain({7, 7})), chain)), testing::Each(7 + 128));
    });
}

TEST(SmallStack, HoldsTheLongestProgram) {
    on_a_small_stack([] {
        const memory ones = filled(plain({7, 7}), {1.f});
        Bound p;
        // Every value is alive until the last one is known, and each step depends on the one before.
        std::vector values_so_far{p.code.accumulator()};
        const expression one = p.input(ones);
        for (int step = 0; step < 2046; ++step) values_so_far.push_back(values_so_far.back() + one);
        expression sum = values_so_far.back();
        for (int step = 2045; step >= 0; --step) sum = sum + values_so_far[step];
        p.code.store("dst", sum);
        EXPECT_THAT(values(p.multiply(ones, ones, poisoned(plain({7, 7})))),
                    testing::Each(7 * 2047 + 2046 * 2047 / 2));
    });
}

}  // namespace
}  // namespace epifuse::test
