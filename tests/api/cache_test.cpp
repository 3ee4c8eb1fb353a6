#include <thread>

#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

class Cache : public testing::Test {
protected:
    Cache() { set_primitive_cache_capacity(0); }
    ~Cache() override { set_primitive_cache_capacity(saved_); }

    /// Makes and runs a matmul whose code holds `number`.
    static void use(int number) {
        const memory ones = filled(plain({8, 8}), {1.f});
        const Chain chain = Chain().eltwise(algorithm::eltwise_linear, 1, static_cast<float>(number));
        EXPECT_THAT(contents<float>(multiply(ones, ones, poisoned(plain({8, 8})), chain)),
                    testing::Each(8 + number));
    }

    static bool generates(int number) {
        const std::size_t before = get_primitive_cache_stats().misses;
        use(number);
        return get_primitive_cache_stats().misses > before;
    }

private:
    int saved_ = get_primitive_cache_capacity();
};

TEST_F(Cache, DropsWhatWasUsedLongestAgo) {
    set_primitive_cache_capacity(2);
    EXPECT_TRUE(generates(1));
    EXPECT_TRUE(generates(2));
    EXPECT_FALSE(generates(1));
    EXPECT_TRUE(generates(3));
    EXPECT_FALSE(generates(1));
    EXPECT_TRUE(generates(2));
    EXPECT_EQ(get_primitive_cache_stats().size, 2U);
}

TEST_F(Cache, CanBeTurnedOffUnderALivePrimitive) {
    set_primitive_cache_capacity(4);
    const memory ones = filled(plain({8, 8}), {1.f}), dst = poisoned(plain({8, 8}));
    const matmul work({cpu(), ones.get_desc(), ones.get_desc(), dst.get_desc()});
    set_primitive_cache_capacity(0);
    EXPECT_EQ(get_primitive_cache_stats().size, 0U);
    EXPECT_TRUE(generates(1));
    EXPECT_TRUE(generates(1));
    run(work, Chain().with(ones, ones, dst));
    EXPECT_THAT(contents<float>(dst), testing::Each(8));
    EXPECT_THAT([] { set_primitive_cache_capacity(-1); }, is_refused("negative"));
}

TEST_F(Cache, ThreadsShareItWhileItsCapacityChanges) {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread)
        threads.emplace_back([thread] {
            for (int turn = 0; turn < 50; ++turn) {
                if (thread == 0) set_primitive_cache_capacity(turn % 4);
                use(turn % 5);
                EXPECT_LE(get_primitive_cache_stats().size, 3U);
            }
        });
}

}  // namespace
}  // namespace epifuse::test
