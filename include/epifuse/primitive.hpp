/// @file
/// What all primitives and their descriptors share.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include <epifuse/algorithm.hpp>
#include <epifuse/engine.hpp>
#include <epifuse/memory.hpp>

namespace epifuse {

class primitive_attr;

namespace detail {
struct plan_state;
struct primitive_state;
}  // namespace detail

/// Which descriptor `primitive_desc::query_md` returns.
enum class query {
    src_md,         ///< The source; at index 1 and 2, the others of a `binary`.
    weights_md,     ///< The weights at index 0, the bias at index 1.
    dst_md,         ///< The destination.
    scratchpad_md,  ///< Always empty.
    exec_arg_md,    ///< The argument whose key is the index.
};

/// A checked request, with its layouts and its kernel chosen. Immutable.
class EPIFUSE_API primitive_desc {
public:
    /// An empty descriptor, which is also what a refused request gives under `allow_empty`.
    primitive_desc() = default;

    /// A tensor's descriptor with `any` resolved; empty if the primitive has no such tensor.
    memory::desc query_md(query what, int idx = 0) const;
    /// The source, or an epilogue's accumulator.
    memory::desc src_desc(int idx = 0) const { return query_md(query::src_md, idx); }
    /// The weights. If they were `any`, this is the layout to reorder them into.
    memory::desc weights_desc(int idx = 0) const { return query_md(query::weights_md, idx); }
    /// The bias.
    memory::desc bias_desc() const { return query_md(query::weights_md, 1); }
    /// The destination.
    memory::desc dst_desc(int idx = 0) const { return query_md(query::dst_md, idx); }
    /// Always empty: the library keeps scratch memory per calling thread.
    memory::desc scratchpad_desc() const { return query_md(query::scratchpad_md); }

    /// The engine that the request was made for.
    engine get_engine() const;
    /// A copy of the attributes.
    primitive_attr get_primitive_attr() const;
    /// The kernel's short name, such as "jit:avx512_core". Valid while this descriptor is.
    const char* impl_info_str() const;
    /// For people: the request, the chosen kernel, and all the scratch memory that it takes.
    /// The wording may change between releases.
    std::string explain() const;
    /// The same, and then the epilogue's IR before and after the passes. A GPU adds its source code.
    std::string explain_with_code() const;

    /// False if empty.
    explicit operator bool() const { return static_cast<bool>(state_); }

private:
    friend detail::access;
    std::shared_ptr<const detail::plan_state> state_;
};

/// Generated code for one request. Immutable: any number of threads may execute it at once.
class EPIFUSE_API primitive {
public:
    /// The kind of a primitive or of a post-op.
    enum class kind {
        undef,
        reorder,
        sum,
        convolution,
        eltwise,
        inner_product,
        binary,
        matmul,
        prelu,
        gated_matmul,
        epilogue,
        attention,
        deconvolution,
        softmax,
        layer_normalization
    };

    /// An empty primitive.
    primitive() = default;
    /// Generates the code for `pd`.
    primitive(const primitive_desc& pd);  // NOLINT(*-explicit-*): oneDNN converts implicitly.

    /// The kind of this primitive.
    kind get_kind() const;
    /// The request that it was made from.
    primitive_desc get_primitive_desc() const;
    /// Runs it. `args` maps the keys of <epifuse/arguments.hpp> to memories; unused keys are ignored.
    void execute(const stream& astream, const std::unordered_map<int, memory>& args) const;

    /// False if empty.
    explicit operator bool() const { return static_cast<bool>(state_); }

private:
    std::shared_ptr<const detail::primitive_state> state_;
};

}  // namespace epifuse
