// The functions of the oneDNN that the program has loaded. Those that its version lacks are null.
#pragma once

#include <dlfcn.h>

#include <oneapi/dnnl/dnnl.h>
#include <oneapi/dnnl/dnnl_debug.h>

namespace epifuse::bridge {

struct Onednn {
    void* library;  ///< A handle for dlsym.
    void* openmp;   ///< And one for the OpenMP runtime that it runs on.

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a member's name.
#define EPIFUSE_FIND(name) \
    decltype(&dnnl_##name) name = reinterpret_cast<decltype(&dnnl_##name)>(dlsym(library, "dnnl_" #name))
    // NOLINTEND(bugprone-macro-parentheses)

    // What the bridge stands in front of.
    EPIFUSE_FIND(primitive_attr_create);
    EPIFUSE_FIND(primitive_attr_clone);
    EPIFUSE_FIND(primitive_attr_destroy);
    EPIFUSE_FIND(primitive_attr_set_scales_mask);
    EPIFUSE_FIND(primitive_attr_set_scales);
    EPIFUSE_FIND(primitive_attr_set_scales_v2);
    EPIFUSE_FIND(primitive_attr_set_scales_v3);
    EPIFUSE_FIND(primitive_attr_set_zero_points_mask);
    EPIFUSE_FIND(primitive_attr_set_zero_points);
    EPIFUSE_FIND(primitive_attr_set_zero_points_v2);
    EPIFUSE_FIND(primitive_attr_set_precomputed_reductions);
    EPIFUSE_FIND(matmul_primitive_desc_create);
    EPIFUSE_FIND(inner_product_forward_primitive_desc_create);
    EPIFUSE_FIND(convolution_forward_primitive_desc_create);
    EPIFUSE_FIND(deconvolution_forward_primitive_desc_create);
    EPIFUSE_FIND(primitive_desc_clone);
    EPIFUSE_FIND(primitive_desc_get_attr);
    EPIFUSE_FIND(primitive_desc_destroy);
    EPIFUSE_FIND(primitive_create);
    EPIFUSE_FIND(primitive_execute);
    EPIFUSE_FIND(primitive_destroy);

    // What it only asks.
    EPIFUSE_FIND(version);
    EPIFUSE_FIND(get_effective_cpu_isa);
    EPIFUSE_FIND(dt2str);
    EPIFUSE_FIND(alg_kind2str);
    EPIFUSE_FIND(fpmath_mode2str);
    EPIFUSE_FIND(prim_kind2str);
    EPIFUSE_FIND(prop_kind2str);
    EPIFUSE_FIND(engine_get_kind);
    EPIFUSE_FIND(stream_get_engine);
    EPIFUSE_FIND(memory_desc_query);
    EPIFUSE_FIND(memory_desc_get_size);
    EPIFUSE_FIND(memory_get_memory_desc);
    EPIFUSE_FIND(memory_get_data_handle);
    EPIFUSE_FIND(memory_get_host_scalar_value);
    EPIFUSE_FIND(primitive_attr_get_accumulation_mode);
    EPIFUSE_FIND(primitive_attr_get_dropout_v2);
    EPIFUSE_FIND(primitive_attr_get_fpmath_mode_v2);
    EPIFUSE_FIND(primitive_attr_get_post_ops);
    EPIFUSE_FIND(primitive_attr_get_rounding);
    EPIFUSE_FIND(post_ops_len);
    EPIFUSE_FIND(post_ops_get_kind);
    EPIFUSE_FIND(post_ops_get_params_sum);
    EPIFUSE_FIND(post_ops_get_params_eltwise);
    EPIFUSE_FIND(post_ops_get_params_binary);
    EPIFUSE_FIND(post_ops_get_params_prelu);
    EPIFUSE_FIND(primitive_desc_query);
    EPIFUSE_FIND(primitive_get_primitive_desc);

#undef EPIFUSE_FIND
};

}  // namespace epifuse::bridge
