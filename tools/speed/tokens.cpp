// A few tokens pass through the quantised weights of many layers, which together outgrow the caches.
#include <fmt/core.h>

#include "speed/bandwidth.hpp"
#include "speed/benchmarks.hpp"

namespace {

using namespace epifuse;  // NOLINT(google-build-using-namespace)
using speed::cpu;
using dt = memory::data_type;

constexpr memory::dim k = 4096;
constexpr memory::dim n = 4096;

struct Format {
    const char* name;
    dt weights;
    dt scales;
    memory::dim group;
    bool quantizes_src;
    dt zero_points = dt::undef;
};

matmul::primitive_desc layer_of(const Format& format, memory::dim tokens) {
    primitive_attr attr;
    attr.set_fpmath_mode(fpmath_mode::strict, true);
    attr.set_scales(EPIFUSE_ARG_WEIGHTS, 3, {format.group, 1}, format.scales);
    if (format.zero_points != dt::undef)
        attr.set_zero_points(EPIFUSE_ARG_WEIGHTS, 3, {format.group, 1}, format.zero_points);
    if (format.quantizes_src) attr.set_dynamic_src_quantization(format.group);
    return {cpu(),
            {{tokens, k}, dt::f32, memory::dims{}},
            {{k, n}, format.weights, memory::format_tag::any},
            {{tokens, n}, dt::f32, memory::dims{}},
            attr};
}

void run_format(std::span<char> room, const Format& format) {
    const auto filled = [](const memory::desc& desc, float limit) {
        return speed::reordered(speed::random_tensor(desc.get_dims(), cpu(), limit), desc);
    };
    const auto factors = [&](dt type) { return filled({{k / format.group, n}, type, memory::dims{}}, 4); };
    std::unordered_map<int, memory> parts{
        {EPIFUSE_ARG_WEIGHTS, filled(layer_of(format, 1).weights_desc(), 8)},
        {EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_WEIGHTS, factors(format.scales)}};
    if (format.zero_points != dt::undef)
        parts[EPIFUSE_ARG_ATTR_ZERO_POINTS | EPIFUSE_ARG_WEIGHTS] = factors(format.zero_points);
    std::size_t layer_bytes = 0;
    for (const auto& [key, part] : parts) layer_bytes += part.get_desc().get_size();

    std::vector<std::unordered_map<int, memory>> layers(room.size() / layer_bytes);
    room = room.first(layers.size() * layer_bytes);
    for (char* next = room.data(); auto& args : layers)
        for (const auto& [key, part] : parts) {
            args[key] = memory(part.get_desc(), cpu(), next);
            next = std::copy_n(static_cast<char*>(part.get_data_handle()), part.get_desc().get_size(), next);
        }

    std::vector<speed::Work> contenders = speed::readers_of(room);
    const auto readers = std::ssize(contenders);
    for (const memory::dim tokens : {1, 2, 4, 8}) {
        const memory src = speed::random_tensor({tokens, k}), dst = speed::random_tensor({tokens, n});
        for (auto& args : layers) args[EPIFUSE_ARG_SRC] = src, args[EPIFUSE_ARG_DST] = dst;
        contenders.emplace_back([layers, layer = matmul(layer_of(format, tokens)), queue = stream(cpu())] {
            for (const auto& args : layers) layer.execute(queue, args);
        });
    }
    const std::vector<double> best = speed::race(contenders, 6, 1);
    const double one = best[readers];
    fmt::print("{} {:.1f} GB/s {:.2f}", format.name, static_cast<double>(room.size()) / one / 1e9,
               *std::min_element(best.begin(), best.begin() + readers) / one);
    for (auto more = best.begin() + readers + 1; more != best.end(); ++more)
        fmt::print(" {:.2f}", *more / one);
    fmt::print("\n");
}

}  // namespace

void speed::tokens() {
    // The library's own buffers have huge pages, as a model's would.
    const memory all({{static_cast<memory::dim>(cold_bytes())}, dt::u8, memory::dims{}}, cpu());
    for (const Format& format : {Format{"s4/32", dt::s4, dt::f16, 32, true},
                                 {"u4/128+zero_points", dt::u4, dt::f16, 128, true, dt::u4},
                                 {"mxfp4", dt::f4_e2m1, dt::e8m0, 32, true},
                                 {"s8/32", dt::s8, dt::f16, 32, true},
                                 {"s4/32,f32_src", dt::s4, dt::f16, 32, false},
                                 {"u4/128+zero_points,f32_src", dt::u4, dt::f16, 128, false, dt::u4},
                                 {"mxfp4,f32_src", dt::f4_e2m1, dt::e8m0, 32, false},
                                 {"s8/32,f32_src", dt::s8, dt::f16, 32, false},
                                 {"e4m3/128,f32_src", dt::f8_e4m3, dt::f32, 128, false},
                                 {"e4m3/column,f32_src", dt::f8_e4m3, dt::f32, k, false},
                                 {"e5m2/column,f32_src", dt::f8_e5m2, dt::f32, k, false}})
        run_format({static_cast<char*>(all.get_data_handle()), cold_bytes()}, format);
}
