#include <epifuse/epifuse.hpp>

#include "bench/backend/api_operation.hpp"

namespace epifuse::bench {
namespace {

struct EpifuseApi {
    using Engine = engine;
    using Stream = stream;
    using Memory = memory;
    using PostOps = post_ops;
    using Attributes = primitive_attr;
    using Descriptor = primitive_desc;
    using Primitive = primitive;
    using Matmul = matmul;
    using InnerProduct = inner_product_forward;
    using Convolution = convolution_forward;
    using Reorder = reorder;
    using Algorithm = algorithm;
    using PropKind = prop_kind;
    using FpmathMode = fpmath_mode;
    using AccumulationMode = accumulation_mode;
    using ScratchpadMode = scratchpad_mode;
    using QuantizationMode = quantization_mode;
    using RoundingMode = rounding_mode;
    using Query = query;
    using Error = error;

    static constexpr auto unimplemented = epifuse_unimplemented;
    static constexpr auto invalid_arguments = epifuse_invalid_arguments;

    static Memory::desc from_tag(const Dims& dims, Memory::data_type type, const std::string& tag) {
        return Memory::desc::from_tag(dims, type, tag);
    }
    static void set_fp8_overflow(Attributes& attr, fp8_overflow overflow) { attr.set_fp8_overflow(overflow); }
    static Primitive make_primitive(const Descriptor& descriptor) { return descriptor; }
    static std::string explain(const Descriptor& descriptor) { return descriptor.explain(); }
    static bool next_implementation(Descriptor& /*descriptor*/) { return false; }
};

}  // namespace

std::unique_ptr<Operation> create_in_epifuse(const Problem& problem) {
    return ApiOperation<EpifuseApi>::create(problem);
}

}  // namespace epifuse::bench
