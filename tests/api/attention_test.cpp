// What the driver cannot check of attention: refusals, untouched memory and scratch.
#include <regex>

#include "support/programs.hpp"

namespace epifuse::test {
namespace {

using testing::Each;
using testing::FloatNear;

memory integers(const dims& sizes, const std::vector<std::int32_t>& pattern) {
    return filled(plain(sizes, dt::s32), pattern);
}

Args with_tensors(Args args, const memory& queries, const memory& keys, const memory& values,
                  const memory& dst) {
    args.insert({{EPIFUSE_ARG_QUERIES, queries},
                 {EPIFUSE_ARG_KEYS, keys},
                 {EPIFUSE_ARG_VALUES, values},
                 {EPIFUSE_ARG_DST, dst}});
    return args;
}

TEST(Attention, BadLengthsAndPagesAreRefusedBeforeAnythingIsWritten) {
    const memory queries = noise(plain({2, 1, 3, 8})), cache = noise(plain({5, 1, 4, 8})),
                 dst = filled(plain({2, 1, 3, 8}), {7.f});
    const attention::sequences sequences{plain({2}, dt::s32), plain({2}, dt::s32), plain({2, 2}, dt::s32)};
    const attention layer(
        {cpu(), queries.get_desc(), cache.get_desc(), cache.get_desc(), dst.get_desc(), sequences, {}});
    const auto call = [&](std::int32_t query_length, std::int32_t key_length, std::int32_t page) {
        return [=] {
            run(layer, with_tensors({{EPIFUSE_ARG_QUERY_LENGTHS, integers({2}, {3, query_length})},
                                     {EPIFUSE_ARG_KEY_LENGTHS, integers({2}, {8, key_length})},
                                     {EPIFUSE_ARG_PAGE_TABLE, integers({2, 2}, {0, 1, 2, page})}},
                                    queries, cache, cache, dst));
        };
    };
    EXPECT_THAT(call(4, 8, 3), is_refused("sequence 1 has the query length 4, expected 0 to 3"));
    EXPECT_THAT(call(3, -1, 3), is_refused("sequence 1 has the key length -1, expected 0 to 8"));
    EXPECT_THAT(call(3, 9, 3), is_refused("key length 9"));
    EXPECT_THAT(call(3, 5, 5),
                is_refused("entry 1 of sequence 1 in the page table is 5, but the keys have 5 pages"));
    EXPECT_THAT(call(3, 5, -1), is_refused("page table is -1"));
    EXPECT_THAT(values(dst), Each(7));
    call(3, 4, -1)();
    EXPECT_THAT(values(dst), Each(FloatNear(0, 1)));
}

TEST(Attention, KeysThatTheMaskKillsAreNeverRead) {
    for (const memory::dim count : {1, 40}) {
        for (const bool is_added : {false, true}) {
            const memory::desc cache = plain({1, 1, 1024, 16});
            const UnreadableStart buffer(cache.get_size() / 2, cache.get_size());
            std::fill_n(static_cast<float*>(buffer.data()) + 512 * 16, 512 * 16, 3.f);
            const memory keys(cache, cpu(), buffer.data()), queries = noise(plain({1, 1, count, 16})),
                                                            dst = poisoned(queries.get_desc());
            Bound p;
            const expression is_seen = p.code.index(3) >= p.code.index(2) + p.input(integers({1}, {512}));
            const expression score = p.code.accumulator() * 0.25f;
            p.code.store(
                "dst", is_added ? score + select(is_seen, 0, -INFINITY) : select(is_seen, score, -INFINITY));
            run(attention::primitive_desc(cpu(), queries.get_desc(), cache, cache, dst.get_desc(), p.attr()),
                with_tensors(p.args, queries, keys, keys, dst));
            EXPECT_THAT(values(dst), Each(FloatNear(3, 1e-4)));
        }
    }
}

TEST(Attention, AQueryWithoutKeysGivesZeros) {
    for (const memory::dim keys : {0, 50}) {
        const memory queries = noise(plain({1, 2, 20, 8})), cache = poisoned(plain({1, 2, keys, 8})),
                     dst = poisoned(queries.get_desc());
        Bound p;
        p.code.store("dst", select(p.input(filled(plain({1}), {0.f})), p.code.accumulator(), -INFINITY));
        run(attention::primitive_desc(cpu(), queries.get_desc(), cache.get_desc(), cache.get_desc(),
                                      dst.get_desc(), p.attr()),
            with_tensors(p.args, queries, cache, cache, dst));
        EXPECT_THAT(values(dst), Each(0));
    }
}

TEST(Attention, ScratchMemoryDoesNotGrowWithTheLength) {
    const auto scratch = [](memory::dim length) {
        const memory::desc all = plain({1, 12, length, 64});
        const std::string plan = attention::primitive_desc(cpu(), all, all, all, all).explain();
        return plan.substr(plan.find("scratch: "));
    };
    EXPECT_EQ(scratch(2048), scratch(1 << 17));
}

TEST(Attention, BadRequestsAreRefusedByName) {
    const memory::desc rows = plain({2, 4, 3, 8}), cache = plain({2, 2, 5, 8});
    const auto create = [&](const memory::desc& keys, const memory::desc& values,
                            const primitive_attr& attr = {}, const attention::sequences& sequences = {}) {
        return [=] { attention::primitive_desc(cpu(), rows, keys, values, rows, sequences, attr); };
    };
    EXPECT_THAT(create(plain({2, 5, 8}), cache), is_refused("4 axes in keys"));
    EXPECT_THAT(create(plain({2, 3, 5, 8}), plain({2, 3, 5, 8})),
                is_refused("3 key heads do not divide 4 heads"));
    EXPECT_THAT(create(cache, plain({2, 2, 6, 8})), is_refused("differ only in their last axis"));
    EXPECT_THAT(create(plain({2, 2, 5, 9}), cache), is_refused("a query and a key must have the same size"));
    EXPECT_THAT(create(cache, plain({2, 2, 5, 9})), is_refused("dst must be 2x4x3x9"));
    EXPECT_THAT(create(plain({3, 2, 5, 8}), plain({3, 2, 5, 8})), is_refused("without a page table"));
    EXPECT_THAT(create(plain({2, 2, 5, 8}, dt::s8), cache),
                is_refused("not keys of s8", epifuse_unimplemented));
    EXPECT_THAT(create(cache, {{2, 2, 5, 8}, dt::f32, tag::aBcd8b}),
                is_refused("not the blocks of values", epifuse_unimplemented));
    EXPECT_THAT(create(cache, cache, {}, {{}, plain({3}, dt::s32), {}}),
                is_refused("the key lengths must be s32 2,"));
    EXPECT_THAT(create(cache, cache, Chain().scale(EPIFUSE_ARG_SRC, 2).attr),
                is_refused("scale the scores in its program", epifuse_unimplemented));
    EXPECT_THAT(create(cache, cache, Chain().binary(algorithm::binary_add, noise(plain({3, 8}))).attr),
                is_refused("2x4x3x5"));
    Bound p;
    p.code.store("dst", softmax(p.code.accumulator()));
    EXPECT_THAT(create(cache, cache, p.attr()), is_refused("no outputs, row values"));
}

TEST(Attention, DstMayNotBeAnInput) {
    const memory both = noise(plain({1, 1, 8, 8})), other = noise(both.get_desc());
    const attention layer({cpu(), both.get_desc(), both.get_desc(), both.get_desc(), both.get_desc()});
    EXPECT_THAT([&] { run(layer, with_tensors({}, other, both, other, both)); }, is_refused("overlaps"));
}

}  // namespace
}  // namespace epifuse::test
