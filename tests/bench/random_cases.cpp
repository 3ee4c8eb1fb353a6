#include "random_cases.hpp"

#include <stdexcept>

#include "random_choices.hpp"

namespace epifuse::bench {
namespace {

struct Shape {
    std::string descriptor;
    Dims src;
    Dims weights;  ///< Empty for a reorder.
    Dims dst;
    int src_outer_axes = 0;  ///< Masks of the axes that are not summed over.
    int weights_outer_axes = 0;
    int src_inner_axis = 0;  ///< The summed axis that a src zero point may vary along by itself.
};

int every_axis(const Dims& dims) { return (1 << dims.size()) - 1; }

Shape matmul_shape(RandomChoices& random) {
    Shape shape;
    for (int batch_axes = random.one_in(2) ? 0 : random.between(1, 3); batch_axes > 0; --batch_axes) {
        const int size = random.between(1, 3);
        const int broadcast = random.between(0, 3);
        shape.src.push_back(broadcast == 0 ? 1 : size);
        shape.weights.push_back(broadcast == 1 ? 1 : size);
        shape.dst.push_back(size);
    }
    const int m = random.size(shape.dst.empty() ? 50 : 18);
    const int n = random.size(shape.dst.empty() ? 140 : 40);
    const int k = random.size(random.one_in(10) && shape.dst.empty() ? 600 : 40);
    shape.src.insert(shape.src.end(), {m, k});
    shape.weights.insert(shape.weights.end(), {k, n});
    shape.dst.insert(shape.dst.end(), {m, n});
    shape.descriptor = to_text(shape.src) + ":" + to_text(shape.weights);
    shape.src_inner_axis = 1 << (shape.src.size() - 1);
    shape.src_outer_axes = every_axis(shape.src) & ~shape.src_inner_axis;
    shape.weights_outer_axes = every_axis(shape.weights) & ~(shape.src_inner_axis >> 1);
    return shape;
}

Shape reorder_shape(RandomChoices& random) {
    Shape shape;
    const int rank = random.between(1, 5);
    for (int axis = 0; axis < rank; ++axis) {
        shape.src.push_back(
            random.size(element_count(shape.src) < 200 && (rank < 3 || random.one_in(2)) ? 70 : 4));
    }
    shape.dst = shape.src;
    shape.descriptor = to_text(shape.src);
    shape.src_outer_axes = every_axis(shape.src);
    return shape;
}

void add_entry(Shape& shape, const std::string& name, std::int64_t value) {
    shape.descriptor += name + std::to_string(value);
}

Shape layer_shape(RandomChoices& random, int groups, int inputs, int outputs) {
    const int batch = random.between(1, 3);
    Shape shape{"", {batch, groups * inputs}, {outputs, inputs}, {batch, groups * outputs}, 0b1, 0b1, 0b10};
    if (groups > 1) {
        add_entry(shape, "g", groups);
        shape.weights.insert(shape.weights.begin(), groups);
        shape.weights_outer_axes = 0b11;
    }
    add_entry(shape, "mb", batch);
    add_entry(shape, "ic", shape.src[1]);
    add_entry(shape, "oc", shape.dst[1]);
    return shape;
}

Shape ip_shape(RandomChoices& random) {
    const int inputs = random.size(40);
    Shape shape = layer_shape(random, 1, inputs, random.size(70));
    for (const char axis : random.pick({"", "", "w", "hw", "dhw"})) {
        shape.src.push_back(random.between(1, 3));
        shape.weights.push_back(shape.src.back());
        add_entry(shape, {'i', axis}, shape.src.back());
    }
    return shape;
}

Shape conv_shape(RandomChoices& random) {
    const bool depthwise = random.one_in(5);
    const int groups = depthwise ? random.size(40) : random.one_in(4) ? random.between(2, 3) : 1;
    const int inputs = depthwise ? 1 : random.size(20);
    Shape shape = layer_shape(random, groups, inputs, depthwise ? 1 : random.size(40 / groups));
    const std::string axes = random.pick({"w", "hw", "hw", "dhw"});
    const int most = axes.size() == 1 ? 30 : axes.size() == 2 ? 7 : 3;
    for (const char axis : axes) {
        const int kernel = random.between(1, 3);
        const int stride = random.one_in(3) ? random.between(2, 3) : 1;
        const int dilation = random.one_in(4) ? random.between(1, 2) : 0;
        const int extent = (kernel - 1) * (dilation + 1) + 1;
        const int before = random.between(0, random.one_in(6) ? extent + 1 : extent / 2);
        const int after = random.between(0, random.one_in(6) ? extent + 1 : extent / 2);
        const int input = std::max(random.between(1, most), extent - before - after);
        shape.src.push_back(input);
        shape.weights.push_back(kernel);
        shape.dst.push_back((input + before + after - extent) / stride + 1);
        add_entry(shape, {'i', axis}, input);
        add_entry(shape, {'o', axis}, shape.dst.back());
        add_entry(shape, {'k', axis}, kernel);
        add_entry(shape, {'s', axis}, stride);
        add_entry(shape, {'d', axis}, dilation);
        add_entry(shape, {'p', axis}, before);
    }
    return shape;
}

Shape random_shape(std::string_view driver, RandomChoices& random) {
    if (driver == "matmul") return matmul_shape(random);
    if (driver == "ip") return ip_shape(random);
    if (driver == "reorder") return reorder_shape(random);
    if (driver == "conv") return conv_shape(random);
    throw std::invalid_argument("no driver is named " + std::string(driver));
}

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

}  // namespace

std::vector<std::string> random_case(std::string_view driver, std::uint64_t seed) {
    RandomChoices random(seed);
    const Shape shape = random_shape(driver, random);
    std::vector<std::string> args = {"--" + std::string(driver)};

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
    args.push_back(shape.descriptor);
    return args;
}

}  // namespace epifuse::bench
