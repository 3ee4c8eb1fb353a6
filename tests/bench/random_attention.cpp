#include "random_attention.hpp"

#include <fmt/core.h>

#include "random_choices.hpp"

namespace epifuse::bench {
namespace {

std::string random_mask(RandomChoices& random, int keys, std::string& declarations) {
    const int distance = random.between(0, keys);
    switch (random.between(0, 4)) {
        case 0: return "index(3) <= index(2)";
        case 1: return fmt::format("abs(index(3) - index(2) - {}) <= {}", distance, random.size(100));
        case 2: return fmt::format("index(3) < 3 || index(3) > index(2) + {}", distance);
        case 3:
            declarations += fmt::format("scalar past:s32 = {}; ", distance - 5);
            return "index(3) <= index(2) + past";
        default: declarations += fmt::format("input keep:u8:{}; ", random.mask(4)); return "keep";
    }
}

std::string random_scores(RandomChoices& random, int keys) {
    std::string declarations;
    // Steep scores move the softmax's reference from block to block.
    std::string score =
        random.pick({"acc", "acc * 0.3", "acc * 0.3", "acc * 5", "20 * tanh(acc / 20)",
                     "acc + index(3) * 0.25", "acc - abs(index(3) - index(2)) * (index(1) + 1) / 8"});
    if (random.one_in(3)) {
        const std::string type = random.type();
        const int mask = random.mask(4);
        declarations += fmt::format("input bias:{}:{}:{}; ", type, mask, random.tag(4));
        score += " + bias";
    }
    if (random.one_in(8)) {
        declarations +=
            fmt::format("input bucket:s32:{}; gather learned(bucket, 3, 9):f32:2; ", random.mask(4));
        score += " + learned";
    }
    if (random.one_in(3)) return declarations + "dst = " + score;
    const std::string mask = random_mask(random, keys, declarations);
    return declarations + (random.one_in(3) ? fmt::format("dst = {} + select({}, 0, -inf)", score, mask)
                                            : fmt::format("dst = select({}, {}, -inf)", mask, score));
}

std::string random_types(RandomChoices& random) {
    if (!random.one_in(4)) return random.pick({"f32", "f32", "bf16", "bf16", "bf16:bf16:bf16:f32", "f16"});
    std::string types;
    for (const char* end : {":", ":", ":", ""})
        types += random.pick({"f32", "bf16", "bf16", "f16", "f8_e4m3", "f8_e5m2"}) + end;
    return types;
}

/// Lengths from which each kind of kernel starts to cut the keys into slices, and a little more.
int keys_for_slices(RandomChoices& random) {
    const int shortest = 512 << random.between(0, 2);
    return shortest + random.between(0, 255);
}

}  // namespace

std::vector<std::string> random_attention(std::uint64_t seed, Size size) {
    RandomChoices random(seed);
    const bool has_long_keys = size != Size::small;
    const bool has_many_heads = random.one_in(5);
    const int batch = random.between(1, has_long_keys ? 2 : 3);
    const int key_heads = random.between(1, 2);
    const int heads = key_heads * (has_many_heads ? random.size(40) : random.between(1, 3));
    const int queries = has_many_heads || random.one_in(3) ? random.between(1, 4)
                                                           : random.size(size == Size::large ? 150 : 70);
    const int most_keys = size == Size::small ? 70 : queries < 20 && !has_many_heads ? 2500 : 600;
    const int keys =
        heads * queries <= 120 && random.one_in(3) ? keys_for_slices(random) : random.size(most_keys);
    const int key_size = random.size(size == Size::large ? 140 : 40);
    const int value_size = random.one_in(2) ? key_size : random.size(has_long_keys && queries > 4 ? 40 : 140);

    std::vector<std::string> args{"--attention", "--dt=" + random_types(random)};
    if (random.one_in(4)) args.push_back("--attr-fpmath=" + random.pick({"bf16", "tf32"}));
    if (random.one_in(4)) args.push_back("--query-lengths=" + random.pick({"random", "random", "0x3"}));
    if (random.one_in(3)) args.push_back("--key-lengths=" + random.pick({"random", "random", "5000x0"}));
    const bool has_pages = random.one_in(4);
    if (has_pages) args.push_back("--page-size=" + random.pick({"1", "5", "16", "16", "100", "256"}));
    for (const char* name : {"--qtag=", "--ktag=", "--vtag=", "--dtag="})
        if (random.one_in(3)) args.push_back(name + random.pick({"acbd", "acbd", "cabd", "abdc", "dcba"}));
    if (!has_pages && random.one_in(8)) {
        std::string strides = "--strides=" + random.strides({batch, heads, queries, key_size});
        for (const Dims& dims : {Dims{batch, key_heads, keys, key_size},
                                 {batch, key_heads, keys, value_size},
                                 {batch, heads, queries, value_size}})
            strides += ':' + random.strides(dims);
        args.push_back(strides);
    }
    args.push_back(random.one_in(8)
                       ? "--attr-post-ops=" + random.pick({"", "linear:0.25:0", "linear:0.5:0+add:f32:9"})
                       : "--epilogue=" + random_scores(random, keys));
    args.push_back(
        fmt::format("mb{}h{}kh{}q{}k{}d{}e{}", batch, heads, key_heads, queries, keys, key_size, value_size));
    return args;
}

}  // namespace epifuse::bench
