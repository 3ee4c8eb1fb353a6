#include "random_cases.hpp"

#include "random_shapes.hpp"

namespace epifuse::bench {
namespace {

/// Sometimes adds an entry to a list of scales or zero points.
void maybe_quantize(std::string& list, RandomChoices& random, const std::string& tensor, int axes,
                    std::initializer_list<const char*> common_values) {
    if (!random.one_in(4)) return;
    const int mask = random.one_in(3) ? 0 : random.one_in(2) ? axes : axes & random.between(0, axes);
    if (!list.empty()) list += '+';
    list += tensor + ":" + (mask == 0 ? "common:" + random.pick(common_values) : std::to_string(mask));
}

void add_attributes(std::vector<std::string>& args, RandomChoices& random, const Shape& shape,
                    bool is_integer) {
    std::string scales;
    std::string zero_points;
    maybe_quantize(scales, random, "src", shape.src_outer_axes, {"0.25", "0.3", "2"});
    maybe_quantize(scales, random, "dst", every_axis(shape.dst), {"0.125", "0.7", "2"});
    maybe_quantize(zero_points, random, "dst", every_axis(shape.dst), {"-3", "10"});
    if (is_integer) {
        const int axes = random.one_in(2) ? shape.src_outer_axes : shape.src_inner_axis;
        maybe_quantize(zero_points, random, "src", axes, {"1", "9", "100"});
    }
    if (!shape.weights.empty()) {
        maybe_quantize(scales, random, "wei", shape.weights_outer_axes, {"0.5", "0.11"});
        if (is_integer) maybe_quantize(zero_points, random, "wei", shape.weights_outer_axes, {"2", "17"});
    }
    args.insert(args.end(), {"--attr-scales=" + scales, "--attr-zero-points=" + zero_points,
                             "--attr-post-ops=" + random.post_ops(shape.dst)});
}

void add_layouts(std::vector<std::string>& args, RandomChoices& random, const Shape& shape,
                 std::string_view driver) {
    const auto activations = [&](const Dims& dims) {
        if (driver != "reorder" && random.one_in(4)) return std::string("any");
        if (driver != "conv" || random.one_in(4)) return random.tag(dims.size());
        return random.pick({"axb", "axb", "abx", "aBx8b", "aBx16b", "ABx16a16b"});
    };
    const auto strides = [&](const Dims& dims) { return random.one_in(8) ? random.strides(dims) : ""; };
    args.insert(args.end(), {"--stag=" + activations(shape.src), "--dtag=" + activations(shape.dst)});
    std::string list = strides(shape.src) + ":";
    if (!shape.weights.empty()) {
        args.push_back("--wtag=" + (random.one_in(2) ? "any" : random.tag(shape.weights.size())));
        list += strides(shape.weights) + ":";
    }
    list += strides(shape.dst);
    if (driver != "ip" && list.find_first_not_of(':') != std::string::npos)
        args.push_back("--strides=" + list);
}

void add_any_options(std::vector<std::string>& args, RandomChoices& random, const Shape& shape,
                     std::string_view driver) {
    const std::string inputs =
        driver == "reorder"
            ? random.type()
            : random.pick({"f32:f32", "f32:f32", "bf16:bf16", "u8:s8", "s8:s8", "u8:u8", "s8:u8"});
    if (driver == "reorder") {
        args.insert(args.end(), {"--sdt=" + inputs, "--ddt=" + random.type()});
    } else {
        args.push_back("--dt=" + inputs + ":" + random.type());
        args.push_back(driver == "matmul" ? "--bia_mask=" + std::to_string(random.mask(shape.dst.size()))
                                          : "--dir=FWD_I");
        if (random.one_in(2)) args.push_back("--bia-dt=" + random.type());
    }
    add_layouts(args, random, shape, driver);
    add_attributes(args, random, shape, inputs.starts_with('s') || inputs.starts_with('u'));
}

void add_everyday_options(std::vector<std::string>& args, RandomChoices& random, const Shape& shape,
                          std::string_view driver) {
    const auto option = [&](const std::string& name, std::initializer_list<const char*> values) {
        args.push_back(name + "=" + random.pick(values));
        return args.back();
    };
    if (driver == "reorder") {
        for (const char* name : {"--sdt", "--ddt"}) option(name, {"f32", "bf16", "s32", "s8", "u8"});
        for (const char* name : {"--stag", "--dtag"}) option(name, {"abx", "axb", "xba", "aBx8b", "aBx16b"});
        option("--attr-scales", {"", "src:common:0.3", "src:per_dim_0", "src:common:2+dst:common:0.7"});
        option("--attr-zero-points", {"", "", "dst:common:3"});
        option("--attr-post-ops", {"", "", "sum:0.5"});
        return;
    }
    const std::string types = option(
        "--dt", {"f32", "f32", "bf16", "bf16:bf16:f32", "u8:s8:u8", "u8:s8:f32", "s8:s8:s8", "s8:s8:s32"});
    if (driver != "matmul") option("--dir", {"FWD_B", "FWD_I"});
    if (driver == "matmul") option("--bia-dt", {"undef", "f32"});
    for (const char* name : {"--stag", "--dtag"}) option(name, {"any", driver == "conv" ? "axb" : "abx"});
    if (types.find("s8") != std::string::npos) {
        option("--attr-scales", {"", "wei:per_oc", "src:common:0.3+wei:per_oc+dst:common:0.7"});
        if (driver != "ip") option("--attr-zero-points", {"", "src:common:9", "src:common:1+dst:common:10"});
    }
    args.push_back("--attr-post-ops=" + random.post_ops(shape.dst));
}

}  // namespace

std::vector<std::string> random_case(std::string_view driver, std::uint64_t seed, Variety variety) {
    RandomChoices random(seed);
    const Shape shape = random_shape(driver, random);
    std::vector<std::string> args = {"--" + std::string(driver)};
    if (variety == Variety::full) {
        add_any_options(args, random, shape, driver);
    } else {
        add_everyday_options(args, random, shape, driver);
    }
    args.push_back(shape.descriptor);
    return args;
}

}  // namespace epifuse::bench
