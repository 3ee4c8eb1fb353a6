#include "random_cases.hpp"

#include <algorithm>

#include "random_programs.hpp"
#include "random_quantization.hpp"

namespace epifuse::bench {
namespace {

bool has_windows(std::string_view driver) {
    return driver == "conv" || driver == "deconv" || driver == "winograd";
}

TypeNames random_types(RandomChoices& random, std::string_view driver) {
    if (driver == "reorder") {
        const auto type = [&] { return random.one_in(16) ? "e8m0" : random.type(); };
        return {type(), "", type()};
    }
    const auto floating = [&] {
        return random.pick({"f32", "bf16", "f16", "f8_e5m2", "f8_e4m3", "f4_e2m1"});
    };
    const auto integer = [&] { return random.pick({"s8", "s8", "u8", "u8", "s4", "u4"}); };
    const std::string dst = random.one_in(6) ? floating() : random.type();
    if (driver == "standalone") return {random.pick({"f32", "f32", "s32", "undef"}), "", dst};
    if (driver == "winograd") return {"f32", "f32", random.one_in(2) ? "f32" : dst};
    switch (random.between(0, 7)) {
        case 0:
        case 1: return {"f32", "f32", dst};
        case 2: return {"bf16", "bf16", dst};
        case 3: return {floating(), floating(), dst};
        case 4: return {floating(), integer(), dst};
        default: return {integer(), integer(), dst};
    }
}

void add_layouts(std::vector<std::string>& args, RandomChoices& random, const Shape& shape,
                 std::string_view driver) {
    const bool has_weights = driver != "reorder" && driver != "standalone";
    const auto activations = [&](const Dims& dims) {
        if (has_weights && random.one_in(4)) return std::string("any");
        if (!has_windows(driver) || random.one_in(4)) return random.tag(dims.size());
        return random.pick({"axb", "axb", "abx", "aBx8b", "aBx16b", "ABx16a16b"});
    };
    const auto strides = [&](const Dims& dims) { return random.one_in(8) ? random.strides(dims) : ""; };
    args.insert(args.end(), {"--stag=" + activations(shape.src), "--dtag=" + activations(shape.dst)});
    std::string list = strides(shape.src) + ":";
    if (has_weights) {
        args.push_back("--wtag=" + (random.one_in(2) ? "any" : random.tag(shape.weights.size())));
        list += strides(shape.weights) + ":";
    }
    list += strides(shape.dst);
    if (driver != "ip" && list.find_first_not_of(':') != std::string::npos)
        args.push_back("--strides=" + list);
}

/// All but the epilogue.
TypeNames add_any_options(std::vector<std::string>& args, RandomChoices& random, const Shape& shape,
                          std::string_view driver) {
    TypeNames types = random_types(random, driver);
    if (types.weights.empty()) {
        args.insert(args.end(), {"--sdt=" + types.src, "--ddt=" + types.dst});
    } else {
        args.push_back("--dt=" + types.src + ":" + types.weights + ":" + types.dst);
    }
    if (driver != "reorder") {
        args.push_back(has_matmul_axes(driver) ? "--bia_mask=" + std::to_string(random.mask(shape.dst.size()))
                                               : "--dir=FWD_I");
        if (types.src != "undef" && random.one_in(2)) args.push_back("--bia-dt=" + random.type());
    }
    add_layouts(args, random, shape, driver);
    const std::vector<std::string> attributes = random_quantization(random, driver, shape, types);
    args.insert(args.end(), attributes.begin(), attributes.end());
    return types;
}

std::string runtime_masks(RandomChoices& random, const Shape& shape, std::string_view driver) {
    const std::size_t rank = shape.dst.size();
    const int dst = random.mask(rank);
    const std::string ones = ':' + std::to_string(random.one_in(2) ? random.mask(rank) : 0);
    if (driver == "standalone") return std::to_string(dst) + ones;
    const bool opens_k = random.one_in(3);
    const auto factor = [&](int k_axis) { return std::to_string(opens_k ? dst | k_axis : dst & ~k_axis); };
    return factor(shape.src_inner_axis) + ':' + factor(shape.weights_inner_axis) + ones;
}

void add_tiles(std::vector<std::string>& args, RandomChoices& random, const Shape& shape) {
    const auto says = [&](const char* text) {
        return std::any_of(args.begin(), args.end(),
                           [&](const std::string& arg) { return arg.find(text) != std::string::npos; });
    };
    // A block of dynamic scales must lie within a tile.
    const int columns =
        says("dst:mx") || says("dst:dynamic_fp") ? 32 * random.between(1, 2) : random.size(70);
    args.push_back("--tile=" + to_text({random.size(20), columns}));
    // The accumulator's columns must be contiguous. These options replace earlier ones.
    args.emplace_back("--stag=abx");
    args.push_back("--strides=:" + (random.one_in(8) ? random.strides(shape.dst) : ""));
}

bool says_how_dst_is_stored(const std::string& option) { return option.find("dst:") != std::string::npos; }

void add_program_options(std::vector<std::string>& args, RandomChoices& random, const Shape& shape,
                         std::string_view driver) {
    if (has_matmul_axes(driver) && random.one_in(3)) {
        args.push_back("--runtime_dims_masks=" + runtime_masks(random, shape, driver));
        random.avoid_blocks();
    }
    const TypeNames types = add_any_options(args, random, shape, driver);
    const Reach reach = random.one_in(3) ? Reach::rows : random.one_in(3) ? Reach::tables : Reach::element;
    if (driver == "standalone" && reach != Reach::rows && random.one_in(2)) add_tiles(args, random, shape);
    if ((driver == "matmul" || driver == "standalone") && random.one_in(4)) {
        args.push_back("--attr-post-ops=" + random.post_ops(shape.dst));
    } else {
        const int accumulators = driver == "gated" ? 2 : types.src == "undef" ? 0 : 1;
        const std::string program = random_program(random, shape.dst, accumulators, reach);
        if (program.find("dst = ") == std::string::npos) std::erase_if(args, says_how_dst_is_stored);
        args.push_back("--epilogue=" + program);
    }
}

void add_everyday_options(std::vector<std::string>& args, RandomChoices& random, const Shape& shape,
                          std::string_view driver) {
    const auto option = [&](const std::string& name, std::initializer_list<const char*> values) {
        args.push_back(name + "=" + random.pick(values));
        return args.back();
    };
    if (driver == "reorder") {
        const std::string src = option("--sdt", {"f32", "bf16", "f16", "s32", "s8", "u8", "u4"});
        for (const char* name : {"--stag", "--dtag"}) option(name, {"abx", "axb", "xba", "aBx8b", "aBx16b"});
        if (random.one_in(2)) return args.push_back("--ddt" + src.substr(src.find('=')));
        option("--ddt", {"f32", "bf16", "f16", "s32", "s8", "u8"});
        option("--attr-scales", {"", "src:common:0.3", "src:per_dim_0", "src:common:2+dst:common:0.7"});
        option("--attr-zero-points", {"", "", "dst:common:3"});
        option("--attr-post-ops", {"", "", "sum:0.5"});
        return;
    }
    const std::string types = driver == "winograd"
                                  ? option("--dt", {"f32"})
                                  : option("--dt", {"f32", "f32", "bf16", "bf16:bf16:f32", "u8:s8:u8",
                                                    "u8:s8:f32", "s8:s8:s8", "s8:s8:s32"});
    if (driver != "matmul") option("--dir", {"FWD_B", "FWD_I"});
    if (driver == "matmul") option("--bia-dt", {"undef", "f32"});
    for (const char* name : {"--stag", "--dtag"}) option(name, {"any", has_windows(driver) ? "axb" : "abx"});
    if (types.find("s8") != std::string::npos) {
        option("--attr-scales", {"", "wei:per_oc", "src:common:0.3+wei:per_oc+dst:common:0.7"});
        if (driver != "ip") option("--attr-zero-points", {"", "src:common:9", "src:common:1+dst:common:10"});
    }
    args.push_back("--attr-post-ops=" + random.post_ops(shape.dst));
}

}  // namespace

std::vector<std::string> random_case(std::string_view driver, std::uint64_t seed, Variety variety,
                                     Size size) {
    RandomChoices random(seed);
    const Shape shape = random_shape(driver, size, random);
    std::vector<std::string> args = {"--" + std::string(driver)};
    if (driver == "winograd") args = {"--conv", "--alg=" + random.pick({"wino", "wino", "auto"})};
    if (variety == Variety::full) {
        add_any_options(args, random, shape, driver);
        args.push_back("--attr-post-ops=" + random.post_ops(shape.dst));
    } else if (variety == Variety::programs) {
        add_program_options(args, random, shape, driver);
    } else {
        add_everyday_options(args, random, shape, driver);
    }
    args.push_back(shape.descriptor);
    return args;
}

}  // namespace epifuse::bench
