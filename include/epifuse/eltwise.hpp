/// @file
/// An activation by itself.
#pragma once

#include <epifuse/attributes.hpp>
#include <epifuse/primitive.hpp>

namespace epifuse {

/// dst = post-ops(function(src)). dst may be src itself.
struct EPIFUSE_API eltwise_forward : primitive {
    /// A request. With `allow_empty`, a refusal gives an empty descriptor in place of an error.
    struct EPIFUSE_API primitive_desc : epifuse::primitive_desc {
        primitive_desc() = default;  ///< An empty descriptor.
        /// With an alpha and a beta of 0.
        primitive_desc(const engine& aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc& src_desc, const memory::desc& dst_desc,
                       const primitive_attr& attr = {}, bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, aalgorithm, src_desc, dst_desc, 0.f, 0.f, attr,
                             allow_empty) {}
        /// With a beta of 0.
        primitive_desc(const engine& aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc& src_desc, const memory::desc& dst_desc, float alpha,
                       const primitive_attr& attr = {}, bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, aalgorithm, src_desc, dst_desc, alpha, 0.f, attr,
                             allow_empty) {}
        /// With any `eltwise_` algorithm. A dst of `any` gets src's layout.
        primitive_desc(const engine& aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc& src_desc, const memory::desc& dst_desc, float alpha, float beta,
                       const primitive_attr& attr = {}, bool allow_empty = false);

        /// @name What the request was made with.
        /// @{
        prop_kind get_prop_kind() const { return direction_; }
        algorithm get_algorithm() const { return function_; }
        float get_alpha() const { return alpha_; }
        float get_beta() const { return beta_; }
        /// @}

    private:
        prop_kind direction_{};
        algorithm function_{};
        float alpha_ = 0;
        float beta_ = 0;
    };

    eltwise_forward() = default;  ///< An empty primitive.
    /// Generates the code for `pd`.
    eltwise_forward(const primitive_desc& pd) : primitive(pd) {}  // NOLINT(*-explicit-*)
};

}  // namespace epifuse
