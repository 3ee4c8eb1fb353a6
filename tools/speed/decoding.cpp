// One token attends to the caches of many layers in turn, which together outgrow the processor's own.
#include <fmt/core.h>

#include <numeric>

#include "speed/bandwidth.hpp"
#include "speed/benchmarks.hpp"

namespace {

using namespace epifuse;  // NOLINT(google-build-using-namespace)
using speed::cpu;
using dt = memory::data_type;

struct Model {
    memory::dim heads;
    memory::dim key_heads;
    memory::dim keys;
    memory::dim size;
    memory::dim page_size = 0;
};

void decode(std::span<char> room, const Model& m, dt type) {
    const memory::dim page_size = m.page_size > 0 ? m.page_size : m.keys;
    std::vector<std::int32_t> pages(m.keys / page_size);
    std::iota(pages.begin(), pages.end(), 0);
    std::ranges::shuffle(pages, std::minstd_rand());
    const memory table({{1, std::ssize(pages)}, dt::s32, memory::dims{}}, cpu(), pages.data());
    const memory::desc cache({std::ssize(pages), m.key_heads, page_size, m.size}, type, memory::dims{}),
        token({1, m.heads, 1, m.size}, type, memory::dims{});
    const memory queries = speed::reordered(speed::random_tensor(token.get_dims()), token), dst(token, cpu());
    const attention layer({cpu(),
                           token,
                           cache,
                           cache,
                           token,
                           {{}, {}, m.page_size > 0 ? table.get_desc() : memory::desc()},
                           {}});

    const std::size_t bytes = cache.get_size();
    const memory contents = speed::reordered(speed::random_tensor(cache.get_dims()), cache);
    room = room.first(room.size() - room.size() % (2 * bytes));
    const auto cache_at = [&](std::size_t start) {
        std::copy_n(static_cast<const char*>(contents.get_data_handle()), bytes, &room[start]);
        return memory(cache, cpu(), &room[start]);
    };
    std::vector<std::unordered_map<int, memory>> layers;
    for (std::size_t start = 0; start < room.size(); start += 2 * bytes)
        layers.push_back({{EPIFUSE_ARG_QUERIES, queries},
                          {EPIFUSE_ARG_KEYS, cache_at(start)},
                          {EPIFUSE_ARG_VALUES, cache_at(start + bytes)},
                          {EPIFUSE_ARG_PAGE_TABLE, table},
                          {EPIFUSE_ARG_DST, dst}});

    std::vector<speed::Work> contenders = speed::readers_of(room);
    contenders.emplace_back([&, queue = stream(cpu())] {
        for (const auto& args : layers) layer.execute(queue, args);
    });
    const std::vector<double> best = speed::race(contenders, 8, 1);
    fmt::print("{} h{}kh{}k{}d{} {} {:.1f} GB/s {:.2f}\n", type == dt::f32 ? "f32" : "bf16", m.heads,
               m.key_heads, m.keys, m.size, m.page_size, static_cast<double>(room.size()) / best.back() / 1e9,
               *std::min_element(best.begin(), best.end() - 1) / best.back());
}

}  // namespace

void speed::decoding() {
    constexpr std::size_t page = 4096;
    std::vector<char> all(cold_bytes() + page);
    const std::span room =
        std::span(all).subspan(-reinterpret_cast<std::uintptr_t>(all.data()) % page, cold_bytes());
    for (const dt type : {dt::f32, dt::bf16})
        for (const Model& model : {Model{12, 12, 2048, 64},
                                   {32, 32, 4096, 128},
                                   {32, 8, 4096, 128},
                                   {64, 8, 4096, 128},
                                   {32, 8, 4096, 128, 16},
                                   {32, 8, 4096, 128, 128}})
            decode(room, model, type);
}
