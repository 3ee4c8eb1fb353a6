// What the preloaded half of the bridge tells the half that it loads. A handle is the address of oneDNN's
// attributes, primitive descriptor or primitive.
#pragma once

#include "bridge/onednn.hpp"

namespace epifuse::bridge {

/// The arguments of a setter of scales or zero points.
struct Setting {
    int kind;  ///< `DNNL_ARG_ATTR_SCALES` or `DNNL_ARG_ATTR_ZERO_POINTS`.
    int tensor;
    int mask;
    dnnl_data_type_t type;
    int group_count = 0;
    const dnnl_dim_t* groups = nullptr;
    dnnl_quantization_mode_t mode = dnnl_quantization_mode_static_sazp;
};

/// Any thread may call these. Each reports what oneDNN has done, except for `destroying` and `execute`.
class Bridge {
public:
    /// `handle` is new, and has the attributes of `original`, or the default ones if that is null.
    virtual void created(const void* handle, const void* original) noexcept = 0;
    /// `handle` is a part of `owner`, and ends with it.
    virtual void lent(const void* handle, const void* owner) noexcept = 0;
    /// Comes before oneDNN frees the address, which another thread may be given at once.
    virtual void destroying(const void* handle) noexcept = 0;
    virtual void set(const void* handle, const Setting& setting) noexcept = 0;
    /// Whatever is made from `handle` stays with oneDNN. `reason` is a literal.
    virtual void rule_out(const void* handle, const char* reason) noexcept = 0;

    virtual void primitive_created(const_dnnl_primitive_t primitive,
                                   const_dnnl_primitive_desc_t pd) noexcept = 0;
    virtual void destroying_primitive(const_dnnl_primitive_t primitive) noexcept = 0;
    /// False if nothing was written, and oneDNN must run the call.
    virtual bool execute(const_dnnl_primitive_t primitive, const_dnnl_stream_t stream, int count,
                         const dnnl_exec_arg_t* args) noexcept = 0;

protected:
    ~Bridge() = default;
};

/// The one bridge, or null if it must take nothing from this oneDNN.
extern "C" Bridge* epifuse_bridge_open(const Onednn& onednn) noexcept;

}  // namespace epifuse::bridge
