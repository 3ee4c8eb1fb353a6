// Packing quantised weights from the bytes of each format, with the allocation of all that it takes.
#include <fmt/core.h>

#include "speed/benchmarks.hpp"
#include "speed/race.hpp"

void speed::formats() {
    using namespace epifuse;  // NOLINT(google-build-using-namespace)
    constexpr std::size_t k = 4096;
    constexpr std::size_t n = 11008;
    constexpr std::size_t group = 128;
    // Each pair of these bytes is a normal f16.
    std::vector<std::uint8_t> bytes(2 * k * n);
    std::ranges::generate(bytes, [bits = std::minstd_rand()]() mutable { return 0x20 + bits() % 0x30; });
    const auto first = [&](std::size_t count) { return tensor_bytes{bytes.data(), count}; };
    const auto report = [&](const char* name, std::size_t count, const auto&... source) {
        const double seconds = race({[&] { quantized_weights(cpu(), {k, n}, source...); }}, 3).front();
        fmt::print("{} {:.1f} GB/s\n", name, static_cast<double>(count) / seconds / 1e9);
    };

    for (const auto& [name, type, bytes_for_256] : {std::tuple("Q4_0", gguf_type::q4_0, 144),
                                                    {"Q4_1", gguf_type::q4_1, 160},
                                                    {"Q8_0", gguf_type::q8_0, 272},
                                                    {"Q4_K", gguf_type::q4_k, 144},
                                                    {"Q6_K", gguf_type::q6_k, 210},
                                                    {"MXFP4", gguf_type::mxfp4, 136}})
        report(name, k * n / 256 * bytes_for_256, type, first(k * n / 256 * bytes_for_256));

    gptq_layer gptq{first(k * n / 2), first(k / group * n / 2), first(k / group * n * 2), {}, group};
    const std::size_t all = gptq.qweight.size + gptq.qzeros.size + gptq.scales.size;
    report("GPTQ", all, gptq);
    std::vector<std::int32_t> g_idx(k);
    std::ranges::generate(g_idx, [channel = std::size_t{0}]() mutable { return channel++ / group; });
    std::ranges::shuffle(g_idx, std::minstd_rand());
    gptq.g_idx = {g_idx.data(), k * sizeof g_idx.front()};
    report("GPTQ+act-order", all, gptq);
    report("AWQ", all, awq_layer{gptq.qweight, gptq.qzeros, gptq.scales, group});
}
