// Each allocation of each call fails in turn.
#include <omp.h>

#include <functional>
#include <thread>

#include "support/programs.hpp"
#include "watched_memory.hpp"

namespace epifuse::test {
namespace {

class OutOfMemory : public testing::Test {
protected:
    /// OpenMP itself ends the process if it gets no memory for a team of threads.
    OutOfMemory() {
        omp_set_num_threads(1);
        set_primitive_cache_capacity(0);
    }
    ~OutOfMemory() override {
        omp_set_num_threads(threads_);
        set_primitive_cache_capacity(capacity_);
    }

private:
    int threads_ = omp_get_max_threads();
    int capacity_ = get_primitive_cache_capacity();
};

enum class Ending { untroubled, coped, refused, other_error };

/// `call` must leave its own allocations to before and after.
Ending ending_of(const std::function<void()>& call, std::int64_t first_refused, std::int64_t refusals) {
    watched.requests = 0;
    watched.first_refused = first_refused;
    watched.end_of_refused = first_refused + refusals;
    Ending ending = Ending::other_error;
    try {
        call();
        ending = watched.requests > first_refused ? Ending::coped : Ending::untroubled;
    } catch (const error& failure) {
        if (failure.status == epifuse_out_of_memory) ending = Ending::refused;
    } catch (const std::exception&) {
    }
    watched.end_of_refused = 0;
    return ending;
}

/// Memory runs out at each request in turn: for good, and then for that request alone. The first pass also
/// meets what the library sets up once, which the second would take for a leak.
void expect_survives(const char* what, const std::function<void()>& call) {
    int refused = 0;
    for (const std::int64_t refusals : {INT32_MAX, 1}) {
        for (std::int64_t request = 0;; ++request) {
            const std::int64_t blocks = watched.live_blocks, mapped = watched.mapped_bytes;
            const Ending ending = ending_of(call, request, refusals);
            if (ending == Ending::untroubled) break;
            refused += ending == Ending::refused ? 1 : 0;
            const bool leaks = watched.live_blocks != blocks || watched.mapped_bytes != mapped;
            ASSERT_NE(ending, Ending::other_error) << what << ", at request " << request;
            ASSERT_FALSE(refusals == 1 && leaks) << what << " leaks at request " << request;
        }
    }
    EXPECT_GT(refused, 0) << what;
}

TEST_F(OutOfMemory, Descriptors) {
    const dims sizes{2, 19, 3}, strides{100, 4, 1}, joined{2, 19, 3, 1};
    const std::vector order{2, 0, 1};
    const memory::desc blocked(sizes, dt::f32, tag::nCw16c);
    expect_survives("making them", [&] {
        memory::desc(sizes, dt::s8, tag::acb).permute_axes(order);
        memory::desc(sizes, dt::s8, strides).reshape(joined);
        memory(memory::desc::host_scalar(dt::f32), 1.f);
        memory(blocked, cpu());
    });
    for (const auto query :
         {&memory::desc::get_dims, &memory::desc::get_padded_dims, &memory::desc::get_strides,
          &memory::desc::get_padded_offsets, &memory::desc::get_inner_blks, &memory::desc::get_inner_idxs})
        expect_survives("a query", [&] { (blocked.*query)(); });
}

TEST_F(OutOfMemory, AttributesAndPrograms) {
    const memory::desc operand = plain({3, 4});
    const dims groups{32, 1};
    expect_survives("post-ops", [&] {
        post_ops ops;
        ops.append_binary(algorithm::binary_select, operand, operand);
        ops.append_sum();
        primitive_attr attr;
        attr.set_post_ops(ops);
        attr.set_scales(EPIFUSE_ARG_WEIGHTS, 3, groups);
        attr.set_zero_points(EPIFUSE_ARG_WEIGHTS, 3, groups);
        algorithm function{};
        memory::desc copy;
        attr.get_post_ops().get_params_binary(0, function, copy);
    });
    expect_survives("a program", [&] {
        program p;
        p.output("a name too long for a short string", operand);
        p.reduce("a name too long for a short string", reduction::max, p.index(0));
        p.store("dst", select(p.input("x", operand) > 0, exp(p.accumulator()), p.scalar("y")));
        primitive_attr attr;
        attr.set_program(p);
        attr.get_program();
    });
}

TEST_F(OutOfMemory, AnInputThatFailedCanBeDeclaredAgain) {
    const memory::desc operand = plain({3, 4});
    program p;
    Ending ending = Ending::refused;
    for (int request = 0; ending == Ending::refused; ++request)
        ending = ending_of([&] { p.input("x", operand); }, request, 1);
    EXPECT_EQ(ending, Ending::untroubled);
}

TEST_F(OutOfMemory, Primitives) {
    Chain chain;
    chain.binary(algorithm::binary_add, filled({{1, 19, 3, 3}, dt::f32, tag::nchw}, {1.f}))
        .eltwise(algorithm::eltwise_tanh)
        .zero_point(EPIFUSE_ARG_SRC, 1);
    const memory::desc src({1, 5, 3, 3}, dt::u8, tag::nhwc), plain_weights = plain({19, 5, 3, 3}, dt::s8);
    const memory::desc weights({19, 5, 3, 3}, dt::s8, tag::any), dst({1, 19, 3, 3}, dt::f32, tag::nChw16c);
    const dims ones{1, 1}, undilated{0, 0};
    const auto describe = [&] {
        return convolution_forward::primitive_desc(cpu(), prop_kind::forward, algorithm::convolution_direct,
                                                   src, weights, {}, dst, ones, undilated, ones, ones,
                                                   chain.attr);
    };
    expect_survives("a convolution", [&] { convolution_forward{describe()}; });
    const convolution_forward::primitive_desc pd = describe();
    expect_survives("its queries", [&] { pd.explain(), pd.get_primitive_attr(); });
    const memory from = filled<std::int8_t>(plain_weights, {1}), packed = poisoned(pd.weights_desc());
    expect_survives("packing", [&] { reorder(from, packed).execute(stream(cpu()), from, packed); });

    // A descriptor whose code could not be made gives a sound primitive later, through the cache too.
    set_primitive_cache_capacity(4);
    for (int request = 0; ending_of([&] { convolution_forward{pd}; }, request, 1) == Ending::refused;)
        ++request;
    const memory result = poisoned(dst);
    run(pd, chain.with(filled<std::uint8_t>(src, {2}), packed, result));
    EXPECT_THAT(values(result), testing::Each(testing::FloatEq(1)));
}

TEST_F(OutOfMemory, ExecutionLeavesDstAlone) {
    Bound p;
    const memory tops = poisoned(plain({5, 1})), dst = filled(plain({5, 19}), {-1.f});
    p.reduce(tops, reduction::max, p.code.accumulator());
    p.code.store("dst", p.code.accumulator());
    const memory src = filled(plain({5, 8}), {1.f}), weights = filled({{8, 19}, dt::f32, tag::ba}, {1.f});
    const Args args = Chain{{}, {}, p.args}.with(src, weights, dst);
    // With a run-time K it plans and generates in the call. A new thread has no scratch memory yet.
    const matmul work(
        {cpu(), plain({5, runtime}), {{runtime, 19}, dt::f32, tag::ba}, dst.get_desc(), p.attr()});
    for (int request = 0; contents<float>(dst)[0] == -1; ++request) {
        std::thread([&] {
            omp_set_num_threads(1);
            const Ending ending = ending_of([&] { run(work, args); }, request, INT32_MAX);
            EXPECT_NE(ending, Ending::other_error) << request;
            EXPECT_THAT(contents<float>(dst), testing::Each(ending == Ending::refused ? -1 : 8)) << request;
        }).join();
        ASSERT_FALSE(HasFailure());
    }
    EXPECT_THAT(contents<float>(tops), testing::Each(8));
}

TEST_F(OutOfMemory, Tiles) {
    const memory sums = filled(plain({4, 19}), {3.f}), dst = poisoned({{4, 19}, dt::bf16, tag::ba});
    const epilogue::primitive_desc pd(cpu(), sums.get_desc(), dst.get_desc(), {});
    const Args args{{EPIFUSE_ARG_DST, dst}};
    const std::function<void()> call = [&] {
        tile_epilogue tiles(pd, 4, 19);
        tiles.begin(args);
        tiles.apply(0, 0, 0, sums.get_data_handle(), 19);
        tiles.finish();
    };
    std::thread([&] { expect_survives("tiles", call); }).join();
    EXPECT_THAT(values(dst), testing::Each(3));
}

TEST_F(OutOfMemory, ASystemThatForbidsGeneratedCodeIsNamed) {
    const memory ones = filled(plain({8, 8}), {1.f}), dst = poisoned(plain({8, 8}));
    watched.make_executable = [](void*, std::size_t) { return errno = EACCES, -1; };
    EXPECT_THAT([&] { multiply(ones, ones, dst); },
                is_refused("of executable memory: Permission denied", epifuse_out_of_memory));
    watched.make_executable = nullptr;
    EXPECT_THAT(contents<float>(multiply(ones, ones, dst)), testing::Each(8));
}

}  // namespace
}  // namespace epifuse::test
