// What the driver's cases leave out: offsets that change or are wrong, and the memory's own interface.
#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using Indices = std::vector<std::int32_t>;

memory::desc grouped(memory::dim columns, memory::dim groups = 3) {
    return memory::desc::grouped({4, columns}, dt::f32, 0, groups);
}

/// Three experts multiply their rows by 10, 20 and 30.
struct ThreeExperts {
    Indices ends{1, 1, 4};
    std::vector<float> inputs{1, 2, 3, 4};
    std::vector<float> outputs = std::vector(4, -1.f);
    memory weights = filled(plain({3, 1, 1}), {10.f, 20.f, 30.f});
    Args args{{EPIFUSE_ARG_SRC, memory(grouped(1), cpu(), {inputs.data(), ends.data()})},
              {EPIFUSE_ARG_WEIGHTS, weights},
              {EPIFUSE_ARG_DST, memory(grouped(1), cpu(), {outputs.data(), ends.data()})}};

    matmul make(const primitive_attr& attr = {}) const {
        return matmul({cpu(), args.at(EPIFUSE_ARG_SRC).get_desc(), weights.get_desc(), grouped(1), attr});
    }
    void set_ends(const Indices& others) { std::ranges::copy(others, ends.begin()); }
};

TEST(GroupedMemory, HasTwoBuffers) {
    const memory::desc desc = grouped(5);
    EXPECT_EQ(desc.get_format_kind(), memory::format_kind::sparse);
    EXPECT_EQ(desc.get_sparse_encoding(), memory::sparse_encoding::grouped);
    EXPECT_EQ(desc.get_num_handles(), 2);
    EXPECT_EQ(desc.get_size(0), 80);
    EXPECT_EQ(desc.get_size(1), 12);
    EXPECT_EQ(desc.get_data_type(1), dt::s32);
    EXPECT_NE(desc, plain({4, 5}));
    EXPECT_NE(desc, grouped(5, 2));

    const memory owning(desc, cpu());
    EXPECT_NE(owning.get_data_handle(1), nullptr);
    EXPECT_EQ(owning.get_data_handle(0), owning.get_data_handle());
    Indices ends(3);
    owning.set_data_handle(ends.data(), 1);
    EXPECT_EQ(owning.map_data<std::int32_t>(1), ends.data());

    EXPECT_THAT([&] { owning.get_data_handle(2); }, is_refused("no buffer 2"));
    EXPECT_THAT([&] { plain({4}).get_size(1); }, is_refused("no buffer 1"));
    EXPECT_THAT([&] { memory(desc, cpu(), std::vector<void*>(1)); },
                is_refused("2 buffers, but there are 1"));
    EXPECT_THAT([&] { desc.reshape({20}); }, is_refused("is grouped"));
    EXPECT_THAT([] { grouped(5, 0); }, is_refused("0 groups"));
    EXPECT_THAT(([] {
                    memory::desc::grouped({4, 5}, dt::f32, 1, 3);
                }),
                is_refused("axis 0", epifuse_unimplemented));
    EXPECT_THAT(
        [&] {
            reordered(poisoned(plain({4, 5})), desc);
        },
        is_refused("only a matmul writes", epifuse_unimplemented));
}

TEST(Experts, TakeOtherSizesAtEachExecutionAndLeaveLaterRowsAlone) {
    ThreeExperts layer;
    const matmul experts = layer.make();
    layer.set_ends({0, 0, 0});
    run(experts, layer.args);
    EXPECT_THAT(layer.outputs, Each(-1));
    layer.set_ends({0, 2, 3});
    run(experts, layer.args);
    EXPECT_THAT(layer.outputs, ElementsAre(20, 40, 90, -1));
    layer.set_ends({1, 1, 4});
    run(experts, layer.args);
    EXPECT_THAT(layer.outputs, ElementsAre(10, 60, 90, 120));
}

TEST(Experts, RefuseWrongOffsetsBeforeTheyWrite) {
    ThreeExperts layer;
    const auto running = [&layer, experts = layer.make()] { run(experts, layer.args); };
    layer.set_ends({1, 0, 3});
    EXPECT_THAT(running, is_refused("group 1 ends at row 0, expected 1 to 4"));
    layer.set_ends({-1, 2, 4});
    EXPECT_THAT(running, is_refused("group 0 ends at row -1"));
    layer.set_ends({1, 2, 5});
    EXPECT_THAT(running, is_refused("group 2 ends at row 5"));

    layer.set_ends({1, 2, 4});
    Indices others{1, 3, 4};
    layer.args.at(EPIFUSE_ARG_SRC).set_data_handle(others.data(), 1);
    EXPECT_THAT(running, is_refused("dst and src have different offsets"));
    layer.args.at(EPIFUSE_ARG_SRC).set_data_handle(nullptr, 1);
    EXPECT_THAT(running, is_refused("offsets has no buffer"));
    layer.args[EPIFUSE_ARG_SRC] = poisoned(plain({4, 1}));
    EXPECT_THAT(running, is_refused("made for 3 groups"));
    EXPECT_THAT(layer.outputs, Each(-1));
}

TEST(Experts, NeedAllRowsForRowValues) {
    ThreeExperts layer;
    program p;
    p.store("dst", softmax(p.accumulator()));
    primitive_attr attr;
    attr.set_program(p);
    layer.set_ends({1, 2, 3});
    EXPECT_THAT([&] { run(layer.make(attr), layer.args); }, is_refused("hold 3 of dst's 4 rows"));
}

TEST(Experts, CheckOnlyTheIndicesThatTheyUse) {
    ThreeExperts layer;
    Indices rows{1, 0, 1, 2};
    layer.args[EPIFUSE_ARG_SRC] = filled(plain({2, 1}), {5.f, 7.f});
    layer.args[EPIFUSE_ARG_SRC_ROWS] = memory(plain({4}, dt::s32), cpu(), rows.data());
    primitive_attr attr;
    attr.set_src_row_indices();
    const auto running = [&layer, experts = layer.make(attr)] { run(experts, layer.args); };
    EXPECT_THAT(running, is_refused("entry 3 is 2, but src has 2 rows"));
    layer.set_ends({1, 2, 3});
    running();
    EXPECT_THAT(layer.outputs, ElementsAre(70, 100, 210, -1));
    layer.args.erase(EPIFUSE_ARG_SRC_ROWS);
    EXPECT_THAT(running, is_refused("row indices is missing"));
}

TEST(Experts, PickFromNoTokens) {
    ThreeExperts layer;
    layer.set_ends({0, 0, 0});
    layer.weights = layer.args[EPIFUSE_ARG_WEIGHTS] = poisoned(plain({3, 16, 1}, dt::s8));
    layer.args[EPIFUSE_ARG_SRC] = memory(plain({0, 16}), cpu());
    layer.args[EPIFUSE_ARG_SRC_ROWS] = poisoned(plain({4}, dt::s32));
    primitive_attr attr;
    attr.set_src_row_indices();
    attr.set_dynamic_src_quantization(8);
    run(layer.make(attr), layer.args);
    EXPECT_THAT(layer.outputs, Each(-1));
}

TEST(Experts, TellRowsFromExpertsWhereTheyAreAsMany) {
    Indices ends{4, 4, 4, 4};
    const auto tensor = [&](const std::vector<float>& elements) {
        memory made = filled(grouped(1, 4), elements);
        made.set_data_handle(ends.data(), 1);
        return made;
    };
    const memory by_expert = filled(plain({4, 1, 1}), {10.f, 20.f, 30.f, 40.f}), dst = tensor({0});
    Chain chain;
    chain.binary(algorithm::binary_add, by_expert);
    multiply(tensor({0}), by_expert, dst, chain, tensor({1, 2, 3, 4}));
    EXPECT_THAT(contents<float>(dst), ElementsAre(11, 12, 13, 14));
    const matmul::primitive_desc pd(cpu(), dst.get_desc(), by_expert.get_desc(), dst.get_desc(), chain.attr);
    EXPECT_EQ(pd.query_md(query::exec_arg_md, operand_key(0)), by_expert.get_desc());
}

TEST(Experts, RefuseShapesThatDoNotFit) {
    const auto request = [](const memory::desc& src, const dims& weights, const memory::desc& dst) {
        return [=] { matmul::primitive_desc(cpu(), src, plain(weights), dst); };
    };
    EXPECT_THAT(request(grouped(2), {3, 2, 5}, plain({4, 5})), is_refused("so dst must be too"));
    EXPECT_THAT(request(plain({4, 2}), {3, 2, 5}, grouped(5)), is_refused("unless its rows are gathered"));
    EXPECT_THAT(request(grouped(2), {2, 5}, grouped(5)), is_refused("the weights have three"));
    EXPECT_THAT(request(grouped(2), {2, 2, 5}, grouped(5)),
                is_refused("3 groups, but there are weights for 2"));
    EXPECT_THAT(request(grouped(2), {3, 7, 5}, grouped(5)), is_refused("weights have K = 7"));
}

TEST(ChannelOrder, ReadsZeroOutsideSrc) {
    Chain chain;
    chain.attr.set_src_channel_order();
    chain.args[EPIFUSE_ARG_SRC_ORDER] = filled(plain({4}, dt::s32), Indices{2, -1, 0, 4});
    const memory dst =
        multiply(filled(plain({1, 4}), {1.f, 2.f, 3.f, 4.f}),
                 filled(plain({4, 1}), {1.f, 10.f, 100.f, 1000.f}), poisoned(plain({1, 1})), chain);
    EXPECT_THAT(values(dst), ElementsAre(103));
}

TEST(ChannelOrder, IsRefusedByAPrimitiveWithoutOne) {
    Chain chain;
    chain.args[EPIFUSE_ARG_SRC_ORDER] = filled(plain({2}, dt::s32), Indices{1, 0});
    EXPECT_THAT(
        ([&] {
            multiply(poisoned(plain({1, 2})), poisoned(plain({2, 1})), poisoned(plain({1, 1})), chain);
        }),
        is_refused("made without one"));
}

}  // namespace
}  // namespace epifuse::test
