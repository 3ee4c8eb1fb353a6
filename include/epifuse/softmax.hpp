/// @file
/// Softmax by itself.
#pragma once

#include <epifuse/attributes.hpp>
#include <epifuse/primitive.hpp>

namespace epifuse {

/// dst = post-ops(softmax(src) times src's scales). dst may be src itself.
struct EPIFUSE_API softmax_forward : primitive {
    /// A request. With `allow_empty`, a refusal gives an empty descriptor in place of an error.
    struct EPIFUSE_API primitive_desc : epifuse::primitive_desc {
        primitive_desc() = default;  ///< An empty descriptor.
        /// `softmax_accurate` or `softmax_log`, along `axis`. A dst of `any` gets src's layout.
        primitive_desc(const engine& aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc& src_desc, const memory::desc& dst_desc, int axis,
                       const primitive_attr& attr = {}, bool allow_empty = false);

        /// @name What the request was made with.
        /// @{
        prop_kind get_prop_kind() const { return direction_; }
        algorithm get_algorithm() const { return function_; }
        int get_axis() const { return axis_; }
        /// @}

    private:
        prop_kind direction_{};
        algorithm function_{};
        int axis_ = 0;
    };

    softmax_forward() = default;  ///< An empty primitive.
    /// Generates the code for `pd`.
    softmax_forward(const primitive_desc& pd) : primitive(pd) {}  // NOLINT(*-explicit-*)
};

}  // namespace epifuse
