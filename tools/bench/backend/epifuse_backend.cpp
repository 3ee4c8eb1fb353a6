#include <epifuse/epifuse.hpp>

#include "bench/backend/api_operation.hpp"
#include "bench/backend/program.hpp"
#include "bench/backend/tiled_epilogue.hpp"

namespace epifuse::bench {
namespace {

/// A primitive, or the tiles that take its place.
class Runnable {
public:
    Runnable() = default;
    Runnable(const Problem& problem, const primitive_desc& descriptor) {
        if (problem.tile.empty()) {
            whole_ = descriptor;
        } else {
            tiled_.emplace(problem, descriptor);
        }
    }

    void execute(const stream& queue, const std::unordered_map<int, memory>& arguments) {
        return tiled_ ? tiled_->execute(arguments) : whole_.execute(queue, arguments);
    }

private:
    primitive whole_;
    std::optional<TiledEpilogue> tiled_;
};

struct EpifuseApi {
    using Engine = engine;
    using Stream = stream;
    using Memory = memory;
    using PostOps = post_ops;
    using Attributes = primitive_attr;
    using Descriptor = primitive_desc;
    using Primitive = Runnable;
    using Matmul = matmul;
    using InnerProduct = inner_product_forward;
    using Convolution = convolution_forward;
    using Deconvolution = deconvolution_forward;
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
    static Memory::desc grouped(const TensorSpec& tensor, Memory::data_type type) {
        if (!tensor.strides.empty() || (tensor.tag != "any" && tensor.tag != "ab"))
            throw NotCovered("grouped memory is row-major");
        return Memory::desc::grouped(tensor.dims, type, 0, tensor.groups);
    }
    static void set_fp8_overflow(Attributes& attr, fp8_overflow overflow) { attr.set_fp8_overflow(overflow); }
    static Descriptor make_descriptor(const Problem& problem, const Engine& device) {
        Attributes attr = make_attributes<EpifuseApi>(problem);
        if (!problem.program.empty()) attr.set_program(make_program(problem, describe<EpifuseApi>));
        attr.set_src_row_indices(problem.has(key::src_rows));
        attr.set_src_channel_order(problem.has(key::src_order));
        if (problem.dst().groups != 0 && problem.group_ends.back() != problem.dst().dims.front())
            throw InvalidArguments("the sizes of the groups do not add up to M");
        if (problem.dynamic_src_group) attr.set_dynamic_src_quantization(*problem.dynamic_src_group);
        const auto desc = [&](int tensor) { return describe_if_present<EpifuseApi>(problem, tensor); };
        if (problem.driver == Driver::attention) {
            return attention::primitive_desc(
                device, desc(key::queries), desc(key::keys), desc(key::values), desc(key::dst),
                {desc(key::query_lengths), desc(key::key_lengths), desc(key::page_table)}, attr);
        }
        if (problem.driver == Driver::standalone)
            return epilogue::primitive_desc(device, desc(key::src), desc(key::bias), desc(key::dst), attr);
        if (problem.driver == Driver::gated) {
            return gated_matmul::primitive_desc(device, desc(key::src), desc(key::weights), desc(key::bias),
                                                desc(key::dst), attr);
        }
        return make_common_descriptor<EpifuseApi>(problem, device, attr);
    }
    static std::map<int, int> keys_of_named_tensors(const Problem& problem, const Descriptor& descriptor) {
        const program made = descriptor.get_primitive_attr().get_program();
        std::map<int, int> keys;
        for (std::size_t index = 0; index < problem.program.tensors.size(); ++index)
            keys[key::named(index)] = made.key(problem.program.tensors[index].name);
        return keys;
    }
    static Primitive make_primitive(const Problem& problem, const Descriptor& descriptor) {
        return {problem, descriptor};
    }
    static std::string explain(const Descriptor& descriptor) { return descriptor.explain_with_code(); }
};

}  // namespace

std::unique_ptr<Operation> create_in_epifuse(const Problem& problem) {
    return ApiOperation<EpifuseApi>::create(
        problem, [&](const engine& device) { return EpifuseApi::make_descriptor(problem, device); });
}

}  // namespace epifuse::bench
