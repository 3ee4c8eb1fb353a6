// Offsets, lengths and indices that are out of range. The host cannot check them, so no kernel may trust
// them.
#include <epifuse/ocl.hpp>

#include "gpu_tensors.hpp"

namespace epifuse::test {
namespace {

using testing::ElementsAre;

memory integers(const memory::dims& sizes, const std::vector<std::int32_t>& values) {
    return uploaded(filled<std::int32_t>(plain(sizes, dt::s32), values));
}

std::vector<float> results_of(const primitive& work, const Args& args) {
    stream queue(gpu());
    work.execute(queue, args);
    queue.wait();
    return downloaded(args.at(EPIFUSE_ARG_DST));
}

TEST(GpuIndices, GroupsEndWithinDstAndMissingRowsAreZeros) {
    const memory tokens = uploaded(filled<float>(plain({2, 1}), {1, 2}));
    const memory weights = uploaded(filled<float>(plain({3, 1, 1}), {10, 100, 1000}));
    const memory dst(memory::desc::grouped({5, 1}, dt::f32, 0, 3), gpu());
    primitive_attr attr;
    attr.set_src_row_indices();
    const matmul layer({gpu(), tokens.get_desc(), weights.get_desc(), dst.get_desc(), attr});
    const auto results = [&](const std::vector<std::int32_t>& ends, const std::vector<std::int32_t>& rows) {
        auto* const offsets = dst.map_data<std::int32_t>(1);
        std::ranges::copy(ends, offsets);
        dst.unmap_data(offsets, 1);
        return results_of(layer, {{EPIFUSE_ARG_SRC, tokens},
                                  {EPIFUSE_ARG_SRC_ROWS, integers({5}, rows)},
                                  {EPIFUSE_ARG_WEIGHTS, weights},
                                  {EPIFUSE_ARG_DST, dst}});
    };
    EXPECT_THAT(results({2, -7, INT32_MAX}, {0, 1, 2, -1, 1}), ElementsAre(10, 20, 0, 0, 2000));
    // The rows after the last group stay as they are.
    EXPECT_THAT(results({0, 1, 3}, {1, 1, 0, 0, 0}), ElementsAre(200, 2000, 1000, 0, 2000));
}

TEST(GpuIndices, FallingOffsetsGiveEachRowOneExpertAndNoTokensGiveZeros) {
    const memory gains = uploaded(filled<float>(plain({3, 1, 1}), {1, 2, 3}));
    const memory weights = uploaded(filled<std::int8_t>(plain({3, 1, 1}, dt::s8), {1}));
    const memory dst(memory::desc::grouped({4, 1}, dt::f32, 0, 3), gpu());
    const memory ends = integers({3}, {3, 1, 4});
    ocl_interop::set_mem_object(dst, ocl_interop::get_mem_object(ends), 1);
    EXPECT_EQ(ocl_interop::get_mem_object(dst, 1), ocl_interop::get_mem_object(ends));
    Chain chain;
    chain.binary(algorithm::binary_add, gains);
    chain.attr.set_src_row_indices();
    chain.attr.set_dynamic_src_quantization();
    chain.attr.set_fpmath_mode(fpmath_mode::strict, true);
    chain.args[EPIFUSE_ARG_SRC_ROWS] = integers({4}, {0});
    const matmul layer({gpu(), plain({0, 1}), weights.get_desc(), dst.get_desc(), chain.attr});
    EXPECT_THAT(results_of(layer, chain.with({}, weights, dst)), ElementsAre(1, 1, 1, 3));
}

TEST(GpuIndices, LengthsAreClampedAndMissingPagesAreLeftOut) {
    const memory queries = uploaded(filled<float>(plain({3, 1, 1, 1}), {0}));
    const memory pages = uploaded(filled<float>(plain({2, 1, 2, 1}), {1, 3, 10, 30}));
    const memory lengths = integers({3}, {INT32_MAX, -1, 4});
    const memory table = integers({3, 2}, {0, 1, 0, 1, -5, 1});
    const memory dst = uploaded(poisoned(queries.get_desc()));
    const attention layer({gpu(), queries.get_desc(), pages.get_desc(), pages.get_desc(), dst.get_desc(),
                           attention::sequences{{}, lengths.get_desc(), table.get_desc()}, primitive_attr()});
    EXPECT_THAT(results_of(layer, {{EPIFUSE_ARG_QUERIES, queries},
                                   {EPIFUSE_ARG_KEYS, pages},
                                   {EPIFUSE_ARG_VALUES, pages},
                                   {EPIFUSE_ARG_KEY_LENGTHS, lengths},
                                   {EPIFUSE_ARG_PAGE_TABLE, table},
                                   {EPIFUSE_ARG_DST, dst}}),
                ElementsAre(11, 0, 20));
}

}  // namespace
}  // namespace epifuse::test
