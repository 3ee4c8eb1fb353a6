#include <gtest/gtest.h>

#include <epifuse/error.hpp>

#include "ir/graphs.hpp"

namespace epifuse::ir {
namespace {

/// Breaks, one way at a time, a graph that adds a vector to each row of a matrix.
class Verify : public testing::Test {
protected:
    enum : Id { accumulator, load, add_axes, stretch, add, store };

    Verify() {
        Builder b(2, all_axes(2));
        const int dst = b.declare("dst", DataType::f32);
        const Value x = b.accumulator(Type::f32);
        b.store(dst, x + b.load(b.declare({"bias", DataType::f32, 1, all_axes(1)})));
        graph = b.finish();
    }

    void expect_fault(const std::string& reason) const {
        try {
            verify(graph);
            ADD_FAILURE() << "accepted, though " << reason;
        } catch (const error& fault) {
            EXPECT_PRED_FORMAT2(testing::IsSubstring, reason, fault.what());
        }
    }

    Graph graph;
};

TEST_F(Verify, AcceptsWhatTheBuilderMakes) {
    EXPECT_EQ(graph.size(), store + 1);
    EXPECT_NO_THROW(verify(graph));
}

TEST_F(Verify, RejectsMissingAddAxes) {
    graph.nodes[add].args[1] = load;
    expect_fault("%4 (add): an argument lacks add_axes");
}

TEST_F(Verify, RejectsMissingStretch) {
    graph.nodes[add].args[1] = add_axes;
    expect_fault("%4 (add): an argument lacks a stretch");
}

TEST_F(Verify, RejectsStretchThatAddsAxes) {
    graph.nodes[stretch].args[0] = load;
    expect_fault("more than stretch");
}

TEST_F(Verify, RejectsAddAxesThatStretches) {
    graph.nodes[add_axes].axes = all_axes(2);
    expect_fault("more than add leading axes");
}

TEST_F(Verify, RejectsStoreOfPartOfDst) {
    graph.nodes[store].args[0] = add_axes;
    graph.nodes[store].axes = graph[add_axes].axes;
    expect_fault("must have dst's shape");
}

TEST_F(Verify, RejectsWrongArgumentType) {
    graph.nodes[accumulator].type = Type::i32;
    expect_fault("%4 (add): its types");
}

TEST_F(Verify, RejectsWrongResultType) {
    graph.nodes[add].type = Type::mask;
    expect_fault("%4 (add): its types");
}

TEST_F(Verify, RejectsMissingArgument) {
    graph.nodes[add].args[1] = no_id;
    expect_fault("%4 (add): its types");
}

TEST_F(Verify, RejectsUseBeforeDefinition) {
    graph.nodes[add].args[0] = add;
    expect_fault("does not come before it");
}

TEST_F(Verify, RejectsUndeclaredTensor) {
    graph.nodes[load].imm = 2;
    expect_fault("tensor is not declared");
}

}  // namespace
}  // namespace epifuse::ir
