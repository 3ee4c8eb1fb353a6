#include "request/request.hpp"

#include <algorithm>

#include <epifuse/arguments.hpp>

#include "core/overlap.hpp"
#include "core/views.hpp"

namespace epifuse::request {

ResolvedWeights::ResolvedWeights(const backend::Backend& backend, const Layout& given,
                                 const WeightsAxes& axes)
    : layout(given) {
    if (!given.is_any && !given.packing) return;
    Layout own = backend.weights_layout(given, axes);
    if (own.packing && given.packing) own.packing->winograd_tile = given.packing->winograd_tile;
    if (given.is_any) layout = own;
    if (layout == own) packed = packed_weights(own);
}

Request::Request(const Setting& setting, const Layout& dst)
    : backend(setting.backend), kind(setting.kind), attributes(setting.attributes), epilogue{dst} {
    if (dst.packing && kind != primitive::kind::reorder)
        refuse_invalid("dst {} is packed, and only a reorder writes that", to_string(dst));
    if (dst.groups != 0)
        refuse_unimplemented("dst {} is grouped, and only a matmul writes that", to_string(dst));
    const bool is_matmul = kind == primitive::kind::matmul || kind == primitive::kind::gated_matmul;
    if (attributes.dynamic_src_group && !is_matmul)
        refuse_unimplemented("only a matmul or a gated_matmul quantizes its src");
    if ((attributes.gathers_src_rows || attributes.orders_src) && !is_matmul)
        refuse_unimplemented(
            "only a matmul or a gated_matmul has row indices or a channel order for its src");
    if (attributes.second_src.zero_points ||
        (attributes.second_src.scales && kind != primitive::kind::binary))
        refuse_invalid("EPIFUSE_ARG_SRC_1 can have scales only in a binary, and zero points nowhere");
    check_distinct_elements("dst", dst);
    arguments.push_back({EPIFUSE_ARG_DST, "dst", dst, Role::output});
}

Factors Request::add_quantization(const std::string& name, int key, const Layout& tensor,
                                  const Quantization& quantization, const AxisRoles& roles) {
    const auto add = [&](const std::string& what, int prefix, const QuantizationParameter& parameter) {
        const auto [factor, values] =
            place_parameter({what, prefix | key, {}}, parameter, tensor, roles, epilogue.dst);
        const Role role = parameter.mode == quantization_mode::static_sazp ? Role::input : Role::output;
        arguments.push_back({prefix | key, what, row_major_layout(values, parameter.type), role, true});
        // With no values there is no term for them to apply to.
        return product(values) > 0 ? std::optional(factor) : std::nullopt;
    };
    Factors factors;
    if (quantization.scales)
        factors.scale = add(name + " scales", EPIFUSE_ARG_ATTR_SCALES, *quantization.scales);
    if (quantization.zero_points)
        factors.zero_point =
            add(name + " zero points", EPIFUSE_ARG_ATTR_ZERO_POINTS, *quantization.zero_points);
    return factors;
}

bool Request::varies_along_k() const {
    const std::array all{&src_factors_.scale, &src_factors_.zero_point, &weights_factors_.scale,
                         &weights_factors_.zero_point};
    return std::any_of(all.begin(), all.end(), [](const std::optional<Factor>* factor) {
        return epifuse::request::varies_along_k(*factor);
    });
}

void Request::set_src(const Layout& src, const AxisRoles& roles) {
    const Quantization& masks = attributes.src;
    if (masks.zero_points && !is_integer(src.type) && kind != primitive::kind::reorder)
        refuse_invalid("src of {} cannot have zero points: only integers do", name_of(src.type));
    arguments.push_back(
        {EPIFUSE_ARG_SRC, "src", src, kind == primitive::kind::reorder ? Role::epilogue_input : Role::input});
    src_factors_ = add_quantization("src", EPIFUSE_ARG_SRC, src, masks, roles);
}

void Request::set_quantized_src(const Layout& src, const QuantizedSrc& quantized, const AxisRoles& roles) {
    arguments.push_back({EPIFUSE_ARG_SRC, "src", src, Role::input});
    src_factors_ =
        add_quantization("src", EPIFUSE_ARG_SRC, quantized.layout, {quantized.scales, std::nullopt}, roles);
    // The scales are no argument of the user's.
    arguments.pop_back();
}

void Request::set_weights(const Layout& weights, const AxisRoles& roles) {
    const Quantization& masks = attributes.weights;
    if (masks.zero_points && !is_integer(weights.type))
        refuse_invalid("weights of {} cannot have zero points: only integers do", name_of(weights.type));
    arguments.push_back({EPIFUSE_ARG_WEIGHTS, "weights", weights, Role::input});
    weights_factors_ = add_quantization("weights", EPIFUSE_ARG_WEIGHTS, weights, masks, roles);
}

void Request::set_source(const Layout& src) {
    const Quantization& weights = attributes.weights;
    if (weights.scales || weights.zero_points)
        refuse_invalid("a reorder has no weights to give scales or zero points to");
    set_src(src, AxisRoles::as_dst(src));
    epilogue.source = {"src", EPIFUSE_ARG_SRC, src};
    epilogue.src_scale = operand_of(src_factors_.scale);
    epilogue.src_zero_point = operand_of(src_factors_.zero_point);
}

void Request::set_finished_sums(const Layout& sums) {
    arguments.push_back({EPIFUSE_ARG_SRC, "the accumulator", sums, Role::epilogue_input});
    epilogue.source = {"the accumulator", EPIFUSE_ARG_SRC, sums};
    const auto add_scales = [&](const char* name, int key, const Quantization& quantization, int k) {
        if (quantization.scales && (sums.rank() < 2 || contains(quantization.scales->mask, k)))
            refuse_invalid(
                "{} scales with mask {}: an epilogue takes those of a matmul that do not vary along K, and "
                "the accumulator is {}",
                name, quantization.scales->mask, to_string(sums.dims()));
        return operand_of(add_quantization(name, key, sums, quantization, AxisRoles::as_dst(sums)).scale);
    };
    epilogue.src_scale = add_scales("src", EPIFUSE_ARG_SRC, attributes.src, sums.rank() - 1);
    epilogue.weights_scale = add_scales("weights", EPIFUSE_ARG_WEIGHTS, attributes.weights, sums.rank() - 2);
}

void Request::set_bias(const Layout* bias) {
    if (!bias) return;
    const Layout layout = resolved(*bias, row_major_layout);
    check_broadcast("bias", layout.dims(), epilogue.dst.dims());
    arguments.push_back({EPIFUSE_ARG_BIAS, "bias", layout, Role::epilogue_input});
    epilogue.bias = {"bias", EPIFUSE_ARG_BIAS, layout};
}

void Request::set_channel_bias(const Layout* bias) {
    if (!bias) return;
    Layout layout = resolved(*bias, row_major_layout);
    const Dim channels = epilogue.dst.axes[1].size;
    if (layout.rank() != 1 || (layout.axes[0].size != channels && layout.axes[0].size != 1))
        refuse_invalid("bias {} does not lie along the channels of dst {}: expected one axis of {} or 1",
                       to_string(layout.dims()), to_string(epilogue.dst.dims()), channels);
    arguments.push_back({EPIFUSE_ARG_BIAS, "bias", layout, Role::input});
    layout.axes.resize(epilogue.dst.rank() - 1);
    epilogue.bias = {"bias", EPIFUSE_ARG_BIAS, layout};
}

void Request::check_types(const Contraction& problem) const {
    const DataType src = problem.src_type;
    const DataType weights = problem.weights_type;
    const auto refuse = [&](const char* reason) {
        refuse_unimplemented("src of {} by weights of {} is not implemented: {}", name_of(src),
                             name_of(weights), reason);
    };
    for (const DataType type : {src, weights})
        if (type == DataType::s32 || type == DataType::e8m0) refuse("neither may be s32 or e8m0");
    if (is_integer(src) && !is_integer(weights) && !attributes.dynamic_src_group)
        refuse("integer src needs integer weights");
    if (!is_integer(src) && is_integer(weights) && !attributes.fpmath_applies_to_int)
        refuse("it takes set_fpmath_mode(mode, true)");

    const accumulation_mode mode = attributes.accumulation;
    if (mode == accumulation_mode::f16 ||
        mode == (problem.has_integer_sums() ? accumulation_mode::f32 : accumulation_mode::s32))
        refuse_unimplemented("the accumulation mode demands another type, but these sums are {}",
                             problem.has_integer_sums() ? "s32" : "f32");
}

void Request::set_contraction(Contraction problem) {
    assign_factors(src_factors_, weights_factors_, backend.corrects_sums, problem, epilogue);
    check_types(problem);
    problem.fpmath = attributes.fpmath;
    epilogue.accumulators = problem.weight_sets;
    for (Argument second : problem.weight_sets == 2 ? arguments : std::vector<Argument>()) {
        if (second_key(second.key) == second.key) continue;
        second.key = second_key(second.key);
        second.name.insert(0, "second ");
        arguments.push_back(std::move(second));
    }
    contraction = std::move(problem);
    add_epilogue(*this);
}

}  // namespace epifuse::request
