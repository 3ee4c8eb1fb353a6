// How attention is cut up, and what multiplies.
//
// Scores lie transposed: a row for each key, and a lane for each query. So a softmax never combines lanes. A
// *panel* is the queries that are multiplied together: neighbours in one head, or one query's neighbouring
// heads.
#pragma once

#include "core/attention.hpp"
#include "cpu/tiles/blocking.hpp"
#include "jit/x64/target.hpp"

namespace epifuse::cpu {

inline constexpr Dim widest_query_panel = 32;

struct QueryPanel {
    std::array<Dim, 2>
        outer;  ///< The sequence, and then the head or the query, whichever the lanes do not walk.
    Range lanes;
    Dim live;  ///< The first lanes, which are within the sequence's length.
};

struct AttentionForm {
    enum class Kind {
        dots,  ///< For a few queries. Vectors run along a key or a value, which is read in place.
        f32_vectors,
        bf16_vectors,
        tiles,
    };

    AttentionForm(const x64::Target& target, const Attention& problem);

    bool is_in_pairs() const { return kind == Kind::bf16_vectors || kind == Kind::tiles; }
    PanelWidths widths() const { return {lane_count, panel}; }
    Dim score_row_bytes() const { return panel * 4; }
    /// The axes of queries or dst: the two of `QueryPanel::outer`, that of the lanes, and the last.
    std::vector<int> order_of_rows() const { return {0, 3 - lane_axis, lane_axis, 3}; }
    /// Of the panels that share a key head. Those with the same queries are neighbours, as their masks are
    /// alike.
    QueryPanel panel_at(Dim sequence, Dim key_head, Dim number, Dim query_length) const;
    std::string explain() const;

    Kind kind;
    int lane_axis;
    Dim lane_count;  ///< Along that axis, for one key head.
    Dim other_count;
    Dim panel;
    Dim panels;   ///< For one key head.
    Dim block;    ///< The keys whose scores exist at once.
    Dim granule;  ///< Masked keys are skipped in these.
    Dim depth;    ///< The elements of a sum that one instruction takes. Zeros fill up the last.
    std::string reason_for_vectors;
};

}  // namespace epifuse::cpu
