#include "request/primitives.hpp"

namespace epifuse::request {
namespace {

/// Keeps the arithmetic of windows far from overflow.
constexpr Dim largest_geometry = INT32_MAX;

class ShapeCheck {
public:
    ShapeCheck(const Layout& src, const Layout& weights, const Layout& dst, bool is_transposed)
        : src_(src.dims()), weights_(weights.dims()), dst_(dst.dims()), is_transposed_(is_transposed) {}

    void check_channels() const {
        if (src_.size() < 3 || src_.size() > 5 || dst_.size() != src_.size())
            refuse("src and dst must have the same rank, from 3 to 5");
        const std::size_t first = weights_.size() - src_.size();
        if (first > 1)
            refuse(fmt::format("weights must have rank {}, or {} with groups", src_.size(), src_.size() + 1));
        const Dim groups = first == 1 ? weights_[0] : 1;
        if (groups == 0) refuse("there must be at least one group");
        if (src_[0] != dst_[0]) refuse(fmt::format("src has a batch of {}, but dst of {}", src_[0], dst_[0]));
        const auto check = [&](const char* tensor, Dim channels, Dim in_a_group) {
            if (channels != groups * in_a_group)
                refuse(fmt::format("{} has {} channels, but the weights say {} groups * {} = {}", tensor,
                                   channels, groups, in_a_group, groups * in_a_group));
        };
        check("src", src_[1], weights_[first + 1]);
        check("dst", dst_[1], weights_[first]);
    }

    std::vector<Window> windows(const Geometry& geometry) const {
        check_list("strides", geometry.strides, 1);
        check_list("dilates", geometry.dilates, 0);
        check_list("padding_l", geometry.padding_l, is_transposed_ ? -largest_geometry : 0);
        // A negative one leaves the end of the input unread.
        check_list("padding_r", geometry.padding_r, -largest_geometry);
        // A deconvolution's sizes are those of the convolution that goes from its dst to its src.
        const Dims& inputs = is_transposed_ ? dst_ : src_;
        const Dims& outputs = is_transposed_ ? src_ : dst_;
        std::vector<Window> all;
        for (std::size_t i = 0; i < geometry.strides.size(); ++i) {
            const Window window{weights_[weights_.size() - geometry.strides.size() + i], geometry.strides[i],
                                geometry.dilates[i] + 1, geometry.padding_l[i]};
            if (window.taps < 1 || window.taps > largest_geometry)
                refuse(fmt::format("along axis {} the kernel has size {}, expected 1 to {}", i + 2,
                                   window.taps, largest_geometry));
            const Dim reach = (window.taps - 1) * window.spacing + 1;
            const Dim padded = inputs[i + 2] + window.padding + geometry.padding_r[i];
            const std::string sizes =
                fmt::format("the padded {} is {} + {} + {} = {} and the kernel spans ({} - 1) * {} + 1 = {}",
                            is_transposed_ ? "output" : "input", window.padding, inputs[i + 2],
                            geometry.padding_r[i], padded, window.taps, window.spacing, reach);
            if (padded < reach && outputs[i + 2] != 0)
                refuse(fmt::format("along axis {} {}, so it does not fit", i + 2, sizes));
            if (const Dim fitting = (padded - reach) / window.stride + 1;
                padded >= reach && fitting != outputs[i + 2])
                refuse(fmt::format("along axis {} {}, so the {} is ({} - {}) / {} + 1 = {}, but {} has {}",
                                   i + 2, sizes, is_transposed_ ? "input" : "output", padded, reach,
                                   window.stride, fitting, is_transposed_ ? "src" : "dst", outputs[i + 2]));
            all.push_back(window);
        }
        return all;
    }

private:
    [[noreturn]] void refuse(const std::string& reason) const {
        refuse_invalid("{}convolution of src {} with weights {} into dst {}: {}", is_transposed_ ? "de" : "",
                       to_string(src_), to_string(weights_), to_string(dst_), reason);
    }

    void check_list(const char* name, const Dims& values, Dim least) const {
        if (values.size() != src_.size() - 2)
            refuse(fmt::format("{} has {} entries, expected {}", name, values.size(), src_.size() - 2));
        for (const Dim value : values)
            if (value < least || value > largest_geometry)
                refuse(fmt::format("{} has the entry {}, expected {} to {}", name, value, least,
                                   largest_geometry));
    }

    Dims src_;
    Dims weights_;
    Dims dst_;
    bool is_transposed_;
};

Request layer(const Setting& setting, const Tensors& tensors, const Geometry& geometry) {
    const bool is_transposed = setting.kind == primitive::kind::deconvolution;
    const Layout src = resolved(tensors.src, channels_last_layout);
    const Layout& given_weights = tensors.weights;
    const Layout dst = resolved(tensors.dst, channels_last_layout);
    const ShapeCheck shapes(src, given_weights, dst, is_transposed);
    shapes.check_channels();
    const std::vector<Window> windows = shapes.windows(geometry);

    Request request(setting, dst);
    const int out = given_weights.rank() - src.rank();
    const int in = out + 1;
    const bool is_depthwise =
        out == 1 && given_weights.axes[out].size == 1 && given_weights.axes[in].size == 1;
    const ResolvedWeights weights(setting.backend, given_weights,
                                  {in, is_depthwise ? 0 : out, in + 1, is_depthwise});
    const std::vector<Axis>& axes = weights.layout.axes;

    AxisRoles src_roles{std::vector(src.axes.size(), AxisRoles::summed), 1};
    src_roles.in_dst[0] = 0;
    if (is_depthwise) {
        src_roles.in_dst[1] = 1;
        src_roles.channels.reset();
    }
    AxisRoles weights_roles{std::vector(axes.size(), AxisRoles::summed), in};
    weights_roles.in_dst[0] = weights_roles.in_dst[out] = 1;
    request.set_src(src, src_roles);
    request.set_weights(weights.layout, weights_roles);
    request.set_channel_bias(tensors.bias);

    Contraction problem{
        .src_type = src.type,
        .weights_type = weights.layout.type,
        .positions = {{dst.axes[0].size, axis_bit(0), src.axes[0], {.size = dst.axes[0].size}}},
        .dst_channel_axis = 1,
        .src_channels = src.axes[1],
        .groups = out == 1 && !is_depthwise ? axes[0] : Axis{},
        .k = axes[in],
        .n = axes[is_depthwise ? 0 : out],
        .is_depthwise = is_depthwise,
        .packed = weights.packed,
        .is_transposed = is_transposed};
    for (int axis = 2; axis < src.rank(); ++axis) {
        const Dim size = dst.axes[axis].size;
        const Window& window = windows[axis - 2];
        problem.positions.push_back({size, axis_bit(axis), src.axes[axis],
                                     window.taps > 1 ? axes[out + axis] : Axis{.size = size}, window});
    }
    request.set_contraction(std::move(problem));
    return request;
}

}  // namespace

Request convolution(const Setting& setting, const Tensors& tensors, const Geometry& geometry, algorithm how) {
    using enum algorithm;
    if (how != convolution_direct && how != convolution_winograd && how != convolution_auto)
        refuse_invalid(
            "algorithm {} is no convolution; expected convolution_direct, convolution_winograd or "
            "convolution_auto",
            static_cast<int>(how));
    Request request = layer(setting, tensors, geometry);
    Contraction& problem = request.contraction.value();
    problem.convolution = how;
    if (how == convolution_winograd && !problem.has_winograd_windows())
        refuse_unimplemented(
            "convolution_winograd takes f32 with 3x3 taps and strides of 1, but src is {}, the weights are "
            "{} and the strides are {}; use convolution_auto",
            name_of(problem.src_type), to_string(tensors.weights), to_string(geometry.strides));
    if (tensors.weights.is_any && problem.packed) {
        Layout& weights = request.argument(EPIFUSE_ARG_WEIGHTS).layout;
        weights.packing.value().winograd_tile = setting.backend.winograd_tile(problem);
        problem.packed = packed_weights(weights);
    }
    return request;
}

Request deconvolution(const Setting& setting, const Tensors& tensors, const Geometry& geometry,
                      algorithm how) {
    if (how == algorithm::deconvolution_winograd)
        refuse_unimplemented("deconvolution_winograd is not implemented; use deconvolution_direct");
    if (how != algorithm::deconvolution_direct)
        refuse_invalid("algorithm {} is no deconvolution; expected deconvolution_direct",
                       static_cast<int>(how));
    return layer(setting, tensors, geometry);
}

}  // namespace epifuse::request
