#include "bench/parse/descriptor.hpp"

#include <fmt/core.h>

#include "bench/parse/attention.hpp"
#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

Dims parse_shape(std::string_view text) {
    Dims dims = parse_dims(text);
    if (dims.size() > EPIFUSE_MAX_NDIMS) {
        throw UsageError(
            fmt::format("{} axes are more than the limit of {}", dims.size(), EPIFUSE_MAX_NDIMS));
    }
    return dims;
}

Problem parse_matmul(std::string_view sizes, bool may_have_groups) {
    constexpr std::string_view syntax = "[BATCHx]MxK:[BATCHx]KxN[:[BATCHx]MxN]";
    const Words shapes = split_fields(sizes, ':', 3, syntax);
    const Dims src = parse_shape(shapes[0]);
    const Dims weights = shapes.size() > 1 ? parse_shape(shapes[1]) : Dims();
    const bool has_groups = may_have_groups && src.size() == 2 && weights.size() == 3;
    if (!has_groups && (src.size() < 2 || weights.size() != src.size())) {
        throw UsageError(fmt::format("expected {}, with as many axes in src as in weights", syntax));
    }
    Dims dst = src;
    for (std::size_t axis = 0; axis + 2 < dst.size(); ++axis) {
        if (src[axis] == 1) dst[axis] = weights[axis];
    }
    dst.back() = weights.back();
    if (shapes.size() > 2) dst = parse_shape(shapes[2]);
    if (dst.size() != src.size() && !may_have_groups)
        throw UsageError("expected as many axes in dst as in src");

    Problem problem;
    problem.tensors = {{key::src, {src}}, {key::weights, {weights}}, {key::dst, {dst}}};
    return problem;
}

Problem parse_elementwise(std::string_view sizes) {
    const Dims dims = parse_shape(sizes);
    Problem problem;
    problem.tensors = {{key::src, {dims}}, {key::dst, {dims}}};
    return problem;
}

/// Tells the sizes from the name.
Descriptor split_descriptor(std::string_view text) {
    const std::size_t name_mark = text.find_first_of("nN");
    Descriptor descriptor;
    descriptor.text = text;
    descriptor.sizes = lower_case(text.substr(0, name_mark));
    if (descriptor.sizes.ends_with('_')) descriptor.sizes.pop_back();
    if (name_mark != std::string_view::npos) descriptor.name = without_quotes(text.substr(name_mark + 1));
    return descriptor;
}

}  // namespace

Descriptor parse_descriptor(Driver driver, std::string_view text, bool may_have_groups) {
    Descriptor descriptor = split_descriptor(text);
    switch (driver) {
        case Driver::matmul:
        case Driver::gated: descriptor.problem = parse_matmul(descriptor.sizes, may_have_groups); break;
        case Driver::reorder:
        case Driver::standalone: descriptor.problem = parse_elementwise(descriptor.sizes); break;
        case Driver::ip:
        case Driver::conv:
        case Driver::deconv: descriptor.problem = parse_layer(driver, descriptor.sizes); break;
        case Driver::attention: descriptor.problem = parse_attention(descriptor.sizes); break;
    }
    descriptor.problem.driver = driver;
    return descriptor;
}

}  // namespace epifuse::bench
