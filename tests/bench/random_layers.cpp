#include "random_layers.hpp"

#include <fmt/core.h>

#include "random_programs.hpp"

namespace epifuse::bench {
namespace {

void add_groups(std::vector<std::string>& args, RandomChoices& random, int group, bool has_batch) {
    const auto sized = [&](const std::string& head, const char* format) {
        return fmt::format("{}:{}:{}", head, random.pick({"f32", "f32", "bf16", "f16"}),
                           fmt::format(fmt::runtime(format), random.one_in(4) ? 2 * group : group));
    };
    const std::string both_axes = has_batch ? "6" : "3";
    const int sides = random.between(1, 3);
    std::string scales = (sides & 1) != 0 ? sized("src:" + both_axes, "1x{}") : "src:common:0.5";
    scales += '+' + ((sides & 2) != 0 ? sized("wei:" + both_axes, "{}x1") : "wei:per_oc");
    args.push_back("--attr-scales=" + scales);
    if (random.one_in(2))
        args.push_back(fmt::format("--attr-zero-points=wei:{}:{}:{}x1", both_axes,
                                   random.pick({"s32", "u8", "u4"}), group));
}

}  // namespace

std::vector<std::string> random_layer(std::uint64_t seed) {
    RandomChoices random(seed);
    const bool is_gated = random.one_in(8);
    const bool has_groups = random.one_in(3);
    const bool has_batch = random.one_in(6);
    const int group = 16 * std::stoi(random.pick({"1", "2", "2", "3", "4", "8"}));
    const int k = has_groups         ? 2 * group * random.between(1, 3)
                  : random.one_in(2) ? 64 * random.between(1, 6)
                                     : random.between(1, 400);
    const int m = random.size(80);
    const int n = random.one_in(2) ? 32 * random.between(1, 9) : random.between(1, 300);

    const std::string inputs = has_groups ? random.pick({"s8:s8", "u8:s8", "s8:u8", "s8:s4", "u8:u4"})
                                          : random.pick({"bf16:bf16", "bf16:bf16", "u8:s8", "s8:u8"});
    std::vector<std::string> args{is_gated ? "--gated" : "--matmul",
                                  "--dt=" + inputs + ':' + random.pick({"f32", "bf16", "u8"}),
                                  "--stag=" + random.pick({"abx", "abx", "abx", "xba"}),
                                  "--wtag=" + random.pick({"any", "any", "abx"}),
                                  "--dtag=" + random.pick({"abx", "abx", "abx", "xba"}),
                                  "--bia-dt=" + random.pick({"undef", "f32"})};
    if (has_groups)
        add_groups(args, random, group, has_batch);
    else if (inputs != "bf16:bf16")
        args.push_back("--attr-zero-points=" +
                       random.pick({"", "src:common:9", "src:common:1+wei:common:2"}));

    const Dims dst = has_batch ? Dims{2, m, n} : Dims{m, n};
    args.push_back(is_gated || random.one_in(4)
                       ? "--epilogue=" + random_program(random, dst, is_gated ? 2 : 1,
                                                        random.one_in(4) ? Reach::rows : Reach::element)
                       : "--attr-post-ops=" + random.post_ops(dst));
    const std::string weights_batch = has_batch ? random.pick({"1x", "2x"}) : "";
    args.push_back(fmt::format("{}{}x{}:{}{}x{}", has_batch ? "2x" : "", m, k, weights_batch, k, n));
    return args;
}

}  // namespace epifuse::bench
