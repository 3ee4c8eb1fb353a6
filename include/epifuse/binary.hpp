/// @file
/// An operation on two tensors.
#pragma once

#include <epifuse/attributes.hpp>
#include <epifuse/primitive.hpp>

namespace epifuse {

/// dst = post-ops(function(src 0 times its scales, src 1 times its scales)). Each source broadcasts to dst,
/// and dst may be one of them.
///
/// The name is also that of a function of expressions. So this class can be made as that is called, and is
/// then the expression.
struct EPIFUSE_API binary : primitive, expression {
    /// A request. With `allow_empty`, a refusal gives an empty descriptor in place of an error.
    struct EPIFUSE_API primitive_desc : epifuse::primitive_desc {
        primitive_desc() = default;  ///< An empty descriptor.
        /// With any `binary_` algorithm but select. A dst of `any` gets the layout of `src0`.
        primitive_desc(const engine& aengine, algorithm aalgorithm, const memory::desc& src0,
                       const memory::desc& src1, const memory::desc& dst, const primitive_attr& attr = {},
                       bool allow_empty = false)
            : primitive_desc(aengine, aalgorithm, src0, src1, memory::desc(), dst, attr, allow_empty) {}
        /// With the condition that `binary_select` needs. Other algorithms ignore it.
        primitive_desc(const engine& aengine, algorithm aalgorithm, const memory::desc& src0,
                       const memory::desc& src1, const memory::desc& src2, const memory::desc& dst,
                       const primitive_attr& attr = {}, bool allow_empty = false);

        memory::desc src0_desc() const { return src_desc(0); }  ///< The first source.
        memory::desc src1_desc() const { return src_desc(1); }  ///< The second.
        memory::desc src2_desc() const { return src_desc(2); }  ///< The condition.
        algorithm get_algorithm() const { return function_; }   ///< The operation.

    private:
        algorithm function_{};
    };

    binary() = default;  ///< An empty primitive.
    /// Generates the code for `pd`.
    binary(const primitive_desc& pd) : primitive(pd) {}  // NOLINT(*-explicit-*)

    /// Within a program: any `binary_` algorithm but select.
    binary(algorithm function, const expression& x, const expression& y)
        : expression(detail::expression_functions::binary(function, x, y)) {}
    using expression::operator=;
};

}  // namespace epifuse
