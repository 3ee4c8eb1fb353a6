#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

using testing::ElementsAre;

TEST(MemoryDesc, TagsAndStridesDescribeTheSameLayouts) {
    EXPECT_EQ(memory::desc({2, 3, 4, 5}, dt::f32, tag::nhwc),
              memory::desc({2, 3, 4, 5}, dt::f32, dims{60, 1, 15, 3}));
    EXPECT_NE(memory::desc({2, 3, 4, 5}, dt::f32, tag::nhwc), memory::desc({2, 3, 4, 5}, dt::f32, tag::nchw));
    EXPECT_EQ(memory::desc({2, 1, 4, 5}, dt::f32, tag::nhwc), memory::desc({2, 1, 4, 5}, dt::f32, tag::nchw));
    EXPECT_EQ(memory::desc({2, 3, 4, 5}, dt::s8, tag::NChw16n16c),
              memory::desc::from_tag({2, 3, 4, 5}, dt::s8, "ABcd16a16b"));
    EXPECT_EQ(memory::desc(dims(12, 2), dt::u8, tag::abcdefghijlk).get_strides().back(), 2);
}

TEST(MemoryDesc, Queries) {
    const memory::desc blocked = memory::desc::from_tag({19, 5, 3}, dt::bf16, "ABc4b16a2b");
    EXPECT_THAT(blocked.get_padded_dims(), ElementsAre(32, 8, 3));
    EXPECT_THAT(blocked.get_strides(), ElementsAre(384, 384, 128));
    EXPECT_THAT(blocked.get_inner_blks(), ElementsAre(4, 16, 2));
    EXPECT_THAT(blocked.get_inner_idxs(), ElementsAre(1, 0, 1));
    EXPECT_EQ(blocked.get_size(), 32U * 8 * 3 * 2);
    EXPECT_EQ(memory::desc({3, 4}, dt::f32, dims{10, 1}).get_size(), 120U);
    EXPECT_EQ(plain({3, 0}).get_size(), 0U);
    EXPECT_EQ(memory::desc({3, 4}, dt::f32, tag::any).get_format_kind(), memory::format_kind::any);
    EXPECT_TRUE(memory::desc().is_zero());
    EXPECT_TRUE(memory::desc({3}, dt::undef, tag::undef).is_zero());
    EXPECT_EQ(memory::desc().get_ndims(), 0);
}

TEST(MemoryDesc, Reshape) {
    EXPECT_EQ(plain({2, 3, 4}).reshape({1, 6, 2, 1, 2}), plain({1, 6, 2, 1, 2}));
    EXPECT_EQ(memory::desc({2, 3, 4, 5}, dt::f32, tag::nhwc).reshape({2, 3, 20}),
              memory::desc({2, 3, 20}, dt::f32, tag::nwc));
    EXPECT_EQ(memory::desc({2, 19, 4, 5}, dt::f32, tag::nChw16c).reshape({2, 19, 20}),
              memory::desc({2, 19, 20}, dt::f32, tag::nCw16c));
    EXPECT_EQ(memory::desc({1, 1, 4, 5}, dt::f32, tag::nChw8c).reshape({1, 1, 20}),
              memory::desc({1, 1, 20}, dt::f32, tag::nCw8c));
    EXPECT_THAT([] { plain({2, 3}).reshape({7}); }, is_refused("numbers of elements differ"));
    EXPECT_THAT([] { memory::desc({2, 3}, dt::f32, tag::ba).reshape({6}); }, is_refused("must be dense"));
    EXPECT_TRUE(plain({2, 3}).reshape({7}, true).is_zero());
}

TEST(MemoryDesc, PermuteAxes) {
    EXPECT_EQ(plain({2, 3, 4}).permute_axes({2, 0, 1}), memory::desc({3, 4, 2}, dt::f32, tag::cab));
    EXPECT_THAT([] { plain({2, 3}).permute_axes({0, 0}); }, is_refused("(0, 0) is no permutation"));
}

TEST(MemoryDesc, BadDescriptorsAndLimits) {
    EXPECT_THAT([] { plain({2, -3}); }, is_refused("axis 1 has a negative size"));
    EXPECT_THAT([] { plain(dims(13, 1)); }, is_refused("rank 13 is past the limit of 12"));
    EXPECT_THAT([] { plain({INT64_MAX, INT64_MAX}); }, is_refused("limit of 2^48 bytes"));
    EXPECT_THAT([] { memory::desc({3, 2}, dt::f32, dims{INT64_MAX, 1}); }, is_refused("limit of 2^48 bytes"));
    EXPECT_THAT([] { plain({2}, dt::undef); }, is_refused("data type 0"));
    EXPECT_THAT([] { memory::desc({2, 3}, dt::f32, tag::nchw); }, is_refused("rank 2 has no axis 'c'"));
    for (const char* bad :
         {"", "a", "aa", "aB", "ab16b", "aB16", "aB0b", "aB-4b", "aB99999999999999999999b", "a b"})
        EXPECT_THAT(
            [&] {
                memory::desc::from_tag({2, 3}, dt::f32, bad);
            },
            is_refused("does not describe tensor 2x3"))
            << bad;
}

TEST(Memory, CopiesShareTheirHandle) {
    const memory tensor(plain({2}), cpu(), EPIFUSE_MEMORY_NONE);
    const Args args{{EPIFUSE_ARG_SRC, tensor}};
    EXPECT_EQ(tensor.get_data_handle(), nullptr);
    std::vector<float> buffer{1, 2};
    tensor.set_data_handle(buffer.data());
    EXPECT_THAT(values(args.at(EPIFUSE_ARG_SRC)), ElementsAre(1, 2));
    EXPECT_THAT([] { memory({{2}, dt::f32, tag::any}, cpu()); }, is_refused("needs a layout"));
    EXPECT_THAT([] { memory().get_desc(); }, is_refused("empty"));
}

}  // namespace
}  // namespace epifuse::test
