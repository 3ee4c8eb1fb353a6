#include "random_shapes.hpp"

#include <algorithm>
#include <stdexcept>

namespace epifuse::bench {
namespace {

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
    shape.weights_inner_axis = shape.src_inner_axis >> 1;
    shape.weights_outer_axes = every_axis(shape.weights) & ~shape.weights_inner_axis;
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

/// src and weights are there for the sizes of their scales.
Shape standalone_shape(RandomChoices& random) {
    Shape shape = matmul_shape(random);
    shape.descriptor = to_text(shape.dst);
    shape.src = shape.weights = shape.dst;
    shape.src_inner_axis = shape.weights_inner_axis = 0;
    return shape;
}

void add_entry(Shape& shape, const std::string& name, std::int64_t value) {
    shape.descriptor += name + std::to_string(value);
}

Shape layer_shape(RandomChoices& random, int groups, int inputs, int outputs) {
    const int batch = random.between(1, 3);
    Shape shape{"",  {batch, groups * inputs}, {outputs, inputs}, {batch, groups * outputs}, 0b1, 0b1, 0b10,
                0b10};
    if (groups > 1) {
        add_entry(shape, "g", groups);
        shape.weights.insert(shape.weights.begin(), groups);
        shape.weights_outer_axes = 0b11;
        shape.weights_inner_axis = 0b100;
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

}  // namespace

Shape random_shape(std::string_view driver, RandomChoices& random) {
    if (driver == "matmul" || driver == "gated") return matmul_shape(random);
    if (driver == "standalone") return standalone_shape(random);
    if (driver == "ip") return ip_shape(random);
    if (driver == "reorder") return reorder_shape(random);
    if (driver == "conv") return conv_shape(random);
    throw std::invalid_argument("no driver is named " + std::string(driver));
}

}  // namespace epifuse::bench
