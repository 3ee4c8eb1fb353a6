// Questions to oneDNN. Whatever is thrown in the bridge leaves a request to oneDNN, and says why.
#pragma once

#include <fmt/core.h>

#include <cstring>
#include <stdexcept>

#include <epifuse/memory.hpp>

#include "bridge/onednn.hpp"

namespace epifuse::bridge {

template <class... Values>
[[noreturn]] void leave(fmt::format_string<Values...> reason, Values&&... values) {
    throw std::runtime_error(fmt::format(reason, std::forward<Values>(values)...));
}

inline void check(dnnl_status_t status) {
    if (status != dnnl_success) leave("oneDNN answered a query with status {}", static_cast<int>(status));
}

/// One of oneDNN's memory descriptors.
struct TensorQueries {
    const Onednn& onednn;
    const_dnnl_memory_desc_t md;

    template <class Answer>
    Answer get(dnnl_query_t what) const {
        Answer answer{};
        check(onednn.memory_desc_query(md, what, &answer));
        return answer;
    }
    memory::dims list(dnnl_query_t what, dnnl_query_t length = dnnl_query_ndims_s32) const {
        const dnnl_dim_t* const values = *get<const dnnl_dims_t*>(what);
        return {values, values + get<int>(length)};
    }
};

/// One of oneDNN's primitive descriptors.
struct RequestQueries {
    const Onednn& onednn;
    const_dnnl_primitive_desc_t pd;

    template <class Answer>
    Answer get(dnnl_query_t what, int index = 0) const {
        Answer answer{};
        check(onednn.primitive_desc_query(pd, what, index, &answer));
        return answer;
    }
    const char* kind_name() const {
        return onednn.prim_kind2str(get<dnnl_primitive_kind_t>(dnnl_query_primitive_kind));
    }
    /// Its name is then one such as "ref:any", "ref_int8:any" or "ip:any+ref:any".
    bool has_reference_code() const { return std::strstr(get<const char*>(dnnl_query_impl_info_str), "ref"); }
    /// With `any` resolved. Of rank 0 if there is no such argument, and for scales, zero points and slopes.
    TensorQueries tensor(int key) const {
        return {onednn, get<const_dnnl_memory_desc_t>(dnnl_query_exec_arg_md, key)};
    }
};

}  // namespace epifuse::bridge
