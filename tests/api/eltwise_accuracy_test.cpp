// The eltwise functions as generated code, against libm.
#include <gtest/gtest.h>

#include <epifuse/epifuse.hpp>
#include <set>

#include "support/eltwise_reference.hpp"

namespace epifuse::test {
namespace {

template <class Element>
std::vector<Element> reorder_through(const EltwiseCase& c, std::vector<float> inputs,
                                     memory::data_type type) {
    const engine cpu(engine::kind::cpu, 0);
    const memory::dims dims = {static_cast<memory::dim>(inputs.size())};
    std::vector<Element> outputs(inputs.size());
    const memory src({dims, memory::data_type::f32, memory::format_tag::a}, cpu, inputs.data());
    const memory dst({dims, type, memory::format_tag::a}, cpu, outputs.data());

    post_ops ops;
    ops.append_eltwise(c.function, c.alpha, c.beta);
    primitive_attr attr;
    attr.set_post_ops(ops);
    stream queue(cpu);
    reorder(src, dst, attr).execute(queue, src, dst);
    queue.wait();
    return outputs;
}

std::vector<float> results_of(const EltwiseCase& c, const std::vector<float>& inputs, Tolerance bound) {
    if (bound == Tolerance::f32) return reorder_through<float>(c, inputs, memory::data_type::f32);
    std::vector<float> results;
    results.reserve(inputs.size());
    for (const std::uint32_t bits : reorder_through<std::uint16_t>(c, inputs, memory::data_type::bf16))
        results.push_back(std::bit_cast<float>(bits << 16));
    return results;
}

void expect_within(Tolerance bound, const std::string& function) {
    for (const EltwiseCase& c : eltwise_cases()) {
        if (c.name != function) continue;
        const std::vector<float> inputs = sweep(c, 400'009);
        const WorstError worst = worst_error(c, inputs, results_of(c, inputs, bound), bound);
        EXPECT_LE(worst.share, 1) << c << ": " << worst;
    }
}

std::set<std::string> function_names() {
    std::set<std::string> names;
    for (const EltwiseCase& c : eltwise_cases()) names.insert(c.name);
    return names;
}

class EltwiseAccuracy : public testing::TestWithParam<std::string> {};

TEST_P(EltwiseAccuracy, F32) { expect_within(Tolerance::f32, GetParam()); }

TEST_P(EltwiseAccuracy, Bf16) { expect_within(Tolerance::bf16, GetParam()); }

INSTANTIATE_TEST_SUITE_P(, EltwiseAccuracy, testing::ValuesIn(function_names()),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace epifuse::test
