// Sets four programs against the natural sequence of oneDNN primitives for the same results, all in f32.
#include <fmt/core.h>

#include <cmath>

#include "speed/benchmarks.hpp"
#include "speed/onednn_sequence.hpp"

namespace {

using namespace epifuse;  // NOLINT(google-build-using-namespace)
using speed::cpu;
using speed::random_tensor;
using speed::Sequence;
using Args = std::unordered_map<int, memory>;
using dt = memory::data_type;

constexpr memory::dim tokens = 384, width = 768, hidden = 3072;

primitive_attr attr_of(const program& p) {
    primitive_attr attr;
    attr.set_program(p);
    return attr;
}

memory::desc any_weights() { return {{width, hidden}, dt::f32, memory::format_tag::any}; }

std::vector<float> values_of(const std::vector<memory>& tensors) {
    std::vector<float> all;
    for (const memory& tensor : tensors) {
        const memory wide = speed::reordered(tensor, {tensor.get_desc().get_dims(), dt::f32, memory::dims{}});
        const auto* const first = static_cast<const float*>(wide.get_data_handle());
        all.insert(all.end(), first, first + wide.get_desc().get_size() / sizeof(float));
    }
    return all;
}

bool is_scalar_code(const std::string& implementation) {
    return implementation.find("ref") != std::string::npos || implementation.starts_with("simple");
}

/// Both sides write `outputs`, and must agree within `tolerance`, relatively.
void compare(const char* name, const primitive& fused, const Args& args, const Sequence& sequence,
             const std::vector<memory>& outputs, float tolerance = 1e-4f) {
    const speed::Work ours = [&] { fused.execute(stream(cpu()), args); };
    const speed::Work theirs = [&] {
        for (const speed::Work& step : sequence.steps) step();
    };
    ours();
    const std::vector<float> expected = values_of(outputs);
    theirs();
    const auto agree = [&](float a, float b) {
        return a == b || std::abs(a - b) / (1 + std::abs(a)) <= tolerance;
    };
    if (!std::equal(expected.begin(), expected.end(), values_of(outputs).begin(), agree))
        throw std::runtime_error(fmt::format("{}: the results differ", name));

    const int rounds = std::clamp(static_cast<int>(0.3 / speed::seconds_of(theirs)), 4, 100);
    const std::vector<double> best = speed::race({ours, theirs}, rounds);
    const std::vector<double> steps = speed::race(sequence.steps, rounds);
    // A step on scalar code flatters the ratio, so a second ratio gives oneDNN that step for nothing.
    double scalar_seconds = 0, tuned_seconds = 0;
    for (std::size_t step = 0; step < steps.size(); ++step)
        (is_scalar_code(sequence.names[step]) ? scalar_seconds : tuned_seconds) += steps[step];
    fmt::print("{}: Epifuse {:.3f} ms, oneDNN {:.3f} ms, ratio {:.2f}, of its tuned steps alone {:.2f}\n",
               name, best[0] * 1e3, best[1] * 1e3, best[1] / best[0],
               (scalar_seconds > 0 ? tuned_seconds : best[1]) / best[0]);
    for (std::size_t step = 0; step < steps.size(); ++step)
        fmt::print("    {:7.3f} ms  {}\n", steps[step] * 1e3, sequence.names[step]);
}

void swiglu() {
    const memory x = random_tensor({tokens, width}), gate = random_tensor({width, hidden}),
                 up = random_tensor({width, hidden}), product = random_tensor({tokens, hidden}),
                 y = random_tensor({tokens, hidden});
    program p;
    p.store("dst", swish(p.accumulator(0)) * p.accumulator(1));
    const gated_matmul::primitive_desc pd(cpu(), x.get_desc(), any_weights(), y.get_desc(), attr_of(p));

    Sequence sequence;
    dnnl::post_ops ops;
    ops.append_eltwise(dnnl::algorithm::eltwise_swish, 1, 0);
    ops.append_binary(dnnl::algorithm::binary_mul, sequence.view(product).get_desc());
    sequence.add_matmul(x, up, product);
    sequence.add_matmul(x, gate, y, ops,
                        {{DNNL_ARG_ATTR_MULTIPLE_POST_OP(1) | DNNL_ARG_SRC_1, sequence.view(product)}});
    compare("swiglu", pd,
            {{EPIFUSE_ARG_SRC, x},
             {EPIFUSE_ARG_WEIGHTS_0, speed::reordered(gate, pd.weights_desc())},
             {EPIFUSE_ARG_WEIGHTS_1, speed::reordered(up, pd.weights_desc())},
             {EPIFUSE_ARG_DST, y}},
            sequence, {y});
}

void attention_scores(const char* name, memory::format_tag keys) {
    constexpr memory::dim heads = 12, head_width = 64;
    constexpr float scale = 0.125f, cap = 30;
    const memory q = random_tensor({heads, tokens, head_width}, cpu(), 4),
                 k = speed::reordered(random_tensor({heads, head_width, tokens}, cpu(), 4),
                                      {{heads, head_width, tokens}, dt::f32, keys}),
                 scores = random_tensor({heads, tokens, tokens}), maxima = random_tensor({heads, tokens, 1}),
                 mask = random_tensor({1, tokens, tokens});
    program p;
    const expression masked =
        select(p.index(-1) <= p.index(-2), cap * tanh(p.accumulator() * (scale / cap)), -INFINITY);
    p.store("dst", masked);
    p.output("maxima", maxima.get_desc());
    p.reduce("maxima", reduction::max, masked);

    for (memory::dim i = 0; i < tokens * tokens; ++i)
        mask.map_data<float>()[i] = i % tokens <= i / tokens ? 0 : -INFINITY;
    Sequence sequence;
    dnnl::post_ops ops;
    ops.append_eltwise(dnnl::algorithm::eltwise_linear, scale / cap, 0);
    ops.append_eltwise(dnnl::algorithm::eltwise_tanh, 0, 0);
    ops.append_eltwise(dnnl::algorithm::eltwise_linear, cap, 0);
    ops.append_binary(dnnl::algorithm::binary_add, sequence.view(mask).get_desc());
    sequence.add_matmul(q, k, scores, ops,
                        {{DNNL_ARG_ATTR_MULTIPLE_POST_OP(3) | DNNL_ARG_SRC_1, sequence.view(mask)}});
    sequence.add_max(scores, maxima);
    compare(name, matmul::primitive_desc(cpu(), q.get_desc(), k.get_desc(), scores.get_desc(), attr_of(p)),
            {{EPIFUSE_ARG_SRC, q},
             {EPIFUSE_ARG_WEIGHTS, k},
             {EPIFUSE_ARG_DST, scores},
             {p.key("maxima"), maxima}},
            sequence, {scores, maxima});
}

void gelu_with_input() {
    const memory x = random_tensor({tokens, width}), weights = random_tensor({width, hidden}),
                 bias = random_tensor({1, hidden}), input = random_tensor({tokens, hidden}),
                 y = random_tensor({tokens, hidden});
    program p;
    p.output("input", input.get_desc());
    p.store("input", p.accumulator());
    p.store("dst", gelu_erf(p.accumulator()));
    const matmul::primitive_desc pd(cpu(), x.get_desc(), any_weights(), bias.get_desc(), y.get_desc(),
                                    attr_of(p));

    Sequence sequence;
    sequence.add_matmul(x, weights, input, {}, {{DNNL_ARG_BIAS, sequence.view(bias)}});
    sequence.add_eltwise(dnnl::algorithm::eltwise_gelu_erf, input, y);
    compare("gelu_with_input", pd,
            {{EPIFUSE_ARG_SRC, x},
             {EPIFUSE_ARG_WEIGHTS, speed::reordered(weights, pd.weights_desc())},
             {EPIFUSE_ARG_BIAS, bias},
             {EPIFUSE_ARG_DST, y},
             {p.key("input"), input}},
            sequence, {y, input});
}

void fp8_with_amax() {
    const memory x = random_tensor({tokens, width}), weights = random_tensor({width, hidden}),
                 wide = random_tensor({tokens, hidden}),
                 y({{tokens, hidden}, dt::f8_e4m3, memory::format_tag::ab}, cpu()),
                 amax = random_tensor({1, 1});
    program p;
    p.store("dst", p.accumulator());
    p.output("amax", amax.get_desc());
    p.reduce("amax", reduction::absmax, p.accumulator());
    const matmul::primitive_desc pd(cpu(), x.get_desc(), any_weights(), y.get_desc(), attr_of(p));

    Sequence sequence;
    sequence.add_matmul(x, weights, wide);
    sequence.add(dnnl::reorder::primitive_desc(sequence.view(wide), sequence.view(y)),
                 {{DNNL_ARG_SRC, sequence.view(wide)}, {DNNL_ARG_DST, sequence.view(y)}});
    sequence.add_eltwise(dnnl::algorithm::eltwise_abs, wide, wide);
    sequence.add_max(wide, amax);
    compare("fp8_with_amax", pd,
            {{EPIFUSE_ARG_SRC, x},
             {EPIFUSE_ARG_WEIGHTS, speed::reordered(weights, pd.weights_desc())},
             {EPIFUSE_ARG_DST, y},
             {p.key("amax"), amax}},
            sequence, {y, amax}, /*one step of fp8*/ 0.125f);
}

}  // namespace

void speed::programs() {
    swiglu();
    attention_scores("attention_scores", memory::format_tag::acb);
    attention_scores("attention_scores, keys transposed ahead", memory::format_tag::abc);
    gelu_with_input();
    fp8_with_amax();
}
