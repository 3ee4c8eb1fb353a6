#include <cstdlib>

#include <oneapi/dnnl/dnnl_debug.h>
#include <oneapi/dnnl/dnnl.hpp>

#include "bench/backend/api_operation.hpp"

namespace epifuse::bench {
namespace {

template <class Ours, class Theirs>
constexpr bool same_value(Ours ours, Theirs theirs) {
    return static_cast<int>(ours) == static_cast<int>(theirs);
}

// Keys and enumerations pass between the libraries unchanged. These are the last of each run of values.
static_assert(key::condition(1) == (DNNL_ARG_ATTR_MULTIPLE_POST_OP(1) | DNNL_ARG_SRC_2));
static_assert(key::scales(key::weights) == (DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS));
static_assert(key::zero_points(key::dst) == (DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_DST));
static_assert(EPIFUSE_RUNTIME_DIM_VAL == DNNL_RUNTIME_DIM_VAL);  // NOLINT(misc-redundant-expression)
static_assert(key::rounding_seed == DNNL_ARG_ATTR_ROUNDING_SEED);
static_assert(same_value(DataType::u8, dnnl::memory::data_type::u8));
static_assert(same_value(DataType::f4_e2m1, dnnl::memory::data_type::f4_e2m1));
static_assert(same_value(quantization_mode::dynamic_fp, dnnl::quantization_mode::dynamic_fp));
static_assert(same_value(rounding_mode::stochastic, dnnl::rounding_mode::stochastic));
static_assert(same_value(algorithm::eltwise_hardswish, dnnl::algorithm::eltwise_hardswish));
static_assert(same_value(algorithm::eltwise_clip_v2_use_dst_for_bwd,
                         dnnl::algorithm::eltwise_clip_v2_use_dst_for_bwd));
static_assert(same_value(algorithm::binary_select, dnnl::algorithm::binary_select));
static_assert(same_value(prop_kind::forward_inference, dnnl::prop_kind::forward_inference));
static_assert(same_value(fpmath_mode::tf32, dnnl::fpmath_mode::tf32));
static_assert(same_value(accumulation_mode::f16, dnnl::accumulation_mode::f16));
static_assert(same_value(scratchpad_mode::user, dnnl::scratchpad_mode::user));

struct OnednnApi {
    using Engine = dnnl::engine;
    using Stream = dnnl::stream;
    using Memory = dnnl::memory;
    using PostOps = dnnl::post_ops;
    using Attributes = dnnl::primitive_attr;
    using Descriptor = dnnl::primitive_desc_base;
    using Primitive = dnnl::primitive;
    using Matmul = dnnl::matmul;
    using InnerProduct = dnnl::inner_product_forward;
    using Convolution = dnnl::convolution_forward;
    using Deconvolution = dnnl::deconvolution_forward;
    using Reorder = dnnl::reorder;
    using Algorithm = dnnl::algorithm;
    using PropKind = dnnl::prop_kind;
    using FpmathMode = dnnl::fpmath_mode;
    using AccumulationMode = dnnl::accumulation_mode;
    using ScratchpadMode = dnnl::scratchpad_mode;
    using QuantizationMode = dnnl::quantization_mode;
    using RoundingMode = dnnl::rounding_mode;
    using Query = dnnl::query;
    using Error = dnnl::error;

    static constexpr auto unimplemented = dnnl_unimplemented;
    static constexpr auto invalid_arguments = dnnl_invalid_arguments;

    /// oneDNN has a list of tags, not a parser. Strides spell the plain ones that the list lacks.
    static Memory::desc from_tag(const Dims& dims, Memory::data_type type, const std::string& tag) {
        for (int value = dnnl_format_tag_any; value < dnnl_format_tag_last; ++value) {
            if (tag == dnnl_fmt_tag2str(static_cast<dnnl_format_tag_t>(value))) {
                return {dims, type, static_cast<Memory::format_tag>(value)};
            }
        }
        if (tag.size() != dims.size() || std::count(dims.begin(), dims.end(), DNNL_RUNTIME_DIM_VAL) != 0)
            throw NotCovered("it has no tag " + tag);
        Dims strides(dims.size());
        std::int64_t stride = 1;
        for (std::size_t place = tag.size(); place-- > 0;) {
            const std::size_t axis = tag[place] - 'a';
            strides.at(axis) = stride;
            stride *= dims.at(axis);
        }
        return {dims, type, strides};
    }
    static Memory::desc grouped(const TensorSpec& /*tensor*/, Memory::data_type /*type*/) {
        throw NotCovered("it has grouped memory only in experimental builds");
    }
    /// oneDNN offers no choice, which `onednn_accuracy` allows for.
    static void set_fp8_overflow(Attributes& /*attr*/, fp8_overflow /*overflow*/) {}
    static Descriptor make_descriptor(const Problem& problem, const Engine& device, int skipped) {
        Descriptor descriptor =
            make_common_descriptor<OnednnApi>(problem, device, make_attributes<OnednnApi>(problem));
        for (; skipped > 0; --skipped)
            if (descriptor.get_kind() == Primitive::kind::reorder ||
                dnnl_primitive_desc_next_impl(descriptor.get()) != dnnl_success)
                return {};
        return descriptor;
    }
    static std::map<int, int> keys_of_named_tensors(const Problem& /*problem*/,
                                                    const Descriptor& /*descriptor*/) {
        return {};
    }
    static Primitive make_primitive(const Problem& /*problem*/, const Descriptor& descriptor) {
        return {descriptor.get()};
    }
    static std::string explain(const Descriptor& descriptor) { return descriptor.impl_info_str(); }
};

}  // namespace

bool has_onednn() { return true; }

std::unique_ptr<Operation> create_in_onednn(const Problem& problem, int skipped) {
    // The two variables take the same values. oneDNN reads its own once, when it first needs it.
    if (const char* cap = std::getenv("EPIFUSE_MAX_CPU_ISA"))
        setenv("ONEDNN_MAX_CPU_ISA", cap, /*replace=*/0);

    if (problem.driver == Driver::gated || problem.driver == Driver::standalone ||
        problem.driver == Driver::attention)
        throw NotCovered("it has no such primitive");
    if (problem.has(key::src_order)) throw NotCovered("it has no channel order for src");
    if (problem.dynamic_src_group) throw NotCovered("it does not quantise src");
    if (!problem.program.empty()) throw NotCovered("it has no programs");
    for (std::size_t index = 0; index < problem.post_ops.size(); ++index) {
        const auto condition = problem.tensors.find(key::condition(index));
        if (condition != problem.tensors.end() && condition->second.dims != problem.dst().dims) {
            throw NotCovered("it may read past a select condition that broadcasts");
        }
    }
    for (const auto& [tensor, spec] : problem.tensors) {
        if (spec.mask && (spec.runtime_axes & ~*spec.mask) != 0)
            throw NotCovered("it takes a run-time axis of an operand to have dst's size");
    }
    if (problem.has_dynamic_scales()) {
        const Dims& dims = problem.dst().dims;
        if (dims.back() % problem.quantization.at(key::scales(key::dst)).group_along(dims.size() - 1) != 0)
            throw NotCovered("it may write past a short block of dynamic scales");
    }
    try {
        Problem request = problem;
        // oneDNN lacks this mode, which promises what its strict one does.
        if (request.modes.fpmath == fpmath_mode::bf16x3) request.modes.fpmath = fpmath_mode::strict;
        return ApiOperation<OnednnApi>::create(request, [&](const dnnl::engine& device) {
            return OnednnApi::make_descriptor(request, device, skipped);
        });
    } catch (const std::exception&) {
        // Its messages never give the cause.
        throw NotCovered("it refuses the request");
    }
}

}  // namespace epifuse::bench
