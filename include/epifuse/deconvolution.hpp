/// @file
/// Deconvolution, also called transposed convolution, in one, two or three dimensions.
#pragma once

#include <epifuse/attributes.hpp>
#include <epifuse/primitive.hpp>

namespace epifuse {

/// src and dst have the axes (batch, channels, spatial...). Weights have (output channels, input channels,
/// spatial...), after a leading axis of groups if there are any. Along each spatial axis, input `i` adds
/// through tap `k` to output `i * stride + k * (dilate + 1) - padding_l`.
struct EPIFUSE_API deconvolution_forward : primitive {
    /// A deconvolution request. `strides`, `dilates` and the paddings have one entry for each spatial axis;
    /// a dilation of 0 is a dense kernel. The bias has one value for each output channel, or is empty.
    /// With `allow_empty`, a refusal gives an empty descriptor in place of an error.
    struct EPIFUSE_API primitive_desc : epifuse::primitive_desc {
        primitive_desc() = default;  ///< An empty descriptor.
        /// With bias and dilation.
        primitive_desc(const engine& aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc& src_desc, const memory::desc& weights_desc,
                       const memory::desc& bias_desc, const memory::desc& dst_desc,
                       const memory::dims& strides, const memory::dims& dilates,
                       const memory::dims& padding_l, const memory::dims& padding_r,
                       const primitive_attr& attr = {}, bool allow_empty = false);
        /// With dilation.
        primitive_desc(const engine& aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc& src_desc, const memory::desc& weights_desc,
                       const memory::desc& dst_desc, const memory::dims& strides, const memory::dims& dilates,
                       const memory::dims& padding_l, const memory::dims& padding_r,
                       const primitive_attr& attr = {}, bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, aalgorithm, src_desc, weights_desc, memory::desc(),
                             dst_desc, strides, dilates, padding_l, padding_r, attr, allow_empty) {}
        /// With bias.
        primitive_desc(const engine& aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc& src_desc, const memory::desc& weights_desc,
                       const memory::desc& bias_desc, const memory::desc& dst_desc,
                       const memory::dims& strides, const memory::dims& padding_l,
                       const memory::dims& padding_r, const primitive_attr& attr = {},
                       bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, aalgorithm, src_desc, weights_desc, bias_desc, dst_desc,
                             strides, memory::dims(strides.size()), padding_l, padding_r, attr, allow_empty) {
        }
        /// With neither.
        primitive_desc(const engine& aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc& src_desc, const memory::desc& weights_desc,
                       const memory::desc& dst_desc, const memory::dims& strides,
                       const memory::dims& padding_l, const memory::dims& padding_r,
                       const primitive_attr& attr = {}, bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, aalgorithm, src_desc, weights_desc, memory::desc(),
                             dst_desc, strides, memory::dims(strides.size()), padding_l, padding_r, attr,
                             allow_empty) {}
    };

    deconvolution_forward() = default;  ///< An empty primitive.
    /// Generates the code for `pd`.
    deconvolution_forward(const primitive_desc& pd) : primitive(pd) {}  // NOLINT(*-explicit-*)
};

}  // namespace epifuse
