// The functions of oneDNN's C API that the bridge stands in front of. Its C++ API is inline code over these.
#include "bridge/connection.hpp"

namespace {

using epifuse::bridge::Bridge;
using epifuse::bridge::Connection;
using epifuse::bridge::connection;
using epifuse::bridge::Onednn;
using epifuse::bridge::Setting;

constexpr int scales = DNNL_ARG_ATTR_SCALES;
constexpr int zero_points = DNNL_ARG_ATTR_ZERO_POINTS;

/// In a function of oneDNN's API: where its caller is.
[[gnu::always_inline]] inline const void* caller() { return __builtin_return_address(0); }

Bridge* bridge_of(const Connection* link) { return link ? link->bridge : nullptr; }

/// A call to oneDNN, made on construction.
class Call {
public:
    template <class Function, class... Arguments>
    Call(const void* from, Function Onednn::*function, Arguments... arguments)
        : from_(from), link_(connection(from)) {
        if (link_ && link_->onednn.*function) status_ = (link_->onednn.*function)(arguments...);
    }

    dnnl_status_t status() const { return status_; }

    /// Reports to the bridge if the call succeeded, and gives its status.
    template <class Report>
    dnnl_status_t then(Report report) const {
        if (status_ == dnnl_success && bridge_of(link_)) report(*link_->bridge);
        return status_;
    }

    dnnl_status_t then_note(const_dnnl_primitive_attr_t attr, const Setting& setting) const {
        return then([&](Bridge& told) { told.set(attr, setting); });
    }

    /// oneDNN's graph API builds on these same functions, but also reaches behind them, unseen.
    dnnl_status_t then_note(const dnnl_primitive_desc_t* pd, const_dnnl_primitive_attr_t attr) const {
        return then([&](Bridge& told) {
            told.created(*pd, attr);
            if (epifuse::bridge::in_same_file(from_, reinterpret_cast<void*>(link_->onednn.version)))
                told.rule_out(*pd, "oneDNN made it for its own use");
        });
    }

private:
    const void* from_;
    const Connection* link_;
    dnnl_status_t status_ = dnnl_unimplemented;
};

}  // namespace

dnnl_status_t dnnl_primitive_attr_create(dnnl_primitive_attr_t* attr) {
    return Call(caller(), &Onednn::primitive_attr_create, attr).then([&](Bridge& told) {
        told.created(*attr, nullptr);
    });
}

dnnl_status_t dnnl_primitive_attr_clone(dnnl_primitive_attr_t* attr, const_dnnl_primitive_attr_t original) {
    return Call(caller(), &Onednn::primitive_attr_clone, attr, original).then([&](Bridge& told) {
        told.created(*attr, original);
    });
}

dnnl_status_t dnnl_primitive_attr_destroy(dnnl_primitive_attr_t attr) {
    if (Bridge* const told = bridge_of(connection(caller()))) told->destroying(attr);
    return Call(caller(), &Onednn::primitive_attr_destroy, attr).status();
}

dnnl_status_t dnnl_primitive_attr_set_scales_mask(dnnl_primitive_attr_t attr, int arg, int mask) {
    return Call(caller(), &Onednn::primitive_attr_set_scales_mask, attr, arg, mask)
        .then_note(attr, {scales, arg, mask, dnnl_f32});
}

dnnl_status_t dnnl_primitive_attr_set_scales(dnnl_primitive_attr_t attr, int arg, int mask, int count,
                                             const dnnl_dims_t groups, dnnl_data_type_t type) {
    return Call(caller(), &Onednn::primitive_attr_set_scales, attr, arg, mask, count, groups, type)
        .then_note(attr, {scales, arg, mask, type, count, groups});
}

dnnl_status_t dnnl_primitive_attr_set_scales_v2(dnnl_primitive_attr_t attr, int arg, int mask, int count,
                                                const dnnl_dims_t groups, dnnl_data_type_t type,
                                                int on_host) {
    return Call(caller(), &Onednn::primitive_attr_set_scales_v2, attr, arg, mask, count, groups, type,
                on_host)
        .then_note(attr, {scales, arg, mask, type, count, groups});
}

dnnl_status_t dnnl_primitive_attr_set_scales_v3(dnnl_primitive_attr_t attr, int arg, int mask, int count,
                                                const dnnl_dims_t groups, dnnl_data_type_t type, int on_host,
                                                dnnl_quantization_mode_t mode) {
    return Call(caller(), &Onednn::primitive_attr_set_scales_v3, attr, arg, mask, count, groups, type,
                on_host, mode)
        .then_note(attr, {scales, arg, mask, type, count, groups, mode});
}

dnnl_status_t dnnl_primitive_attr_set_zero_points_mask(dnnl_primitive_attr_t attr, int arg, int mask) {
    return Call(caller(), &Onednn::primitive_attr_set_zero_points_mask, attr, arg, mask)
        .then_note(attr, {zero_points, arg, mask, dnnl_s32});
}

dnnl_status_t dnnl_primitive_attr_set_zero_points(dnnl_primitive_attr_t attr, int arg, int mask, int count,
                                                  const dnnl_dims_t groups, dnnl_data_type_t type) {
    return Call(caller(), &Onednn::primitive_attr_set_zero_points, attr, arg, mask, count, groups, type)
        .then_note(attr, {zero_points, arg, mask, type, count, groups});
}

dnnl_status_t dnnl_primitive_attr_set_zero_points_v2(dnnl_primitive_attr_t attr, int arg, int mask, int count,
                                                     const dnnl_dims_t groups, dnnl_data_type_t type,
                                                     int on_host) {
    return Call(caller(), &Onednn::primitive_attr_set_zero_points_v2, attr, arg, mask, count, groups, type,
                on_host)
        .then_note(attr, {zero_points, arg, mask, type, count, groups});
}

dnnl_status_t dnnl_primitive_attr_set_precomputed_reductions(dnnl_primitive_attr_t attr, int arg, int mask,
                                                             int count, const dnnl_dims_t groups,
                                                             dnnl_data_type_t type) {
    return Call(caller(), &Onednn::primitive_attr_set_precomputed_reductions, attr, arg, mask, count, groups,
                type)
        .then([&](Bridge& told) { told.rule_out(attr, "it has precomputed reductions"); });
}

dnnl_status_t dnnl_matmul_primitive_desc_create(dnnl_primitive_desc_t* pd, dnnl_engine_t engine,
                                                const_dnnl_memory_desc_t src,
                                                const_dnnl_memory_desc_t weights,
                                                const_dnnl_memory_desc_t bias, const_dnnl_memory_desc_t dst,
                                                const_dnnl_primitive_attr_t attr) {
    return Call(caller(), &Onednn::matmul_primitive_desc_create, pd, engine, src, weights, bias, dst, attr)
        .then_note(pd, attr);
}

dnnl_status_t dnnl_inner_product_forward_primitive_desc_create(
    dnnl_primitive_desc_t* pd, dnnl_engine_t engine, dnnl_prop_kind_t direction, const_dnnl_memory_desc_t src,
    const_dnnl_memory_desc_t weights, const_dnnl_memory_desc_t bias, const_dnnl_memory_desc_t dst,
    const_dnnl_primitive_attr_t attr) {
    return Call(caller(), &Onednn::inner_product_forward_primitive_desc_create, pd, engine, direction, src,
                weights, bias, dst, attr)
        .then_note(pd, attr);
}

dnnl_status_t dnnl_convolution_forward_primitive_desc_create(
    dnnl_primitive_desc_t* pd, dnnl_engine_t engine, dnnl_prop_kind_t direction, dnnl_alg_kind_t algorithm,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t weights, const_dnnl_memory_desc_t bias,
    const_dnnl_memory_desc_t dst, const dnnl_dims_t strides, const dnnl_dims_t dilates,
    const dnnl_dims_t padding_l, const dnnl_dims_t padding_r, const_dnnl_primitive_attr_t attr) {
    return Call(caller(), &Onednn::convolution_forward_primitive_desc_create, pd, engine, direction,
                algorithm, src, weights, bias, dst, strides, dilates, padding_l, padding_r, attr)
        .then_note(pd, attr);
}

dnnl_status_t dnnl_deconvolution_forward_primitive_desc_create(
    dnnl_primitive_desc_t* pd, dnnl_engine_t engine, dnnl_prop_kind_t direction, dnnl_alg_kind_t algorithm,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t weights, const_dnnl_memory_desc_t bias,
    const_dnnl_memory_desc_t dst, const dnnl_dims_t strides, const dnnl_dims_t dilates,
    const dnnl_dims_t padding_l, const dnnl_dims_t padding_r, const_dnnl_primitive_attr_t attr) {
    return Call(caller(), &Onednn::deconvolution_forward_primitive_desc_create, pd, engine, direction,
                algorithm, src, weights, bias, dst, strides, dilates, padding_l, padding_r, attr)
        .then_note(pd, attr);
}

dnnl_status_t dnnl_primitive_desc_clone(dnnl_primitive_desc_t* pd, const_dnnl_primitive_desc_t original) {
    return Call(caller(), &Onednn::primitive_desc_clone, pd, original).then([&](Bridge& told) {
        told.created(*pd, original);
    });
}

dnnl_status_t dnnl_primitive_desc_get_attr(const_dnnl_primitive_desc_t pd,
                                           const_dnnl_primitive_attr_t* attr) {
    return Call(caller(), &Onednn::primitive_desc_get_attr, pd, attr).then([&](Bridge& told) {
        told.lent(*attr, pd);
    });
}

dnnl_status_t dnnl_primitive_desc_destroy(dnnl_primitive_desc_t pd) {
    if (Bridge* const told = bridge_of(connection(caller()))) told->destroying(pd);
    return Call(caller(), &Onednn::primitive_desc_destroy, pd).status();
}

dnnl_status_t dnnl_primitive_create(dnnl_primitive_t* primitive, const_dnnl_primitive_desc_t pd) {
    return Call(caller(), &Onednn::primitive_create, primitive, pd).then([&](Bridge& told) {
        told.primitive_created(*primitive, pd);
    });
}

dnnl_status_t dnnl_primitive_execute(const_dnnl_primitive_t primitive, dnnl_stream_t stream, int count,
                                     const dnnl_exec_arg_t* args) {
    if (Bridge* const told = bridge_of(connection(caller()));
        told && told->execute(primitive, stream, count, args))
        return dnnl_success;
    return Call(caller(), &Onednn::primitive_execute, primitive, stream, count, args).status();
}

dnnl_status_t dnnl_primitive_destroy(dnnl_primitive_t primitive) {
    if (Bridge* const told = bridge_of(connection(caller()))) told->destroying_primitive(primitive);
    return Call(caller(), &Onednn::primitive_destroy, primitive).status();
}
