/// @file
/// Batched matrix multiplication.
#pragma once

#include <epifuse/attributes.hpp>
#include <epifuse/primitive.hpp>

namespace epifuse {

/// dst[..., m, n] = epilogue(sum over k of src[..., m, k] * weights[..., k, n]).
/// Batch axes of size 1 in src or weights broadcast, and so does every axis of the bias.
struct EPIFUSE_API matmul : primitive {
    /// A matmul request. With `allow_empty`, a refusal gives an empty descriptor in place of an error.
    struct EPIFUSE_API primitive_desc : epifuse::primitive_desc {
        primitive_desc() = default;  ///< An empty descriptor.
        /// Without a bias.
        primitive_desc(const engine& aengine, const memory::desc& src_desc, const memory::desc& weights_desc,
                       const memory::desc& dst_desc, const primitive_attr& attr = {},
                       bool allow_empty = false)
            : primitive_desc(aengine, src_desc, weights_desc, memory::desc(), dst_desc, attr, allow_empty) {}
        /// With a bias, unless its descriptor is empty.
        primitive_desc(const engine& aengine, const memory::desc& src_desc, const memory::desc& weights_desc,
                       const memory::desc& bias_desc, const memory::desc& dst_desc,
                       const primitive_attr& attr = {}, bool allow_empty = false);
    };

    matmul() = default;  ///< An empty primitive.
    /// Generates the code for `pd`.
    matmul(const primitive_desc& pd) : primitive(pd) {}  // NOLINT(*-explicit-*)
};

/// Two matmuls of one src in one kernel, such as a SwiGLU layer's. Their sums are accumulators 0 and 1 of the
/// attributes' program. Both have the same descriptors, and the same kind of scales and zero points: those
/// set for `EPIFUSE_ARG_WEIGHTS`. The second's tensors arrive under `EPIFUSE_ARG_WEIGHTS_1` and
/// `EPIFUSE_ARG_BIAS_1`.
struct EPIFUSE_API gated_matmul : primitive {
    /// A request. With `allow_empty`, a refusal gives an empty descriptor in place of an error.
    struct EPIFUSE_API primitive_desc : epifuse::primitive_desc {
        primitive_desc() = default;  ///< An empty descriptor.
        /// Without biases.
        primitive_desc(const engine& aengine, const memory::desc& src_desc, const memory::desc& weights_desc,
                       const memory::desc& dst_desc, const primitive_attr& attr, bool allow_empty = false)
            : primitive_desc(aengine, src_desc, weights_desc, memory::desc(), dst_desc, attr, allow_empty) {}
        /// With two biases, unless their descriptor is empty.
        primitive_desc(const engine& aengine, const memory::desc& src_desc, const memory::desc& weights_desc,
                       const memory::desc& bias_desc, const memory::desc& dst_desc,
                       const primitive_attr& attr, bool allow_empty = false);
    };

    gated_matmul() = default;  ///< An empty primitive.
    /// Generates the code for `pd`.
    gated_matmul(const primitive_desc& pd) : primitive(pd) {}  // NOLINT(*-explicit-*)
};

}  // namespace epifuse
