// The four primitives that are short programs, against oneDNN's.
#include <fmt/core.h>

#include <cmath>
#include <span>
#include <stdexcept>

#include <oneapi/dnnl/dnnl.hpp>

#include "speed/benchmarks.hpp"
#include "speed/race.hpp"

namespace {

using Dims = std::vector<std::int64_t>;

/// What both libraries call the same, so that each layer is written once.
struct Ours {
    using engine = epifuse::engine;
    using stream = epifuse::stream;
    using memory = epifuse::memory;
    using primitive = epifuse::primitive;
    using algorithm = epifuse::algorithm;
    using prop_kind = epifuse::prop_kind;
    using flags = epifuse::normalization_flags;
    using eltwise = epifuse::eltwise_forward;
    using binary = epifuse::binary;
    using softmax = epifuse::softmax_forward;
    using norm = epifuse::layer_normalization_forward;
};

struct Theirs {
    using engine = dnnl::engine;
    using stream = dnnl::stream;
    using memory = dnnl::memory;
    using primitive = dnnl::primitive;
    using algorithm = dnnl::algorithm;
    using prop_kind = dnnl::prop_kind;
    using flags = dnnl::normalization_flags;
    using eltwise = dnnl::eltwise_forward;
    using binary = dnnl::binary;
    using softmax = dnnl::softmax_forward;
    using norm = dnnl::layer_normalization_forward;
};

struct Layer {
    epifuse::primitive::kind kind;
    const char* name;
    epifuse::algorithm function;
    Dims sizes;
    Dims second{};  ///< Of a binary's src 1, or of a norm's gain and bias.
    int axis = 0;
};

template <class Api>
speed::Work prepare(const Layer& layer, void* src, void* second, void* dst) {
    using Memory = typename Api::memory;
    using Kind = epifuse::primitive::kind;
    const typename Api::engine cpu(Api::engine::kind::cpu, 0);
    const auto describe = [](const Dims& sizes) {
        return typename Memory::desc(sizes, Memory::data_type::f32, Dims());
    };
    const auto whole = describe(layer.sizes);
    const auto function = static_cast<typename Api::algorithm>(layer.function);
    const auto inference = Api::prop_kind::forward_inference;
    typename Api::primitive work;
    if (layer.kind == Kind::eltwise)
        work = typename Api::eltwise(
            typename Api::eltwise::primitive_desc(cpu, inference, function, whole, whole, 0.f, 0.f));
    else if (layer.kind == Kind::binary)
        work = typename Api::binary(
            typename Api::binary::primitive_desc(cpu, function, whole, describe(layer.second), whole));
    else if (layer.kind == Kind::softmax)
        work = typename Api::softmax(
            typename Api::softmax::primitive_desc(cpu, inference, function, whole, whole, layer.axis));
    else
        work = typename Api::norm(typename Api::norm::primitive_desc(
            cpu, inference, whole, whole, 1e-5f, Api::flags::use_scale | Api::flags::use_shift));

    std::unordered_map<int, Memory> args{{EPIFUSE_ARG_SRC, Memory(whole, cpu, src)},
                                         {EPIFUSE_ARG_DST, Memory(whole, cpu, dst)}};
    if (layer.kind == Kind::binary) args[EPIFUSE_ARG_SRC_1] = Memory(describe(layer.second), cpu, second);
    if (layer.kind == Kind::layer_normalization)
        args[EPIFUSE_ARG_SCALE] = args[EPIFUSE_ARG_SHIFT] = Memory(describe(layer.second), cpu, second);
    return [work, args, queue = typename Api::stream(cpu)] { work.execute(queue, args); };
}

double ratio_of(const Layer& layer) {
    const epifuse::memory src = speed::random_tensor(layer.sizes, speed::cpu(), 4);
    const epifuse::memory second = speed::random_tensor(layer.sizes, speed::cpu(), 4);
    const epifuse::memory dst = speed::random_tensor(layer.sizes);
    const std::vector work{
        prepare<Ours>(layer, src.get_data_handle(), second.get_data_handle(), dst.get_data_handle()),
        prepare<Theirs>(layer, src.get_data_handle(), second.get_data_handle(), dst.get_data_handle())};
    const std::vector<double> best = speed::race(work, 30);

    const std::span<const float> ours(dst.map_data<float>(), dst.get_desc().get_size() / sizeof(float));
    const std::vector<float> theirs(ours.begin(), ours.end());
    work.front()();
    if (!std::ranges::equal(ours, theirs,
                            [](float a, float b) { return std::abs(a - b) <= 1e-4f * (1 + std::abs(b)); }))
        throw std::runtime_error(fmt::format("the results of {} differ", layer.name));
    fmt::print("{:<44} {:>11.1f} {:>11.1f} {:>7.2f}\n", layer.name, best[0] * 1e6, best[1] * 1e6,
               best[1] / best[0]);
    return best[1] / best[0];
}

}  // namespace

void speed::layers() {
    using enum epifuse::algorithm;
    using Kind = epifuse::primitive::kind;
    const std::vector<std::vector<Layer>> kinds{
        {{Kind::eltwise, "ReLU 1x64x112x112", eltwise_relu, {1, 64, 112, 112}},
         {Kind::eltwise, "GELU 384x3072", eltwise_gelu_erf, {384, 3072}},
         {Kind::eltwise, "Logistic 128x1024", eltwise_logistic, {128, 1024}},
         {Kind::eltwise, "Tanh 1x768", eltwise_tanh, {1, 768}}},
        {{Kind::binary, "Add 384x768", binary_add, {384, 768}, {384, 768}},
         {Kind::binary, "Multiply 8x256x14x14 by 8x256x1x1", binary_mul, {8, 256, 14, 14}, {8, 256, 1, 1}},
         {Kind::binary, "Divide 384x768 by 384x1", binary_div, {384, 768}, {384, 1}},
         {Kind::binary, "Add 1x12x128x128 and 1x1x1x128", binary_add, {1, 12, 128, 128}, {1, 1, 1, 128}}},
        {{Kind::softmax, "Softmax 12x384x384", softmax_accurate, {12, 384, 384}, {}, 2},
         {Kind::softmax, "Softmax 64x1000", softmax_accurate, {64, 1000}, {}, 1},
         {Kind::softmax, "Log softmax 4x50257", softmax_log, {4, 50257}, {}, 1},
         {Kind::softmax,
          "Softmax 1x21x128x128, along its channels",
          softmax_accurate,
          {1, 21, 128, 128},
          {},
          1}},
        {{Kind::layer_normalization, "Layer norm 384x768", undef, {384, 768}, {768}},
         {Kind::layer_normalization, "Layer norm 1x4096", undef, {1, 4096}, {4096}},
         {Kind::layer_normalization, "Layer norm 3136x96", undef, {3136, 96}, {96}},
         {Kind::layer_normalization, "Layer norm 512x4096", undef, {512, 4096}, {4096}}}};
    fmt::print("{:<44} {:>11} {:>11} {:>7}\n", "f32", "Epifuse us", "oneDNN us", "ratio");
    for (const std::vector<Layer>& kind : kinds) {
        double product = 1;
        for (const Layer& layer : kind) product *= ratio_of(layer);
        fmt::print("{:<68} {:>7.2f}\n", "  geometric mean",
                   std::pow(product, 1 / static_cast<double>(kind.size())));
    }
}
