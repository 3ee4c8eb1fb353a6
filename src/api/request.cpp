#include "api/request.hpp"

#include <algorithm>

#include <epifuse/arguments.hpp>

#include "core/overlap.hpp"
#include "core/views.hpp"
#include "cpu/schedules/contraction.hpp"
#include "cpu/schedules/elementwise.hpp"
#include "cpu/schedules/pack.hpp"

namespace epifuse::detail {

Layout resolved(const memory::desc& desc, std::string_view name, Layout (*fallback)(const Dims&, DataType)) {
    const Layout& layout = layout_of(desc, name);
    return layout.is_any ? fallback(layout.dims(), layout.type) : layout;
}

void check_forward(prop_kind direction) {
    if (direction != prop_kind::forward_inference && direction != prop_kind::forward_training)
        refuse_invalid("the prop_kind is {}, expected forward_inference or forward_training",
                       static_cast<int>(direction));
}

Request::Request(primitive::kind kind, const engine& owner, const attr_state& attr, const Layout& dst)
    : target_(x64::active_target()), plan_(std::make_shared<plan_state>()), epilogue_{dst} {
    if (!owner) refuse_invalid("a primitive needs an engine, and this one is empty");

    if (dst.packing && kind != primitive::kind::reorder)
        refuse_invalid("dst {} is packed, and only a reorder writes that", to_string(dst));
    check_distinct_elements("dst", dst);
    plan_->kind = kind;
    plan_->owner = owner;
    plan_->attr = attr;
    plan_->name = device() ? "ocl:none" : fmt::format("jit:{}", target_.name());
    plan_->arguments.push_back({EPIFUSE_ARG_DST, "dst", desc_of(dst), Role::output});
}

Factors Request::add_quantization(const std::string& name, int key, const Layout& tensor,
                                  const Quantization& quantization, const AxisRoles& roles) {
    const auto add = [&](const std::string& what, int kind, const QuantizationParameter& parameter) {
        const auto [factor, values] =
            place_parameter({what, kind | key, {}}, parameter, tensor, roles, epilogue_.dst);
        const Role role = parameter.mode == quantization_mode::static_sazp ? Role::input : Role::output;
        plan_->arguments.push_back(
            {kind | key, what, desc_of(row_major_layout(values, parameter.type)), role, true});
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
        return epifuse::detail::varies_along_k(*factor);
    });
}

void Request::set_src(const Layout& src, const AxisRoles& roles) {
    const Quantization& masks = plan_->attr.attributes.src;
    if (masks.zero_points && !is_integer(src.type) && plan_->kind != primitive::kind::reorder)
        refuse_invalid("src of {} cannot have zero points: only integers do", name_of(src.type));
    plan_->arguments.push_back(
        {EPIFUSE_ARG_SRC, "src", desc_of(src),
         plan_->kind == primitive::kind::reorder ? Role::epilogue_input : Role::input});
    src_factors_ = add_quantization("src", EPIFUSE_ARG_SRC, src, masks, roles);
}

void Request::set_weights(const Layout& weights, const AxisRoles& roles) {
    const Quantization& masks = plan_->attr.attributes.weights;
    if (masks.zero_points && !is_integer(weights.type))
        refuse_invalid("weights of {} cannot have zero points: only integers do", name_of(weights.type));
    plan_->arguments.push_back({EPIFUSE_ARG_WEIGHTS, "weights", desc_of(weights), Role::input});
    weights_factors_ = add_quantization("weights", EPIFUSE_ARG_WEIGHTS, weights, masks, roles);
}

void Request::set_source(const Layout& src) {
    const Quantization& weights = plan_->attr.attributes.weights;
    if (weights.scales || weights.zero_points)
        refuse_invalid("a reorder has no weights to give scales or zero points to");
    set_src(src, same_axes(src));
    epilogue_.source = {"src", EPIFUSE_ARG_SRC, src};
    epilogue_.src_scale = operand_of(src_factors_.scale);
    epilogue_.src_zero_point = operand_of(src_factors_.zero_point);
}

void Request::set_finished_sums(const Layout& sums) {
    plan_->arguments.push_back({EPIFUSE_ARG_SRC, "the accumulator", desc_of(sums), Role::epilogue_input});
    epilogue_.source = {"the accumulator", EPIFUSE_ARG_SRC, sums};
    const auto add_scales = [&](const char* name, int key, const Quantization& quantization, int k) {
        if (quantization.scales && (sums.rank() < 2 || contains(quantization.scales->mask, k)))
            refuse_invalid(
                "{} scales with mask {}: an epilogue takes those of a matmul that do not vary along K, and "
                "the accumulator is {}",
                name, quantization.scales->mask, to_string(sums.dims()));
        return operand_of(add_quantization(name, key, sums, quantization, same_axes(sums)).scale);
    };
    epilogue_.src_scale = add_scales("src", EPIFUSE_ARG_SRC, plan_->attr.attributes.src, sums.rank() - 1);
    epilogue_.weights_scale =
        add_scales("weights", EPIFUSE_ARG_WEIGHTS, plan_->attr.attributes.weights, sums.rank() - 2);
}

void Request::set_bias(const memory::desc& bias) {
    if (bias.is_zero()) return;
    const Layout layout = resolved(bias, "bias", row_major_layout);
    check_broadcast("bias", layout.dims(), epilogue_.dst.dims());
    plan_->arguments.push_back({EPIFUSE_ARG_BIAS, "bias", desc_of(layout), Role::epilogue_input});
    epilogue_.bias = {"bias", EPIFUSE_ARG_BIAS, layout};
}

void Request::set_channel_bias(const memory::desc& bias) {
    if (bias.is_zero()) return;
    Layout layout = resolved(bias, "bias", row_major_layout);
    const Dim channels = epilogue_.dst.axes[1].size;
    if (layout.rank() != 1 || (layout.axes[0].size != channels && layout.axes[0].size != 1))
        refuse_invalid("bias {} does not lie along the channels of dst {}: expected one axis of {} or 1",
                       to_string(layout.dims()), to_string(epilogue_.dst.dims()), channels);
    plan_->arguments.push_back({EPIFUSE_ARG_BIAS, "bias", desc_of(layout), Role::input});
    layout.axes.resize(epilogue_.dst.rank() - 1);
    epilogue_.bias = {"bias", EPIFUSE_ARG_BIAS, layout};
}

void Request::add_second_weights() {
    for (Argument second : std::vector(plan_->arguments)) {
        if (second_key(second.key) == second.key) continue;
        second.key = second_key(second.key);
        second.name.insert(0, "second ");
        plan_->arguments.push_back(std::move(second));
    }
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
    if (is_integer(src) && !is_integer(weights)) refuse("integer src needs integer weights");
    if (!is_integer(src) && is_integer(weights) && !plan_->attr.fpmath_applies_to_int)
        refuse("it takes set_fpmath_mode(mode, true)");

    const accumulation_mode mode = plan_->attr.accumulation;
    if (mode == accumulation_mode::f16 ||
        mode == (problem.has_integer_sums() ? accumulation_mode::f32 : accumulation_mode::s32))
        refuse_unimplemented("the accumulation mode demands another type, but these sums are {}",
                             problem.has_integer_sums() ? "s32" : "f32");
}

std::shared_ptr<plan_state> Request::finish(Contraction problem) {
    const cpu::DefaultFloatControl control;
    assign_factors(src_factors_, weights_factors_, !device(), problem, epilogue_);
    check_types(problem);
    problem.fpmath = plan_->attr.fpmath;
    epilogue_.accumulators = problem.weight_sets;
    if (problem.weight_sets == 2) add_second_weights();
    add_epilogue();
    if (problem.k.size == 0) problem.packed.reset();
    if (!epilogue_.dst.has_elements()) return plan_;
    if (device())
        plan_->gpu_executable = gpu::plan_contraction(*device(), problem, epilogue_);
    else
        plan_->executable = std::make_unique<cpu::ContractionPlan>(target_, problem, epilogue_);
    return seal();
}

std::shared_ptr<plan_state> Request::finish_elementwise() {
    const cpu::DefaultFloatControl control;
    add_epilogue();
    if (!epilogue_.dst.has_elements()) return plan_;
    if (device())
        plan_->gpu_executable = gpu::plan_elementwise(*device(), epilogue_);
    else
        plan_->executable = epilogue_.dst.packing
                                ? cpu::plan_packing(target_, epilogue_)
                                : std::make_unique<cpu::Elementwise>(target_, epilogue_, std::nullopt);
    return seal();
}

std::shared_ptr<plan_state> Request::finish_tiles(cpu::TileSize tile) {
    const cpu::DefaultFloatControl control;
    add_epilogue();
    if (tile.columns % epilogue_.scale_block != 0 && tile.columns < epilogue_.dst.axes.back().size)
        refuse_invalid("tiles of {} columns would split the blocks of {} that share a dynamic scale",
                       tile.columns, epilogue_.scale_block);
    std::erase_if(plan_->arguments, [](const Argument& argument) { return argument.key == EPIFUSE_ARG_SRC; });
    if (epilogue_.dst.has_elements())
        plan_->executable = std::make_unique<cpu::Elementwise>(target_, epilogue_, tile);
    return seal();
}

std::shared_ptr<plan_state> Request::seal() {
    const auto& on_gpu = plan_->gpu_executable;
    if (!plan_->executable && !on_gpu) return plan_;
    plan_->name = on_gpu ? on_gpu->name() : plan_->executable->name();
    const std::vector<Argument>& arguments = plan_->arguments;
    for (const int key : on_gpu ? on_gpu->arguments() : plan_->executable->arguments()) {
        const auto source = std::find_if(arguments.begin(), arguments.end(),
                                         [&](const Argument& argument) { return argument.key == key; });
        // A temporary, and the accumulator of tiles, are filled in later.
        ensure(source != arguments.end() || key < 0 || key == EPIFUSE_ARG_SRC,
               "a kernel reads an argument that nobody checks");
        plan_->buffer_sources.push_back(source == arguments.end() ? 0 : source - arguments.begin());
    }
    return plan_;
}

}  // namespace epifuse::detail
