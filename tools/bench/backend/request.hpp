// Turns a problem into a primitive descriptor. The two libraries use the same names and the same values
// in their enumerations, so this is written once, over an `Api` that names a library's types.
#pragma once

#include "bench/problem/problem.hpp"

namespace epifuse::bench {

/// As a memory has it.
template <class Api>
typename Api::Memory::desc describe_memory(const TensorSpec& tensor) {
    const auto type = static_cast<typename Api::Memory::data_type>(tensor.type);
    if (tensor.is_host_scalar) return Api::Memory::desc::host_scalar(type);
    if (tensor.groups != 0) return Api::grouped(tensor, type);
    if (!tensor.strides.empty()) return {tensor.dims, type, tensor.strides};
    return Api::from_tag(tensor.dims, type, tensor.tag);
}

/// As the request has it. A stride is run-time if it steps over a run-time axis, as those of a tag are.
template <class Api>
typename Api::Memory::desc describe(const TensorSpec& tensor) {
    TensorSpec open = tensor;
    if (tensor.has_a_row_for_each_group && tensor.might_be_for_each_row)
        open = {{tensor.dims[0], 1, tensor.dims[1]}, tensor.type, "abc"};
    for (std::size_t axis = 0; axis < tensor.dims.size(); ++axis) {
        if ((tensor.runtime_axes >> axis & 1) == 0) continue;
        open.dims[axis] = EPIFUSE_RUNTIME_DIM_VAL;
        if (tensor.strides.size() != tensor.dims.size()) continue;
        for (std::size_t outer = 0; outer < tensor.dims.size(); ++outer) {
            if (outer != axis && tensor.strides[outer] >= tensor.strides[axis])
                open.strides[outer] = EPIFUSE_RUNTIME_DIM_VAL;
        }
    }
    return describe_memory<Api>(open);
}

/// Empty if the problem lacks the tensor.
template <class Api>
typename Api::Memory::desc describe_if_present(const Problem& problem, int tensor) {
    return problem.has(tensor) ? describe<Api>(problem.tensors.at(tensor)) : typename Api::Memory::desc();
}

template <class Api>
typename Api::PostOps make_post_ops(const Problem& problem) {
    typename Api::PostOps chain;
    for (std::size_t index = 0; index < problem.post_ops.size(); ++index) {
        const PostOp& op = problem.post_ops[index];
        const auto alg = static_cast<typename Api::Algorithm>(op.alg);
        if (op.kind == PostOp::Kind::sum) {
            chain.append_sum(op.alpha, op.zero_point,
                             static_cast<typename Api::Memory::data_type>(op.sum_type));
        } else if (op.kind == PostOp::Kind::eltwise) {
            chain.append_eltwise(alg, op.alpha, op.beta);
        } else if (op.kind == PostOp::Kind::prelu) {
            chain.append_prelu(op.mask);
        } else if (op.alg == algorithm::binary_select) {
            chain.append_binary(alg, describe<Api>(problem.tensors.at(key::operand(index))),
                                describe<Api>(problem.tensors.at(key::condition(index))));
        } else {
            chain.append_binary(alg, describe<Api>(problem.tensors.at(key::operand(index))));
        }
    }
    return chain;
}

template <class Api>
void set_quantization(typename Api::Attributes& attr, const Problem& problem, int tensor) {
    for (const int values : {key::scales(tensor), key::zero_points(tensor)}) {
        if (!problem.has(values)) continue;
        const Quantization& how = problem.quantization.at(values);
        const TensorSpec& spec = problem.tensors.at(values);
        const auto type = static_cast<typename Api::Memory::data_type>(spec.type);
        if (values == key::scales(tensor)) {
            attr.set_scales(tensor, how.mask, how.groups, type, spec.is_host_scalar,
                            static_cast<typename Api::QuantizationMode>(how.mode));
        } else {
            attr.set_zero_points(tensor, how.mask, how.groups, type, spec.is_host_scalar);
        }
    }
}

template <class Api>
typename Api::Attributes make_attributes(const Problem& problem) {
    typename Api::Attributes attr;
    for (const int tensor : {key::src, key::weights, key::dst}) set_quantization<Api>(attr, problem, tensor);
    attr.set_post_ops(make_post_ops<Api>(problem));

    const Modes& modes = problem.modes;
    attr.set_fpmath_mode(static_cast<typename Api::FpmathMode>(modes.fpmath),
                         modes.fpmath_applies_to_integers);
    attr.set_accumulation_mode(static_cast<typename Api::AccumulationMode>(modes.accumulation));
    attr.set_scratchpad_mode(static_cast<typename Api::ScratchpadMode>(modes.scratchpad));
    attr.set_deterministic(modes.deterministic);
    attr.set_rounding_mode(key::dst, static_cast<typename Api::RoundingMode>(modes.rounding));
    Api::set_fp8_overflow(attr, modes.overflow);
    return attr;
}

/// For the primitives that both libraries have.
template <class Api>
typename Api::Descriptor make_common_descriptor(const Problem& problem, const typename Api::Engine& engine,
                                                const typename Api::Attributes& attr) {
    using Desc = typename Api::Memory::desc;
    const Desc src = describe<Api>(problem.src());
    const Desc dst = describe<Api>(problem.dst());
    if (problem.driver == Driver::reorder)
        return typename Api::Reorder::primitive_desc(engine, src, engine, dst, attr);

    const Desc weights = describe<Api>(problem.weights());
    const Desc bias = describe_if_present<Api>(problem, key::bias);
    if (problem.driver == Driver::matmul) {
        return typename Api::Matmul::primitive_desc(engine, src, weights, bias, dst, attr);
    }

    const auto direction = static_cast<typename Api::PropKind>(problem.direction);
    if (problem.driver == Driver::ip) {
        return typename Api::InnerProduct::primitive_desc(engine, direction, src, weights, bias, dst, attr);
    }
    const Window& window = problem.window;
    if (problem.driver == Driver::deconv) {
        return typename Api::Deconvolution::primitive_desc(
            engine, direction, static_cast<typename Api::Algorithm>(problem.convolution_algorithm), src,
            weights, bias, dst, window.strides, window.dilations, window.padding_before, window.padding_after,
            attr);
    }
    return typename Api::Convolution::primitive_desc(
        engine, direction, static_cast<typename Api::Algorithm>(problem.convolution_algorithm), src, weights,
        bias, dst, window.strides, window.dilations, window.padding_before, window.padding_after, attr);
}

}  // namespace epifuse::bench
