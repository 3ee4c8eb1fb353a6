#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>

#include <fmt/format.h>

namespace resnet50_test {
namespace {

struct Planes {
    int count, size;
    std::vector<double> values = std::vector<double>(std::size_t{1} * count * size * size);

    double& at(int plane, int y, int x) { return values[(plane * size + y) * size + x]; }
    /// Zero outside the planes.
    double padded(int plane, int y, int x) const {
        return std::min(y, x) < 0 || std::max(y, x) >= size ? 0 : values[(plane * size + y) * size + x];
    }
};

/// Planes whose elements are `element(plane, y, x)`.
Planes tabulate(int count, int size, const auto& element) {
    Planes result{count, size};
    for (int plane = 0; plane < count; ++plane)
        for (int y = 0; y < size; ++y)
            for (int x = 0; x < size; ++x) result.at(plane, y, x) = element(plane, y, x);
    return result;
}

Planes relu(Planes in) {
    for (double& value : in.values) value = std::max(value, 0.0);
    return in;
}

/// Its input follows a ReLU, so padding with zeros changes nothing.
Planes max_pool(const Planes& in) {
    return tabulate(in.count, in.size / 2, [&](int plane, int y, int x) {
        double largest = 0;
        for (int i = -1; i <= 1; ++i)
            for (int j = -1; j <= 1; ++j) largest = std::max(largest, in.padded(plane, 2 * y + i, 2 * x + j));
        return largest;
    });
}

struct Reference {
    Parameters& parameters;
    std::mt19937 random{50};

    const std::vector<float>& parameter(const std::string& name, const std::vector<int>& shape, float low,
                                        float high) {
        std::vector<float> values(std::accumulate(shape.begin(), shape.end(), 1, std::multiplies()));
        std::ranges::generate(values, [&] { return std::uniform_real_distribution(low, high)(random); });
        return parameters.try_emplace(name, Parameter{shape, values}).first->second.values;
    }

    Planes convolve(const std::string& name, const Planes& in, int outputs, int window, int stride) {
        const float bound = std::sqrt(5.f / static_cast<float>(in.count * window * window));
        const auto& weights = parameter(name + ".weight", {outputs, in.count, window, window}, -bound, bound);
        return tabulate(outputs, in.size / stride, [&](int output, int y, int x) {
            double sum = 0;
            int next = output * in.count * window * window;
            for (int plane = 0; plane < in.count; ++plane)
                for (int i = -window / 2; i <= window / 2; ++i)
                    for (int j = -window / 2; j <= window / 2; ++j)
                        sum += weights[next++] * in.padded(plane, y * stride + i, x * stride + j);
            return sum;
        });
    }

    /// The variances are so small that a wrong epsilon shows.
    Planes normalize(const std::string& name, const Planes& in) {
        const auto& mean = parameter(name + ".running_mean", {in.count}, -0.2f, 0.2f);
        const auto& variance = parameter(name + ".running_var", {in.count}, 0.5e-4f, 1.5e-4f);
        const auto& gain = parameter(name + ".weight", {in.count}, 0.5e-2f, 1e-2f);
        const auto& bias = parameter(name + ".bias", {in.count}, -0.1f, 0.3f);
        return tabulate(in.count, in.size, [&](int c, int y, int x) {
            return (in.padded(c, y, x) - mean[c]) / std::sqrt(variance[c] + 1e-5) * gain[c] + bias[c];
        });
    }

    Planes bottleneck(const std::string& name, Planes in, int width, int stride) {
        Planes out = relu(normalize(name + "bn1", convolve(name + "conv1", in, width, 1, 1)));
        out = relu(normalize(name + "bn2", convolve(name + "conv2", out, width, 3, stride)));
        out = normalize(name + "bn3", convolve(name + "conv3", out, 4 * width, 1, 1));
        if (in.count != out.count)
            in = normalize(name + "downsample.1", convolve(name + "downsample.0", in, out.count, 1, stride));
        std::ranges::transform(out.values, in.values, out.values.begin(), std::plus());
        return relu(out);
    }

    std::vector<double> classify(const Planes& in) {
        const auto& weights = parameter("fc.weight", {classes, in.count}, -0.1f, 0.1f);
        const auto& bias = parameter("fc.bias", {classes}, -1, 1);
        std::vector<double> logits(bias.begin(), bias.end());
        const int pixels = in.size * in.size;
        for (int output = 0; output < classes; ++output)
            for (int i = 0; i < in.count * pixels; ++i)
                logits[output] += weights[output * in.count + i / pixels] * in.values[i] / pixels;
        return logits;
    }
};

}  // namespace

std::vector<double> reference_logits(Parameters& parameters, const std::vector<float>& input) {
    Reference network{parameters};
    int width = 5;  // Most layers then end in part of a vector.
    Planes x{3, side, {input.begin(), input.end()}};
    x = max_pool(relu(network.normalize("bn1", network.convolve("conv1", x, width, 7, 2))));
    int stage = 1;
    for (const int blocks : {3, 4, 6, 3}) {
        for (int i = 0; i < blocks; ++i)
            x = network.bottleneck(fmt::format("layer{}.{}.", stage, i), x, width,
                                   stage > 1 && i == 0 ? 2 : 1);
        ++stage;
        width *= 2;
    }
    return network.classify(x);
}

std::string serialize(const Parameters& parameters) {
    std::string header = R"({"__metadata__":{"format":"pt"},)"
                         R"("bn1.num_batches_tracked":{"dtype":"I64","shape":[],"data_offsets":[0,8]})";
    std::string data(sizeof(std::int64_t), '\0');
    for (const auto& [name, parameter] : parameters) {
        const std::size_t begin = data.size();
        data.append(reinterpret_cast<const char*>(parameter.values.data()),
                    parameter.values.size() * sizeof(float));
        header += fmt::format(R"(,"{}":{{"dtype":"F32","shape":[{}],"data_offsets":[{},{}]}})", name,
                              fmt::join(parameter.shape, ","), begin, data.size());
    }
    header += "}  ";
    const std::uint64_t size = header.size();
    return std::string(reinterpret_cast<const char*>(&size), sizeof size) + header + data;
}

}  // namespace resnet50_test
