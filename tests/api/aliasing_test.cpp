// Buffers that overlap, and buffers that are far apart.
#include <sys/mman.h>

#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

using testing::Each;

TEST(Aliasing, OperandThatIsDstReadsTheOldDst) {
    for (const tag layout : {tag::ab, tag::ba}) {
        const memory dst = filled({{4, 32}, dt::f32, layout}, {2.f});
        multiply(filled(plain({4, 4096}), {1.f}), filled(plain({4096, 32}), {1.f}), dst,
                 Chain().binary(algorithm::binary_mul, dst));
        EXPECT_THAT(values(dst), Each(8192));
    }
}

TEST(Aliasing, ConvolutionOverItsOwnSrcIsRefused) {
    const memory image = filled({{1, 4, 5, 5}, dt::f32, tag::nhwc}, {3.f});
    const memory weights = filled(plain({4, 4, 3, 3}), {1.f});
    const auto pd = convolution_of(image.get_desc(), weights.get_desc(), image.get_desc(), 1);
    EXPECT_THAT([&] { run(pd, Chain().with(image, weights, image)); }, is_refused("src overlaps dst"));
    EXPECT_THAT(values(image), Each(3));
}

TEST(Aliasing, OperandInDstUnderAnotherLayoutIsRefused) {
    const memory dst = filled(plain({4, 4}), {2.f});
    const memory ones = filled(plain({4, 4}), {1.f});
    const memory transposed({{4, 4}, dt::f32, tag::ba}, cpu(), dst.get_data_handle());
    EXPECT_THAT([&] { multiply(ones, ones, dst, Chain().binary(algorithm::binary_add, transposed)); },
                is_refused("post-op 0 (binary_add): operand overlaps dst"));
    EXPECT_THAT(values(dst), Each(2));
}

TEST(Aliasing, ColumnHalvesOfOneMatrixAreApart) {
    const memory whole = filled(plain({3, 8}), {1.f});
    const memory weights = filled(plain({4, 4}), {1.f});
    const auto columns_from = [&](int first) {
        return memory({{3, 4}, dt::f32, dims{8, 1}}, cpu(),
                      static_cast<float*>(whole.get_data_handle()) + first);
    };
    multiply(columns_from(0), weights, columns_from(4));
    EXPECT_EQ(values(whole), values(filled(plain({3, 8}), {1.f, 1.f, 1.f, 1.f, 4.f, 4.f, 4.f, 4.f})));
    EXPECT_THAT([&] { multiply(columns_from(0), weights, columns_from(3)); }, is_refused("src overlaps dst"));
}

TEST(Aliasing, ReorderMayRunInPlace) {
    const memory tensor = filled(plain({3, 70}), {2.f});
    Chain chain;
    chain.scale(EPIFUSE_ARG_SRC, 3);
    run(reorder(tensor, tensor, chain.attr), chain.with(tensor, {}, tensor));
    EXPECT_THAT(values(tensor), Each(6));
}

TEST(Aliasing, BiasOfAMatmulMayBeDst) {
    const memory dst = filled(plain({4, 4}), {2.f});
    const memory ones = filled(plain({4, 4}), {1.f});
    Args args = Chain().with(ones, ones, dst);
    args[EPIFUSE_ARG_BIAS] = dst;
    run(matmul({cpu(), ones.get_desc(), ones.get_desc(), dst.get_desc(), dst.get_desc()}), args);
    EXPECT_THAT(values(dst), Each(6));
}

TEST(Aliasing, AProgramMayReadDstButNoOtherOutput) {
    const memory dst = filled(plain({4, 4}), {2.f});
    const memory copy = poisoned(plain({4, 4}));
    program p;
    const expression sum = p.accumulator() + p.input("old", dst.get_desc());
    p.output("copy", copy.get_desc());
    p.store("copy", sum);
    p.store("dst", sum);
    primitive_attr attr;
    attr.set_program(p);
    const epilogue doubling({cpu(), dst.get_desc(), memory::desc(), dst.get_desc(), attr});
    Args args{{EPIFUSE_ARG_SRC, dst}, {EPIFUSE_ARG_DST, dst}, {p.key("old"), dst}, {p.key("copy"), copy}};
    run(doubling, args);
    EXPECT_THAT(values(dst), Each(4));
    EXPECT_THAT(values(copy), Each(4));
    args[p.key("old")] = copy;
    EXPECT_THAT([&] { run(doubling, args); }, is_refused("overlaps"));
}

TEST(Offsets, RowsMayBeGigabytesApart) {
    constexpr memory::dim stride = memory::dim{1} << 29;
    for (const dims& strides : {dims{stride, 1}, dims{1, stride}}) {
        const memory::desc spread({9, 9}, dt::f32, strides);
        void* const pages = mmap(nullptr, spread.get_size(), PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        ASSERT_NE(pages, MAP_FAILED);  // NOLINT(*-no-int-to-ptr)
        const memory far(spread, cpu(), pages);
        const memory a = filled(plain({9, 9}), {1.f, 2.f, 3.f, 4.f, 5.f, 6.f, 7.f});
        const memory near = multiply(a, a, poisoned(plain({9, 9})));
        const auto with = [&](const memory& src, const memory& weights, const memory& operand) {
            return values(multiply(src, weights, poisoned(plain({9, 9})),
                                   Chain().binary(algorithm::binary_add, operand)));
        };

        multiply(a, a, far);
        for (memory::dim i = 0; i < 81; ++i)
            ASSERT_EQ(static_cast<float*>(pages)[i / 9 * strides[0] + i % 9 * strides[1]],
                      contents<float>(near)[i]);
        EXPECT_EQ(with(a, a, far), with(a, a, near));
        EXPECT_EQ(with(far, a, a), with(near, a, a));
        EXPECT_EQ(with(a, far, a), with(a, near, a));
        munmap(pages, spread.get_size());
    }
}

}  // namespace
}  // namespace epifuse::test
