#include <fmt/core.h>

#include "bench/parse/descriptor.hpp"
#include "bench/parse/named_sizes.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

constexpr std::int64_t largest_size = std::int64_t{1} << 48;

/// Whether anything but defaults is said about the spatial axis d, h or w.
bool mentions(const NamedSizes& entries, char axis) {
    return entries.get({'s', axis}, 1) != 1 || entries.get({'i', axis}) != 0 ||
           entries.get({'o', axis}) != 0 || entries.get({'k', axis}) != 0 || entries.get({'p', axis}) != 0 ||
           entries.get({'d', axis}) != 0;
}

/// For each spatial axis, the letter that gives its sizes: d alone means a cube, and h alone a square.
std::string_view spatial_letters(const NamedSizes& entries) {
    const bool height = mentions(entries, 'h');
    const bool width = mentions(entries, 'w');
    if (mentions(entries, 'd')) {
        if (height != width) throw UsageError("with depth, give both height and width, or neither");
        return height ? "dhw" : "ddd";
    }
    if (height) return width ? "hw" : "hh";
    return width ? "w" : "";
}

std::int64_t product(std::int64_t a, std::int64_t b) {
    if (element_count({a, b}) > largest_size) throw UsageError(fmt::format("{} * {} is too large", a, b));
    return a * b;
}

void add_window_axis(Problem& problem, const NamedSizes& entries, char axis) {
    const std::int64_t input = entries.positive({'i', axis});
    const std::int64_t kernel = entries.positive({'k', axis});
    const std::int64_t stride = entries.positive({'s', axis}, 1);
    const std::int64_t dilation = entries.get({'d', axis});
    const std::int64_t extent = product(kernel - 1, dilation + 1) + 1;

    std::int64_t before = entries.get({'p', axis});
    std::int64_t output = entries.get({'o', axis});
    const bool output_given = output != 0;
    const bool is_transposed = problem.driver == Driver::deconv;
    if (!output_given) {
        output = is_transposed ? product(input - 1, stride) + extent - 2 * before
                               : (input + 2 * before - extent) / stride + 1;
    }
    if (output <= 0) {
        throw UsageError(
            is_transposed
                ? fmt::format(
                      "o{} would be (input {} - 1) * stride {} + kernel extent {} - 2 * padding {} = {}",
                      axis, input, stride, extent, before, output)
                : fmt::format(
                      "o{} would be (input {} + 2 * padding {} - kernel extent {}) / stride {} + 1 = {}",
                      axis, input, before, extent, stride, output));
    }
    const std::int64_t padding = is_transposed ? product(input - 1, stride) + extent - output
                                               : product(output - 1, stride) + extent - input;
    if (output_given && !entries.has({'p', axis})) before = padding / 2;

    problem.tensors[key::src].dims.push_back(input);
    problem.tensors[key::weights].dims.push_back(kernel);
    problem.tensors[key::dst].dims.push_back(output);
    problem.window.strides.push_back(stride);
    problem.window.dilations.push_back(dilation);
    problem.window.padding_before.push_back(before);
    problem.window.padding_after.push_back(padding - before);
}

}  // namespace

Problem parse_layer(Driver driver, std::string_view sizes) {
    Problem problem;
    problem.driver = driver;
    Words valid = {"mb", "ic", "oc", "ih", "iw", "id"};
    if (problem.has_windows()) {
        valid.insert(valid.end(), {"g", "oh", "ow", "od", "kh", "kw", "kd", "sh", "sw", "sd", "ph", "pw",
                                   "pd", "dh", "dw", "dd"});
    }
    const NamedSizes entries(sizes, valid, largest_size);
    const std::int64_t batch = entries.get("mb", 2);
    const std::int64_t inputs = entries.positive("ic");
    const std::int64_t outputs = entries.positive("oc");
    const std::int64_t groups = entries.positive("g", 1);
    if (inputs % groups != 0 || outputs % groups != 0) {
        throw UsageError(fmt::format("g{} must divide both ic{} and oc{}", groups, inputs, outputs));
    }

    problem.tensors[key::src].dims = {batch, inputs};
    problem.tensors[key::dst].dims = {batch, outputs};
    problem.tensors[key::weights].dims =
        entries.has("g") ? Dims{groups, outputs / groups, inputs / groups} : Dims{outputs, inputs};

    const std::string_view letters = spatial_letters(entries);
    if (problem.has_windows() && letters.empty()) throw UsageError("a convolution needs id, ih or iw");
    for (const char axis : letters) {
        if (problem.has_windows()) {
            add_window_axis(problem, entries, axis);
        } else {
            problem.tensors[key::src].dims.push_back(entries.get({'i', axis}));
            problem.tensors[key::weights].dims.push_back(entries.get({'i', axis}));
        }
    }
    return problem;
}

}  // namespace epifuse::bench
