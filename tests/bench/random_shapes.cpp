#include "random_shapes.hpp"

#include <algorithm>
#include <stdexcept>

namespace epifuse::bench {
namespace {

/// About the nanoseconds that the driver takes to fill and check a case.
double cost(double products, double inputs, double outputs) {
    return products / 2 + 25 * inputs + 400 * outputs;
}

/// Draws sizes until their cost is that of a large case.
template <class Draw>
void draw_large(const Draw& cost_of_new_sizes) {
    for (double drawn = 0; drawn < 2e6 || drawn > 3e7;) drawn = cost_of_new_sizes();
}

struct Product {
    int m;
    int n;
    int k;
};

Product large_product(RandomChoices& random, double matrices) {
    Product p{};
    draw_large([&] {
        p = {random.magnitude(3000), random.magnitude(6000), random.magnitude(70000)};
        return matrices * cost(1.0 * p.m * p.n * p.k, 1.0 * (p.m + p.n) * p.k, 1.0 * p.m * p.n);
    });
    return p;
}

/// Few columns, few rows, or several units of AMX tiles along each axis.
Product medium_product(RandomChoices& random) {
    if (random.one_in(4)) return {random.size(200), random.between(1, 8), random.size(200)};
    if (random.one_in(6)) return {random.between(1, 8), random.size(200), random.size(1500)};
    return {random.size(110), random.size(100),
            random.one_in(2) ? 16 * random.between(1, 40) : random.size(300)};
}

Shape matmul_shape(RandomChoices& random, Size extent) {
    Shape shape;
    for (int batch_axes = random.one_in(2) ? 0 : random.between(1, extent == Size::medium ? 1 : 3);
         batch_axes > 0; --batch_axes) {
        const int size = random.between(1, 3);
        const int broadcast = random.between(0, 3);
        shape.src.push_back(broadcast == 0 ? 1 : size);
        shape.weights.push_back(broadcast == 1 ? 1 : size);
        shape.dst.push_back(size);
    }
    const bool is_batched = !shape.dst.empty();
    const auto [m, n, k] =
        extent == Size::large ? large_product(random, static_cast<double>(element_count(shape.dst)))
        : extent == Size::medium
            ? medium_product(random)
            : Product{random.size(is_batched ? 18 : 50), random.size(is_batched ? 40 : 140),
                      random.size(random.one_in(10) && !is_batched ? 600 : 40)};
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

Shape reorder_shape(RandomChoices& random, Size size) {
    Shape shape;
    const int rank = random.between(1, 5);
    for (int axis = 0; axis < rank; ++axis) {
        shape.src.push_back(
            random.size(element_count(shape.src) < 200 && (rank < 3 || random.one_in(2)) ? 70 : 4));
    }
    if (size == Size::large) {
        draw_large([&] {
            for (std::int64_t& axis : shape.src) axis = random.magnitude(rank < 3 ? 70000 : 600);
            return cost(0, 0, static_cast<double>(element_count(shape.src)));
        });
    }
    shape.dst = shape.src;
    shape.descriptor = to_text(shape.src);
    shape.src_outer_axes = every_axis(shape.src);
    return shape;
}

/// src and weights are there for the sizes of their scales.
Shape standalone_shape(RandomChoices& random, Size size) {
    Shape shape = matmul_shape(random, size);
    shape.descriptor = to_text(shape.dst);
    shape.src = shape.weights = shape.dst;
    shape.src_inner_axis = shape.weights_inner_axis = 0;
    return shape;
}

void add_entry(Shape& shape, const std::string& name, std::int64_t value) {
    shape.descriptor += name + std::to_string(value);
}

Shape layer_shape(int batch, int groups, int inputs, int outputs) {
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

/// Draws with `draw` until the layer is as costly as a large case.
template <class Draw>
Shape large_layer(const Draw& draw) {
    Shape shape;
    draw_large([&] {
        shape = draw();
        const auto count = [](const Dims& dims) { return static_cast<double>(element_count(dims)); };
        const double products = count(shape.dst) * count(shape.weights) / static_cast<double>(shape.dst[1]);
        return cost(4 * products, count(shape.src) + count(shape.weights), count(shape.dst));
    });
    return shape;
}

Shape ip_shape(RandomChoices& random, Size size) {
    const bool is_large = size == Size::large;
    const int inputs = is_large ? random.magnitude(10000) : random.size(40);
    const int outputs = is_large ? random.magnitude(5000) : random.size(70);
    Shape shape = layer_shape(is_large               ? random.magnitude(600)
                              : size == Size::medium ? random.size(70)
                                                     : random.between(1, 3),
                              1, inputs, outputs);
    for (const char axis : random.pick({"", "", "w", "hw", "dhw"})) {
        shape.src.push_back(random.between(1, is_large ? 7 : 3));
        shape.weights.push_back(shape.src.back());
        add_entry(shape, {'i', axis}, shape.src.back());
    }
    return shape;
}

void add_window(Shape& shape, RandomChoices& random, char axis, int kernel, int least_input) {
    const int stride = random.one_in(3) ? random.between(2, 3) : 1;
    const int dilation = random.one_in(4) ? random.between(1, 2) : 0;
    const int extent = (kernel - 1) * (dilation + 1) + 1;
    const int before = random.between(0, random.one_in(6) ? extent + 1 : extent / 2);
    const int after =
        random.one_in(2) ? before : random.between(0, random.one_in(6) ? extent + 1 : extent / 2);
    const int input = std::max(least_input, extent - before - after);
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

Shape small_conv_shape(RandomChoices& random) {
    const bool depthwise = random.one_in(5);
    const int groups = depthwise ? random.size(40) : random.one_in(4) ? random.between(2, 3) : 1;
    const int inputs = depthwise ? 1 : random.size(20);
    const int outputs = depthwise ? 1 : random.size(40 / groups);
    Shape shape = layer_shape(random.between(1, 3), groups, inputs, outputs);
    const std::string axes = random.pick({"w", "hw", "hw", "dhw"});
    const int most = axes.size() == 1 ? 30 : axes.size() == 2 ? 7 : 3;
    for (const char axis : axes) {
        const int kernel = random.between(1, 3);
        add_window(shape, random, axis, kernel, random.between(1, most));
    }
    return shape;
}

/// Lines and channels of more than one unit and step of AMX tiles.
Shape medium_conv_shape(RandomChoices& random) {
    const int groups = random.one_in(5) ? 2 : 1;
    const int inputs = random.one_in(3) ? 16 * random.between(1, 8) : random.size(random.one_in(2) ? 8 : 100);
    Shape shape = layer_shape(random.between(1, 2), groups, inputs, random.size(50 / groups));
    const std::string axes = random.pick({"w", "hw", "hw", "dhw"});
    for (const char axis : axes) {
        const int kernel = random.between(1, axis == 'w' && inputs <= 8 ? 7 : 3);
        const int most = axis != 'w' ? 12 / static_cast<int>(axes.size()) : axes.size() == 1 ? 150 : 45;
        add_window(shape, random, axis, kernel, random.between(1, axis == 'd' ? 2 : most));
    }
    return shape;
}

/// Small groups, few channels, long windows, and outputs of a pixel or two.
Shape awkward_conv_shape(RandomChoices& random) {
    const int kind = random.one_in(3) ? 0 : random.between(0, 3);
    const int groups = kind == 0 ? random.between(2, 20) : kind == 1 ? random.size(40) : 1;
    const int outputs = kind == 0   ? 1 << random.between(1, random.one_in(2) ? 3 : 2)
                        : kind == 1 ? 1
                                    : random.size(kind == 2 ? 30 : 9);
    const int inputs = kind == 0   ? std::max(outputs >> random.between(0, 2), 1)
                       : kind == 1 ? 1
                       : kind == 2 ? random.between(1, 3)
                                   : random.size(90);
    Shape shape = layer_shape(random.one_in(3) ? random.between(2, 15) : 1, groups, inputs, outputs);
    const std::string axes = random.pick({"w", "hw"});
    const bool is_pointwise = kind == 3 && random.one_in(2);
    for (const char axis : axes) {
        const int longest =
            kind == 1 || (kind == 2 && axes.size() == 1) ? 40 / static_cast<int>(axes.size()) : 4;
        const int input = random.one_in(4) ? 1 : random.between(1, axes.size() == 1 ? 90 : 12);
        add_window(shape, random, axis, is_pointwise ? 1 : random.between(1, longest), input);
    }
    return shape;
}

Shape large_conv_shape(RandomChoices& random) {
    const bool depthwise = random.one_in(4);
    const bool is_grouped = random.one_in(5);
    const std::string axes = random.pick({"w", "hw", "hw", "hw", "dhw"});
    const int usual_kernel = std::stoi(random.pick({"1", "1", "3", "3", "3", "5", "7"}));
    return large_layer([&] {
        const int groups = depthwise ? random.magnitude(1200) : is_grouped ? random.between(2, 32) : 1;
        const int inputs = depthwise ? 1 : random.magnitude(2500);
        const int outputs = depthwise ? 1 : random.magnitude(1200);
        Shape shape = layer_shape(random.one_in(2) ? 1 : random.magnitude(20), groups, inputs, outputs);
        for (const char axis : axes) {
            const int kernel = random.one_in(6) ? random.between(1, 11) : usual_kernel;
            add_window(shape, random, axis, kernel, random.magnitude(axis == 'w' ? 1500 : 150));
        }
        return shape;
    });
}

void add_transposed_window(Shape& shape, RandomChoices& random, char axis, int most_inputs) {
    const int stride = random.one_in(2) ? 2 : random.between(1, random.one_in(6) ? 8 : 3);
    const int kernel = random.one_in(3) ? stride * random.between(1, 2) : random.between(1, 5);
    const int dilation = random.one_in(5) ? random.between(1, 3) : 0;
    const int input = random.between(1, most_inputs);
    const int reached = (input - 1) * stride + (kernel - 1) * (dilation + 1) + 1;
    const int before = random.between(0, random.one_in(6) ? kernel + stride : kernel / 2);
    const int after = random.one_in(2) ? before : random.between(-stride - 1, kernel);
    shape.src.push_back(input);
    shape.weights.push_back(kernel);
    shape.dst.push_back(std::max(reached - before - after, 1));
    for (const auto& [name, value] : {std::pair('i', input), {'k', kernel}, {'s', stride}, {'d', dilation}})
        add_entry(shape, {name, axis}, value);
    add_entry(shape, {'o', axis}, shape.dst.back());
    // Without it the driver pads both ends alike, and by less than nothing if the output is long.
    if (!random.one_in(4)) add_entry(shape, {'p', axis}, before);
}

Shape deconv_shape(RandomChoices& random, Size size) {
    const bool is_large = size == Size::large;
    const bool depthwise = random.one_in(6);
    const int groups = depthwise ? random.size(40) : random.one_in(5) ? random.between(2, 5) : 1;
    const auto channels = [&](int small) {
        return depthwise  ? 1
               : is_large ? random.magnitude(600)
                          : random.size((size == Size::small ? small : 80) / groups);
    };
    const int inputs = channels(20);
    const int outputs = channels(30);
    Shape shape = layer_shape(random.between(1, is_large ? 8 : 3), groups, inputs, outputs);
    const std::string axes = random.pick({"w", "hw", "hw", "hw", "dhw"});
    // A pixel of few channels costs a whole vector, which a large case's cost does not count.
    const int large = groups * outputs < 8 ? 6 : 20;
    const int most = (axes.size() == 1   ? 16
                      : axes.size() == 2 ? 4
                                         : 1) *
                         (is_large              ? large
                          : size == Size::small ? 1
                                                : 2) +
                     1;
    for (const char axis : axes) add_transposed_window(shape, random, axis, most);
    return shape;
}

/// 3x3 taps with strides of 1.
Shape winograd_shape(RandomChoices& random, Size size) {
    const auto extent = [&](int small, int large) {
        return size == Size::large ? random.magnitude(large)
                                   : random.size(size == Size::small ? small : 2 * small);
    };
    const int groups = random.one_in(5) ? random.between(2, 3) : 1;
    const int inputs = extent(40, 600);
    const int outputs = extent(40, 400);
    Shape shape = layer_shape(random.between(1, 3), groups, inputs, outputs);
    for (const char axis : {'h', 'w'}) {
        const int output = extent(12, 120);
        const int before = random.one_in(2) ? 1 : random.between(0, random.one_in(4) ? 7 : 2);
        const int after = random.one_in(2) ? before : random.between(-1, 3);
        shape.src.push_back(std::max(output + 2 - before - after, 1));
        shape.weights.push_back(3);
        shape.dst.push_back(output);
        for (const auto& [name, value] : {std::pair('o', output), {'k', 3}, {'p', before}})
            add_entry(shape, {name, axis}, value);
        add_entry(shape, {'i', axis}, shape.src.back());
    }
    return shape;
}

}  // namespace

Shape random_shape(std::string_view driver, Size size, RandomChoices& random) {
    const bool is_large = size == Size::large;
    if (driver == "matmul" || driver == "gated") return matmul_shape(random, size);
    if (driver == "standalone") return standalone_shape(random, size);
    if (driver == "reorder") return reorder_shape(random, size);
    if (driver == "deconv" || driver == "winograd") {
        const auto draw = [&] {
            return driver == "deconv" ? deconv_shape(random, size) : winograd_shape(random, size);
        };
        return is_large ? large_layer(draw) : draw();
    }
    if (driver == "conv" && size == Size::medium)
        return random.one_in(2) ? medium_conv_shape(random) : awkward_conv_shape(random);
    if (driver == "conv" && !is_large && random.one_in(5)) return awkward_conv_shape(random);
    if (driver == "conv") return is_large ? large_conv_shape(random) : small_conv_shape(random);
    if (driver != "ip") throw std::invalid_argument("no driver is named " + std::string(driver));
    return is_large ? large_layer([&] { return ip_shape(random, size); }) : ip_shape(random, size);
}

}  // namespace epifuse::bench
