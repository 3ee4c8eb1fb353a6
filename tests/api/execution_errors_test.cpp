// Arguments that are refused at execution, before dst is written.
#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

class ExecutionErrors : public testing::Test {
protected:
    ExecutionErrors() {
        chain_.scale(EPIFUSE_ARG_WEIGHTS, 2).binary(algorithm::binary_add, filled(plain({1, 4}), {1.f}));
        work_ = matmul::primitive_desc(cpu(), plain({3, 2}), plain({2, 4}), plain({3, 4}), chain_.attr);
    }

    /// With `replacement` under `key`.
    void run_with(int key, const memory& replacement) const {
        Args args = chain_.with(filled(plain({3, 2}), {1.f}), filled(plain({2, 4}), {1.f}), dst_);
        replacement ? void(args[key] = replacement) : void(args.erase(key));
        run(work_, args);
    }

    void expect_refused(int key, const memory& replacement, const std::string& message) const {
        EXPECT_THAT([&] { run_with(key, replacement); }, is_refused(message));
        EXPECT_THAT(values(dst_), testing::Each(7)) << message;
    }

    Chain chain_;
    primitive work_;
    memory dst_ = filled(plain({3, 4}), {7.f});
};

TEST_F(ExecutionErrors, MissingArguments) {
    expect_refused(EPIFUSE_ARG_SRC, {}, "src is missing");
    expect_refused(EPIFUSE_ARG_DST, {}, "dst is missing");
    expect_refused(EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_WEIGHTS, {}, "weights scales is missing");
    expect_refused(operand_key(0), {}, "post-op 0 (binary_add): operand is missing");
    expect_refused(EPIFUSE_ARG_WEIGHTS, {plain({2, 4}), cpu(), EPIFUSE_MEMORY_NONE}, "weights has no buffer");
}

TEST_F(ExecutionErrors, MismatchedArguments) {
    expect_refused(EPIFUSE_ARG_SRC, poisoned(plain({4, 2})),
                   "src is f32 4x2 (strides 2x1), but the primitive was made for f32 3x2 (strides 2x1)");
    expect_refused(EPIFUSE_ARG_WEIGHTS, poisoned({{2, 4}, dt::f32, tag::ba}),
                   "weights is f32 2x4 (strides 1x2)");
    expect_refused(operand_key(0), poisoned(plain({1, 4}, dt::bf16)), "operand is bf16 1x4");
    expect_refused(
        EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_WEIGHTS, poisoned(plain({2, 2})),
        "weights scales are 4 values, as f32 2x2 (strides 2x1), but expected 1 dense values of f32");
    const memory roomy = poisoned(plain({8}));
    expect_refused(EPIFUSE_ARG_SRC, {plain({3, 2}), cpu(), static_cast<char*>(roomy.get_data_handle()) + 1},
                   "not aligned to 4 bytes");
}

TEST_F(ExecutionErrors, AxesOfSizeOneDoNotCount) {
    run_with(operand_key(0), filled(plain({4}), {10.f}));
    EXPECT_THAT(values(dst_), testing::Each(14));
}

TEST_F(ExecutionErrors, EmptyHandles) {
    EXPECT_THAT([] { run(matmul(), {}); }, is_refused("the primitive is empty"));
    EXPECT_THAT([&] { work_.execute(stream(), {}); }, is_refused("the stream is empty"));
}

}  // namespace
}  // namespace epifuse::test
