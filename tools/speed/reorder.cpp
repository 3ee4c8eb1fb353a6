// Sets large reorders against memcpy of their larger side, on the same threads and buffers.
#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <cstring>

#include "speed/benchmarks.hpp"
#include "speed/race.hpp"

namespace {

using epifuse::memory;
using dt = memory::data_type;

struct Side {
    const char* name;
    dt type;
    const char* tag;
};

void copy_in_parallel(char* to, const char* from, std::size_t bytes) {
#pragma omp parallel
    {
        const auto start = [&](int thread) { return bytes * thread / omp_get_num_threads(); };
        const int me = omp_get_thread_num();
        std::memcpy(to + start(me), from + start(me), start(me + 1) - start(me));
    }
}

void compare(const memory::dims& sizes, const Side& from, const Side& to) {
    const epifuse::engine cpu(epifuse::engine::kind::cpu, 0);
    const auto src_desc = memory::desc::from_tag(sizes, from.type, from.tag);
    const auto dst_desc = memory::desc::from_tag(sizes, to.type, to.tag);
    const std::size_t bytes = std::max(src_desc.get_size(), dst_desc.get_size());
    const memory::desc buffer({static_cast<memory::dim>(bytes)}, dt::u8, memory::format_tag::a);
    const memory first(buffer, cpu);
    const memory second(buffer, cpu);
    auto* const src = static_cast<char*>(first.get_data_handle());
    auto* const dst = static_cast<char*>(second.get_data_handle());
    std::memset(src, 0x3c, bytes);
    const memory src_view(src_desc, cpu, src);
    const memory dst_view(dst_desc, cpu, dst);
    const epifuse::reorder reorder(src_view, dst_view);

    const std::vector<double> best =
        speed::race({[&] { reorder.execute(epifuse::stream(cpu), src_view, dst_view); },
                     [&] { copy_in_parallel(dst, src, bytes); }},
                    10, 1);
    fmt::print("{:>4} {:<8} to {:>4} {:<8} {:4} MB {:7.2f} ms, memcpy {:6.2f} ms, ratio {:.2f}\n", from.name,
               from.tag, to.name, to.tag, bytes / 1000000, best[0] * 1e3, best[1] * 1e3, best[0] / best[1]);
}

}  // namespace

void speed::reorders() {
    const memory::dims images{32, 256, 56, 56};
    const auto f32 = [](const char* tag) { return Side{"f32", dt::f32, tag}; };
    for (const char* from : {"abcd", "acdb", "aBcd16b"})
        for (const char* to : {"abcd", "acdb", "aBcd16b", "aBcd8b"}) compare(images, f32(from), f32(to));
    compare(images, f32("acdb"), f32("ABcd16a16b"));
    compare(images, f32("abcd"), {"bf16", dt::bf16, "aBcd16b"});
    compare(images, f32("abcd"), {"u8", dt::u8, "acdb"});
    compare(images, {"bf16", dt::bf16, "abcd"}, {"bf16", dt::bf16, "acdb"});
    compare({128, 256, 56, 56}, {"u8", dt::u8, "abcd"}, {"u8", dt::u8, "acdb"});
    compare({128, 3, 224, 224}, f32("abcd"), f32("acdb"));
    compare({4096, 4096}, f32("ab"), f32("ba"));
}
