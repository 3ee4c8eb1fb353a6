// The one description of attention: dst = softmax(scores(queries * keys transposed)) * values.
#pragma once

#include "core/epilogue.hpp"

namespace epifuse {

/// Of a query, a key or a value. A thread keeps several blocks of such rows in its cache.
inline constexpr Dim longest_attention_row = 4096;

struct Attention {
    /// The axes of queries, dst and the scores. Those of keys and values start with the page, if there are
    /// pages.
    static constexpr int batch_axis = 0;
    static constexpr int head_axis = 1;
    static constexpr int query_axis = 2;
    static constexpr int key_axis = 3;

    Layout queries;
    Layout keys;
    Layout values;
    Layout dst;
    std::optional<Layout> query_lengths{};
    std::optional<Layout> key_lengths{};
    std::optional<Layout> page_table{};
    /// From the product of a query and a key to an f32 score. Its dst is never stored.
    Epilogue scores{};
    fpmath_mode fpmath = fpmath_mode::strict;

    Dim batch() const { return queries.axes[batch_axis].size; }
    Dim heads() const { return queries.axes[head_axis].size; }
    Dim key_heads() const { return keys.axes[head_axis].size; }
    Dim heads_in_a_group() const { return heads() / key_heads(); }
    Dim most_queries() const { return queries.axes[query_axis].size; }
    /// Without a page table, each sequence has one page.
    Dim page_size() const { return keys.axes[2].size; }
    Dim most_keys() const { return page_size() * (page_table ? page_table->axes[1].size : 1); }
    Dim key_size() const { return keys.axes[3].size; }
    Dim value_size() const { return values.axes[3].size; }
};

}  // namespace epifuse
