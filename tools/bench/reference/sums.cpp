#include "bench/reference/sums.hpp"

#include <array>
#include <functional>

#include "bench/data/quantization.hpp"
#include "bench/reference/attention.hpp"
#include "bench/reference/dynamic_src.hpp"
#include "bench/reference/groups.hpp"

namespace epifuse::bench {
namespace {

using std::int64_t;

/// Below this many products, waking threads costs more than it saves.
constexpr int64_t parallel_work = 1 << 24;

void add_multiple(double* sums, double factor, const double* values, int64_t count) {
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) sums[i] += factor * values[i];
}

/// The offset of each matrix of a batch, in matrices, under broadcasting.
Dims matrix_offsets(Dims from, Dims to) {
    for (Dims* dims : {&from, &to}) std::fill(dims->end() - 2, dims->end(), 1);
    Dims offsets;
    for_each_offset(broadcast_offsets(from, to),
                    [&](int64_t /*index*/, int64_t offset) { offsets.push_back(offset); });
    return offsets;
}

void multiply_groups(const Problem& problem, const Values& src, const Values& weights, Values& sums) {
    const Dims groups = group_of_each_row(problem);
    const int64_t columns = problem.dst().dims.back();
    const int64_t length = problem.reduction_length();
#pragma omp parallel for if (std::ssize(sums) * length > parallel_work)
    for (int64_t row = 0; row < std::ssize(groups); ++row)
        for (int64_t k = 0; k < length; ++k)
            add_multiple(&sums[row * columns], src[row * length + k],
                         &weights[(groups[row] * length + k) * columns], columns);
}

void multiply_matrices(const Problem& problem, const Values& src, const Values& weights, Values& sums) {
    if (problem.dst().groups != 0) return multiply_groups(problem, src, weights, sums);
    const Dims& dims = problem.dst().dims;
    const int64_t rows = dims[dims.size() - 2];
    const int64_t columns = dims.back();
    const int64_t length = problem.reduction_length();
    const Dims src_matrix = matrix_offsets(problem.src().dims, dims);
    const Dims weights_matrix = matrix_offsets(problem.weights().dims, dims);
    // Rows go in bands, so that each row of the weights comes from memory once for a whole band.
    constexpr int64_t band = 16;
    const int64_t bands = (rows + band - 1) / band;
#pragma omp parallel for if (std::ssize(sums) * length > parallel_work)
    for (int64_t job = 0; job < std::ssize(src_matrix) * bands; ++job) {
        const int64_t batch = job / bands;
        const int64_t first_row = job % bands * band;
        for (int64_t k = 0; k < length; ++k) {
            for (int64_t m = first_row; m < std::min(first_row + band, rows); ++m) {
                add_multiple(&sums[(batch * rows + m) * columns],
                             src[(src_matrix[batch] * rows + m) * length + k],
                             &weights[(weights_matrix[batch] * length + k) * columns], columns);
            }
        }
    }
}

void take_inner_products(const Problem& problem, const Values& src, const Values& weights, Values& sums) {
    const int64_t outputs = problem.dst().dims[1];
    const int64_t length = problem.reduction_length();
#pragma omp parallel for if (std::ssize(sums) * length > parallel_work)
    for (int64_t index = 0; index < std::ssize(sums); ++index) {
        const int64_t src_start = index / outputs * length;
        const int64_t weights_start = index % outputs * length;
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t k = 0; k < length; ++k) sum += src[src_start + k] * weights[weights_start + k];
        sums[index] = sum;
    }
}

/// Of a convolution. For a deconvolution, of the one that goes from its dst to its src.
struct SpatialAxis {
    int64_t input = 1;
    int64_t output = 1;
    int64_t kernel = 1;
    int64_t stride = 1;
    int64_t dilation = 0;
    int64_t padding = 0;

    int64_t input_at(int64_t out, int64_t tap) const { return out * stride + tap * (dilation + 1) - padding; }
    bool is_inside(int64_t in) const { return in >= 0 && in < input; }
};

/// Depth, height and width; those that the problem lacks have size 1.
std::array<SpatialAxis, 3> spatial_axes(const Problem& problem) {
    std::array<SpatialAxis, 3> axes;
    const Window& window = problem.window;
    for (std::size_t back = 1; back <= window.strides.size(); ++back) {
        const auto at = [&](const Dims& dims) { return dims[dims.size() - back]; };
        axes[axes.size() - back] = {at(problem.src().dims),     at(problem.dst().dims),
                                    at(problem.weights().dims), at(window.strides),
                                    at(window.dilations),       at(window.padding_before)};
        if (problem.driver == Driver::deconv)
            std::swap(axes[axes.size() - back].input, axes[axes.size() - back].output);
    }
    return axes;
}

/// Calls `visit(input, output, tap)`, with offsets into one channel, for each product that is not with
/// padding.
template <class Visit>
void for_each_product(const std::array<SpatialAxis, 3>& axes, const Visit& visit) {
    const auto [depth, height, width] = axes;
    for (int64_t tap = 0; tap < depth.kernel * height.kernel * width.kernel; ++tap) {
        const int64_t kd = tap / width.kernel / height.kernel;
        const int64_t kh = tap / width.kernel % height.kernel;
        const int64_t kw = tap % width.kernel;
        for (int64_t od = 0; od < depth.output; ++od) {
            for (int64_t oh = 0; oh < height.output; ++oh) {
                const int64_t id = depth.input_at(od, kd);
                const int64_t ih = height.input_at(oh, kh);
                if (!depth.is_inside(id) || !height.is_inside(ih)) continue;
                const int64_t input_row = (id * height.input + ih) * width.input;
                const int64_t output_row = (od * height.output + oh) * width.output;
                for (int64_t ow = 0; ow < width.output; ++ow) {
                    const int64_t iw = width.input_at(ow, kw);
                    if (width.is_inside(iw)) visit(input_row + iw, output_row + ow, tap);
                }
            }
        }
    }
}

void convolve(const Problem& problem, const Values& src, const Values& weights, Values& sums) {
    const std::array<SpatialAxis, 3> axes = spatial_axes(problem);
    const auto pixels = [](const Dims& dims) { return element_count(Dims(dims.begin() + 2, dims.end())); };
    const int64_t input_size = pixels(problem.src().dims);
    const int64_t output_size = pixels(problem.dst().dims);
    const int64_t kernel_size = axes[0].kernel * axes[1].kernel * axes[2].kernel;
    const int64_t groups = problem.has_groups() ? problem.weights().dims[0] : 1;
    const int64_t inputs = problem.src().dims[1];
    const int64_t outputs = problem.dst().dims[1];
    const int64_t group_inputs = inputs / groups;
#pragma omp parallel for if (std::ssize(sums) * problem.reduction_length() > parallel_work)
    for (int64_t image = 0; image < problem.dst().dims[0] * outputs; ++image) {
        const int64_t oc = image % outputs;
        const int64_t first_input = image / outputs * inputs + oc / (outputs / groups) * group_inputs;
        for (int64_t ic = 0; ic < group_inputs; ++ic) {
            const double* from = src.data() + (first_input + ic) * input_size;
            const double* kernel = &weights[(oc * group_inputs + ic) * kernel_size];
            double* to = &sums[image * output_size];
            if (problem.driver == Driver::deconv) {
                for_each_product(axes,
                                 [=](int64_t i, int64_t o, int64_t tap) { to[i] += kernel[tap] * from[o]; });
            } else {
                for_each_product(axes,
                                 [=](int64_t i, int64_t o, int64_t tap) { to[o] += kernel[tap] * from[i]; });
            }
        }
    }
}

/// The real values of src or weights. A scalar scale may have a long significand, which would make the
/// sum inexact, so it goes into `outer_scale` instead.
Values dequantize(const Problem& problem, const Inputs& inputs, int tensor, double& outer_scale) {
    Values values = inputs.at(tensor);
    const auto combine = [&](int with, auto operation) {
        const Values& operand = inputs.at(with);
        for_each_offset(quantization_offsets(problem.quantization.at(with), problem.tensors.at(tensor).dims),
                        [&](int64_t index, int64_t offset) { operation(values[index], operand[offset]); });
    };
    if (problem.has(key::zero_points(tensor))) {
        combine(key::zero_points(tensor), [](double& value, double zero_point) { value -= zero_point; });
    }
    if (!problem.has(key::scales(tensor))) return values;
    if (inputs.at(key::scales(tensor)).size() == 1) {
        outer_scale *= inputs.at(key::scales(tensor))[0];
    } else {
        combine(key::scales(tensor), [](double& value, double scale) { value *= scale; });
    }
    return values;
}

Values dequantize_src(const Problem& problem, const Inputs& inputs, double& outer_scale) {
    Values src = as_multiplied(problem, inputs, dequantize(problem, inputs, key::src, outer_scale));
    return problem.dynamic_src_group ? as_quantized(std::move(src), problem) : src;
}

Values scaled_accumulator(const Problem& problem, const Inputs& inputs) {
    Values sums = problem.has(key::src) ? inputs.at(key::src) : Values(element_count(problem.dst().dims));
    for (const int scales : {key::scales(key::src), key::scales(key::weights)}) {
        if (!problem.has(scales)) continue;
        const Values factors = per_element(problem, inputs, scales, key::dst);
        std::transform(sums.begin(), sums.end(), factors.begin(), sums.begin(), std::multiplies());
    }
    return sums;
}

}  // namespace

Values scaled_sums(const Problem& problem, const Inputs& inputs) {
    if (problem.driver == Driver::attention) return attention_sums(problem, inputs);
    Values sums(element_count(problem.dst().dims));
    if (sums.empty()) return sums;
    if (problem.driver == Driver::standalone) return scaled_accumulator(problem, inputs);
    double outer_scale = 1;
    Values src = dequantize_src(problem, inputs, outer_scale);
    if (problem.driver == Driver::reorder) {
        sums = std::move(src);
    } else {
        const Values weights = dequantize(problem, inputs, key::weights, outer_scale);
        if (problem.multiplies_matrices()) multiply_matrices(problem, src, weights, sums);
        if (problem.driver == Driver::ip) take_inner_products(problem, src, weights, sums);
        if (problem.has_windows()) convolve(problem, src, weights, sums);
    }
    for (double& sum : sums) sum *= outer_scale;
    return sums;
}

Values largest_channel_sums(const Problem& problem, const Inputs& inputs) {
    double outer_scale = 1;
    double largest = 0;
    for (const double value : dequantize_src(problem, inputs, outer_scale))
        largest = std::max(largest, std::abs(value));
    const Values weights = dequantize(problem, inputs, key::weights, outer_scale);
    Values sums(problem.dst().dims[1]);
    const int64_t length = problem.reduction_length();
    for (int64_t index = 0; index < std::ssize(weights); ++index)
        sums[index / length] += std::abs(weights[index] * largest * outer_scale);
    return sums;
}

Values summed_magnitudes(const Problem& problem, const Inputs& inputs) {
    double outer_scale = 1;
    const auto magnitudes = [&](int tensor) {
        Values values = tensor == key::src ? dequantize_src(problem, inputs, outer_scale)
                                           : dequantize(problem, inputs, tensor, outer_scale);
        for (double& value : values) value = std::abs(value);
        return values;
    };
    Values sums(element_count(problem.dst().dims));
    if (!sums.empty()) multiply_matrices(problem, magnitudes(key::src), magnitudes(key::weights), sums);
    for (double& sum : sums) sum *= std::abs(outer_scale);
    return sums;
}

}  // namespace epifuse::bench
