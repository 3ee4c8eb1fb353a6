#include "support/programs.hpp"

namespace epifuse::test {
namespace {

/// A callable that writes a program and asks for a 3x4 matmul with it.
template <class Write>
auto requesting(Write write) {
    return [=] {
        Bound p;
        write(p.code);
        matmul::primitive_desc(cpu(), plain({3, 2}), plain({2, 4}), plain({3, 4}), p.attr());
    };
}

TEST(ProgramErrors, AValueOfAnotherProgramIsNamed) {
    program other;
    const expression mask = other.input("mask", plain({4}));
    EXPECT_THAT(requesting([&](program& p) { p.accumulator() * mask; }),
                is_refused("argument 1 of binary_mul is input 'mask' of another program"));
    EXPECT_THAT(requesting([&](program& p) { p.store("dst", exp(mask)); }),
                is_refused("the value for output 'dst' is step 1 (eltwise_exp) of another program"));
    EXPECT_THAT([] { exp(expression(1)); }, is_refused("eltwise_exp has only plain numbers"));
}

TEST(ProgramErrors, EachOutputIsWrittenOnce) {
    EXPECT_THAT(requesting([](program& p) { p.accumulator(); }), is_refused("output 'dst' is never written"));
    EXPECT_THAT(requesting([](program& p) {
                    p.output("amax", plain({1}));
                    p.store("dst", p.accumulator());
                }),
                is_refused("output 'amax' is never written"));
    EXPECT_THAT(requesting([](program& p) {
                    p.store("dst", 1);
                    p.store("dst", 2);
                }),
                is_refused("output 'dst' is written twice"));
    EXPECT_THAT(requesting([](program& p) { p.store("y", 1); }), is_refused("no output 'y'"));
    EXPECT_THAT(requesting([](program& p) { p.reduce("dst", reduction::sum, 1); }),
                is_refused("dst cannot be a reduction"));
    EXPECT_THAT(requesting([](program& p) { p.output("dst", plain({1})); }),
                is_refused("of that name already"));
}

TEST(ProgramErrors, AShapeThatDoesNotFitIsNamed) {
    EXPECT_THAT(requesting([](program& p) {
                    p.store("dst", p.input("mask", plain({3, 5})));
                }),
                is_refused("input 'mask' 3x5 does not broadcast to dst 3x4: axis 1 is 5, expected 4 or 1"));
    const auto storing_to = [](const memory::desc& desc) {
        return requesting([=](program& p) {
            p.output("y", desc);
            p.store("y", 1);
            p.store("dst", 1);
        });
    };
    EXPECT_THAT(storing_to(plain({2, 4})), is_refused("output 'y' 2x4 does not broadcast"));
    EXPECT_THAT(storing_to(plain({3, 1})),
                is_refused("output 'y' 3x1 is stored, so it needs the sizes of dst 3x4"));
    EXPECT_THAT(storing_to({{3, 4}, dt::f32, {1, 1}}), is_refused("interleave or overlap"));
    EXPECT_THAT(requesting([](program& p) { p.store("dst", p.index(2)); }),
                is_refused("index along axis 2, but dst 3x4"));
}

TEST(ProgramErrors, TheRequestMustSuitTheProgram) {
    EXPECT_THAT(requesting([](program& p) { p.store("dst", p.accumulator(1)); }),
                is_refused("only a gated_matmul has two"));
    Bound p;
    p.code.store("dst", p.code.accumulator());
    EXPECT_THAT([&] { p.apply({}, poisoned(plain({2}))); },
                is_refused("accumulator 0, but the request has none"));
    primitive_attr both = Chain().eltwise(algorithm::eltwise_relu).attr;
    const auto gated = [&] {
        gated_matmul::primitive_desc(cpu(), plain({3, 2}), plain({2, 4}), plain({3, 4}), both);
    };
    EXPECT_THAT(gated, is_refused("a gated_matmul needs a program"));
    both.set_program(p.code);
    EXPECT_THAT(gated, is_refused("both post-ops and a program"));
}

TEST(ProgramErrors, LimitsAreNamed) {
    program p;
    expression x = p.accumulator();
    for (int step = 1; step < 4096; ++step) x = abs(x);
    EXPECT_THAT([&] { abs(x); }, is_refused("limit of 4096"));
    for (int tensor = 0; tensor < 256; ++tensor) p.output(std::to_string(tensor), plain({1}));
    EXPECT_THAT([&] { p.output("last", plain({1})); },
                is_refused("output 'last' is past the limit of 256 tensors"));
}

TEST(ProgramErrors, OutputsMayNotOverlap) {
    Bound p;
    const memory dst = filled(plain({3, 4}), {7.f});
    p.store(dst, 1);
    p.code.store("dst", 2);
    EXPECT_THAT([&] { p.apply({}, dst); }, is_refused("output '0' overlaps dst"));
    EXPECT_THAT(values(dst), testing::Each(7));
}

TEST(ProgramErrors, AnEpilogueRefusesWhatBelongsInsideTheSum) {
    const auto request = [](const primitive_attr& attr, const memory::desc& sums) {
        return [=] { epilogue::primitive_desc(cpu(), sums, plain({3, 4}), attr); };
    };
    EXPECT_THAT(request(Chain().zero_point(EPIFUSE_ARG_SRC, 1).attr, plain({3, 4}, dt::s32)),
                is_refused("inside the sum"));
    primitive_attr along_k;
    along_k.set_scales_mask(EPIFUSE_ARG_WEIGHTS, 3);
    EXPECT_THAT(request(along_k, plain({3, 4})), is_refused("do not vary along K"));
    EXPECT_THAT(request(along_k, {}), is_refused("need an accumulator"));
    EXPECT_THAT(request({}, plain({1, 4})), is_refused("the accumulator 1x4 must have the sizes of dst 3x4"));
}

TEST(ProgramErrors, TilesLieOnTheirGrid) {
    const memory dst = filled(plain({2, 10, 20}), {7.f});
    const epilogue::primitive_desc pd(cpu(), dst.get_desc(), dst.get_desc(), {});
    EXPECT_THAT([&] { tile_epilogue(pd, 0, 8); }, is_refused("has no elements"));
    tile_epilogue tiles(pd, 4, 8);
    const std::vector<float> sums(32);
    EXPECT_THAT([&] { tiles.apply(0, 0, 0, sums.data(), 8); }, is_refused("call begin first"));
    EXPECT_THAT([&] { tiles.begin({}); }, is_refused("dst is missing"));
    tiles.begin({{EPIFUSE_ARG_DST, dst}});
    for (const dims& at : {dims{2, 0, 0}, {0, 12, 0}, {0, -4, 0}, {0, 2, 0}, {0, 0, 24}, {0, 0, 4}})
        EXPECT_THAT([&] { tiles.apply(at[0], at[1], at[2], sums.data(), 8); },
                    is_refused("no tile of 4x8 starts at"));
    EXPECT_THAT([&] { tiles.apply(0, 0, 0, nullptr, 8); }, is_refused("is null"));
    EXPECT_THAT(values(dst), testing::Each(7));
}

}  // namespace
}  // namespace epifuse::test
