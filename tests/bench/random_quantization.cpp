#include "random_quantization.hpp"

#include <fmt/core.h>

namespace epifuse::bench {
namespace {

using Values = std::initializer_list<const char*>;

bool is_integer(const std::string& type) { return type.starts_with('s') || type.starts_with('u'); }

struct Target {
    std::string_view name;
    Dims dims;
    int outer_axes = 0;
    int inner_axis = 0;  ///< As a mask.
};

std::int64_t group_size(RandomChoices& random, const Target& target, std::size_t axis) {
    if (target.inner_axis != 1 << axis) return std::stoi(random.pick({"1", "1", "1", "2", "3", "8", "16"}));
    Dims divisors;
    for (std::int64_t size = 1; size <= target.dims[axis]; ++size) {
        if (target.dims[axis] % size == 0) divisors.push_back(size);
    }
    return divisors[random.between(0, static_cast<int>(divisors.size()) - 1)];
}

/// Sometimes adds an entry to a list of scales or zero points.
void maybe_add(std::string& list, RandomChoices& random, const Target& target, Values values, Values types) {
    if (!random.one_in(3)) return;
    const int axes = target.outer_axes | (random.one_in(2) ? target.inner_axis : 0);
    const int mask = random.one_in(3) ? 0 : random.one_in(2) ? axes : axes & random.between(0, axes);
    const std::string type = random.one_in(2) ? *types.begin() : random.pick(types);
    if (!list.empty()) list += '+';
    if (mask == 0) {
        const std::string policy = random.pick({"common", "common", "host_scalar"});
        list += fmt::format("{}:{}:{}:{}", target.name, policy, random.pick(values), type);
        return;
    }
    list += fmt::format("{}:{}:{}", target.name, mask, type);
    const std::size_t rank = target.dims.size();
    if (rank < 2 || random.one_in(2)) return;
    list += ':' + to_text({group_size(random, target, rank - 2), group_size(random, target, rank - 1)});
}

void maybe_add_scales(std::string& list, RandomChoices& random, const Target& target, Values values) {
    maybe_add(list, random, target, values, {"f32", "bf16", "f16", "e8m0", "f8_e4m3", "f8_e5m2", "f4_e2m1"});
}

void maybe_add_zero_points(std::string& list, RandomChoices& random, const Target& target, Values values) {
    maybe_add(list, random, target, values, {"s32", "s8", "u8", "s4", "u4"});
}

}  // namespace

std::vector<std::string> random_quantization(RandomChoices& random, std::string_view driver,
                                             const Shape& shape, const TypeNames& types) {
    const Target src{"src", shape.src, shape.src_outer_axes, shape.src_inner_axis};
    const Target weights{"wei", shape.weights, shape.weights_outer_axes, shape.weights_inner_axis};
    const Target dst{"dst", shape.dst, every_axis(shape.dst)};
    std::vector<std::string> args;
    std::string scales;
    std::string zero_points;

    const bool is_fp8 = types.dst.starts_with("f8");
    if (has_matmul_axes(driver) && (is_fp8 || types.dst == "f4_e2m1") && random.one_in(2)) {
        scales = random.pick({"dst:mx:e8m0:1x32", "dst:dynamic_fp:f8_e4m3:1x16"});
    } else {
        maybe_add_scales(scales, random, dst, {"0.5", "0.7", "2"});
        maybe_add_zero_points(zero_points, random, dst, {"-3", "2"});
    }
    const bool has_sum = types.src != "undef";
    if (has_matmul_axes(driver) && !is_integer(types.src) && is_integer(types.weights) && random.one_in(3)) {
        const std::int64_t group = group_size(random, src, src.dims.size() - 1);
        args.push_back("--attr-dynamic-src=" + (random.one_in(2) ? "row" : std::to_string(group)));
    } else if (has_sum) {
        maybe_add_scales(scales, random, src, {"0.5", "0.3", "2"});
    }
    if ((is_integer(types.src) && driver != "standalone") || driver == "reorder")
        maybe_add_zero_points(zero_points, random, src, {"1", "5", types.src.ends_with('8') ? "100" : "7"});
    if (has_sum && driver != "reorder") maybe_add_scales(scales, random, weights, {"0.5", "0.37"});
    if (is_integer(types.weights)) {
        maybe_add_zero_points(zero_points, random, weights, {"2", types.weights.ends_with('8') ? "17" : "6"});
    }
    if (!is_integer(types.src) && !types.weights.empty())
        args.push_back("--attr-fpmath=" + random.pick({"strict", "strict", "bf16", "tf32", "bf16x3"}) +
                       (is_integer(types.weights) ? ":true" : ""));
    if (!scales.empty()) args.push_back("--attr-scales=" + scales);
    if (!zero_points.empty()) args.push_back("--attr-zero-points=" + zero_points);

    if (!is_integer(types.dst) && types.dst != "e8m0" && random.one_in(5))
        args.emplace_back("--attr-rounding-mode=dst:stochastic");
    if (is_fp8 && random.one_in(3)) args.emplace_back("--attr-fp8-overflow=non_finite");
    return args;
}

}  // namespace epifuse::bench
