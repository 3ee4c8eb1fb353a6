/// @file
/// The fully connected layer.
#pragma once

#include <epifuse/attributes.hpp>
#include <epifuse/primitive.hpp>

namespace epifuse {

/// dst[n, o] = epilogue(sum over i and any spatial axes of src[n, i, ...] * weights[o, i, ...]).
struct EPIFUSE_API inner_product_forward : primitive {
    /// An inner product request. With `allow_empty`, a refusal gives an empty descriptor in place of an
    /// error.
    struct EPIFUSE_API primitive_desc : epifuse::primitive_desc {
        primitive_desc() = default;  ///< An empty descriptor.
        /// Without a bias.
        primitive_desc(const engine& aengine, prop_kind aprop_kind, const memory::desc& src_desc,
                       const memory::desc& weights_desc, const memory::desc& dst_desc,
                       const primitive_attr& attr = {}, bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, src_desc, weights_desc, memory::desc(), dst_desc, attr,
                             allow_empty) {}
        /// With a bias of one value for each output channel, unless its descriptor is empty.
        primitive_desc(const engine& aengine, prop_kind aprop_kind, const memory::desc& src_desc,
                       const memory::desc& weights_desc, const memory::desc& bias_desc,
                       const memory::desc& dst_desc, const primitive_attr& attr = {},
                       bool allow_empty = false);
    };

    inner_product_forward() = default;  ///< An empty primitive.
    /// Generates the code for `pd`.
    inner_product_forward(const primitive_desc& pd) : primitive(pd) {}  // NOLINT(*-explicit-*)
};

}  // namespace epifuse
