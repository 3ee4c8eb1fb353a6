/// @file
/// Attention as one primitive, which never stores its scores.
#pragma once

#include <epifuse/attributes.hpp>
#include <epifuse/primitive.hpp>

namespace epifuse {

/// dst = softmax(program(queries * keys transposed)) * values, for each sequence and head.
///
/// queries are [batch, heads, M, D], keys [batch, key heads, N, D], values [batch, key heads, N, E], and dst
/// [batch, heads, M, E]. Each is f32, bf16, f16 or fp8, with any strides. The key heads divide the heads, and
/// neighbouring heads share one.
///
/// The attributes' program or post-ops give the scale, the bias and the mask. Their accumulator is the
/// product of a query and a key, and their "dst" is the score: [batch, heads, M, N]. A score of -infinity
/// leaves its key out. A query that has no key left gives zeros.
struct EPIFUSE_API attention : primitive {
    /// What arrives at execution beside the tensors. Each is s32, or empty if it is not used.
    struct sequences {
        /// [batch], under `EPIFUSE_ARG_QUERY_LENGTHS`. The later rows of dst get zeros.
        memory::desc query_lengths;
        /// [batch], under `EPIFUSE_ARG_KEY_LENGTHS`. Later keys and values are never read.
        memory::desc key_lengths;
        /// [batch, P], under `EPIFUSE_ARG_PAGE_TABLE`: each sequence's pages, in order. keys and values are
        /// then [pages, key heads, page size, D or E], and N is P times the page size. Entries past a
        /// sequence's keys are never read.
        memory::desc page_table;
    };

    /// A request. With `allow_empty`, a refusal gives an empty descriptor in place of an error.
    struct EPIFUSE_API primitive_desc : epifuse::primitive_desc {
        primitive_desc() = default;  ///< An empty descriptor.
        /// Every sequence has M queries and N keys.
        primitive_desc(const engine& aengine, const memory::desc& queries_desc, const memory::desc& keys_desc,
                       const memory::desc& values_desc, const memory::desc& dst_desc,
                       const primitive_attr& attr = {}, bool allow_empty = false)
            : primitive_desc(aengine, queries_desc, keys_desc, values_desc, dst_desc, sequences(), attr,
                             allow_empty) {}
        /// M and N are only the most that a sequence may have.
        primitive_desc(const engine& aengine, const memory::desc& queries_desc, const memory::desc& keys_desc,
                       const memory::desc& values_desc, const memory::desc& dst_desc,
                       const sequences& asequences, const primitive_attr& attr, bool allow_empty = false);
    };

    attention() = default;  ///< An empty primitive.
    /// Generates the code for `pd`.
    attention(const primitive_desc& pd) : primitive(pd) {}  // NOLINT(*-explicit-*)
};

}  // namespace epifuse
