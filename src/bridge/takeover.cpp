#include "bridge/takeover.hpp"

#include <xmmintrin.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include <epifuse/convolution.hpp>
#include <epifuse/deconvolution.hpp>
#include <epifuse/inner_product.hpp>
#include <epifuse/matmul.hpp>

#include "bridge/attributes.hpp"
#include "bridge/onednn_log.hpp"
#include "bridge/tensors.hpp"

namespace epifuse::bridge {
namespace {

primitive_desc plan(const RequestQueries& request, const engine& cpu, const primitive_attr& attr) {
    const memory::desc src = translate(request.tensor(DNNL_ARG_SRC), "src");
    const memory::desc weights = translate(request.tensor(DNNL_ARG_WEIGHTS), "weights");
    const memory::desc bias = translate(request.tensor(DNNL_ARG_BIAS), "bias");
    const memory::desc dst = translate(request.tensor(DNNL_ARG_DST), "dst");
    const auto kind = request.get<dnnl_primitive_kind_t>(dnnl_query_primitive_kind);
    if (kind == dnnl_matmul) return matmul::primitive_desc(cpu, src, weights, bias, dst, attr);
    if (kind == dnnl_inner_product)
        return inner_product_forward::primitive_desc(cpu, prop_kind::forward, src, weights, bias, dst, attr);

    const auto spatial = [&](dnnl_query_t what) {
        const dnnl_dim_t* const values = *request.get<const dnnl_dims_t*>(what);
        return memory::dims(values, values + dst.get_ndims() - 2);
    };
    const auto layer = [&]<class Layer>(std::type_identity<Layer>) {
        return typename Layer::primitive_desc(
            cpu, prop_kind::forward,
            static_cast<algorithm>(request.get<dnnl_alg_kind_t>(dnnl_query_alg_kind)), src, weights, bias,
            dst, spatial(dnnl_query_strides), spatial(dnnl_query_dilations), spatial(dnnl_query_padding_l),
            spatial(dnnl_query_padding_r), attr);
    };
    if (kind == dnnl_deconvolution) return layer(std::type_identity<deconvolution_forward>());
    return layer(std::type_identity<convolution_forward>());
}

}  // namespace

Takeover::Takeover(const RequestQueries& request, const Notes& notes)
    : request_(request),
      given_engine_(request.get<dnnl_engine_t>(dnnl_query_engine)),
      replaces_reference_code_(request.has_reference_code()) {
    dnnl_engine_kind_t device{};
    check(onednn_.engine_get_kind(given_engine_, &device));
    if (device != dnnl_cpu) leave("it does not run on the CPU");

    auto [attr, keys] = translate(request, notes);
    const primitive_desc pd = plan(request, engine_, attr);
    keys.insert(keys.begin(), {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST});
    if (pd.bias_desc()) keys.push_back(DNNL_ARG_BIAS);
    for (const int key : keys) {
        const memory::desc desc = pd.query_md(query::exec_arg_md, key);
        const TensorQueries tensor = request.tensor(key);
        arguments_.push_back({key, desc.get_size() == EPIFUSE_RUNTIME_SIZE_VAL ? memory::desc() : desc,
                              start_of(tensor), tensor.get<int>(dnnl_query_ndims_s32) == 0});
    }
    primitive_ = pd;
    if (is_logged(request)) notes_for_log_ = notes;
}

std::size_t Takeover::start_of(const TensorQueries& tensor) const {
    const std::size_t offset = offset_of(tensor);
    // A program may have moved the handle itself, to make up for that.
    if (offset != 0 && !replaces_reference_code_)
        leave("a submemory has an offset, which some of oneDNN's tuned code ignores");
    return offset;
}

// Like oneDNN, this goes by the primitive's descriptor wherever that is complete, not by the memory's.
memory Takeover::view(const Argument& argument, const_dnnl_memory_t given) const {
    TensorQueries tensor{onednn_, nullptr};
    check(onednn_.memory_get_memory_desc(given, &tensor.md));
    if (argument.is_flat) {
        // For some masks oneDNN reads only the first value, so a working program may have no more.
        if (onednn_.memory_desc_get_size(tensor.md) < argument.desc.get_size())
            leave("argument {} has fewer values than its mask says", argument.key);
        if (tensor.get<dnnl_format_kind_t>(dnnl_query_format_kind) == dnnl_format_kind_host_scalar) {
            const auto type =
                static_cast<memory::data_type>(tensor.get<dnnl_data_type_t>(dnnl_query_data_type));
            memory copy(memory::desc::host_scalar(type), engine_);
            check(onednn_.memory_get_host_scalar_value(given, copy.get_data_handle()));
            return copy;
        }
    }
    void* handle = nullptr;
    check(onednn_.memory_get_data_handle(given, &handle));
    if (!handle) leave("argument {} has no buffer", argument.key);
    auto* const bytes = static_cast<std::byte*>(handle);
    if (argument.desc) return {argument.desc, engine_, bytes + argument.offset};
    return {translate(tensor, "a memory"), engine_, bytes + start_of(tensor)};
}

void Takeover::execute(const_dnnl_stream_t given_stream, std::span<const dnnl_exec_arg_t> args) const {
    dnnl_engine_t owner = nullptr;
    if (onednn_.stream_get_engine(given_stream, &owner) != dnnl_success || owner != given_engine_)
        leave("the stream is not one of the primitive's engine");
    // oneDNN rounds as the caller does, and Epifuse always to nearest.
    if (_MM_GET_ROUNDING_MODE() != _MM_ROUND_NEAREST) leave("the thread does not round to nearest");

    std::unordered_map<int, memory> views;
    for (const dnnl_exec_arg_t& given : args) {
        const auto argument = std::find_if(arguments_.begin(), arguments_.end(),
                                           [&](const Argument& known) { return known.key == given.arg; });
        if (argument == arguments_.end() || !given.memory) continue;
        if (!views.emplace(given.arg, view(*argument, given.memory)).second)
            leave("argument {} comes twice", given.arg);
    }
    const stream queue = threadpool_interop::make_stream(engine_, &threads_);
    if (!notes_for_log_) return primitive_.execute(queue, views);

    const auto start = std::chrono::steady_clock::now();
    primitive_.execute(queue, views);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    try {
        log_execution(request_, *notes_for_log_, args, time.count());
    } catch (const std::exception& failure) {
        // dst is written, so oneDNN must not run the call as well.
        std::fprintf(stderr, "epifuse: a call is missing from oneDNN's log: %s\n", failure.what());
    }
}

}  // namespace epifuse::bridge
