/// @file
/// Copying between layouts and types.
#pragma once

#include <epifuse/attributes.hpp>
#include <epifuse/primitive.hpp>

namespace epifuse {

/// dst = epilogue(src - src zero point), between any two layouts and types of the same sizes.
/// It is also how weights get into the packed layout that a primitive chose for `format_tag::any`, and from
/// one engine to another. The host does that, after the stream's earlier work and before `execute` returns.
struct EPIFUSE_API reorder : primitive {
    /// A reorder request. With `allow_empty`, a refusal gives an empty descriptor in place of an error.
    struct EPIFUSE_API primitive_desc : epifuse::primitive_desc {
        primitive_desc() = default;  ///< An empty descriptor.
        /// Between two descriptors.
        primitive_desc(const engine& src_engine, const memory::desc& src_md, const engine& dst_engine,
                       const memory::desc& dst_md, const primitive_attr& attr = {}, bool allow_empty = false);
        /// Between the descriptors of two memories.
        primitive_desc(const memory& src, const memory& dst, const primitive_attr& attr = {},
                       bool allow_empty = false)
            : primitive_desc(src.get_engine(), src.get_desc(), dst.get_engine(), dst.get_desc(), attr,
                             allow_empty) {}
    };

    reorder() = default;  ///< An empty primitive.
    /// Generates the code for `pd`.
    reorder(const primitive_desc& pd) : primitive(pd) {}  // NOLINT(*-explicit-*)
    /// Generates the code for the descriptors of two memories.
    reorder(const memory& src, const memory& dst, const primitive_attr& attr = {})
        : primitive(primitive_desc(src, dst, attr)) {}

    using primitive::execute;
    /// Runs a reorder that has no other arguments.
    void execute(const stream& astream, const memory& src, const memory& dst) const;
};

}  // namespace epifuse
