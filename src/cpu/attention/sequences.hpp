// How long each sequence is, and where its keys lie.
#pragma once

#include "core/attention.hpp"
#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

/// Neighbouring keys of one page, or their values.
struct KeyRun {
    std::array<Dim, 2> outer;  ///< The page and the key head.
    Range rows;                ///< Within the page.
    Dim first_key;
};

/// Some keys of one sequence and key head.
struct KeyRange {
    Dim sequence;
    Dim key_head;
    Range keys;
};

class Sequences {
public:
    /// `problem` outlives this.
    Sequences(Executable& owner, const Attention& problem);

    /// Refuses lengths and pages that are out of range.
    void check(Buffers buffers) const;

    Dim queries(Buffers buffers, Dim sequence) const {
        return query_lengths_.at(buffers, {sequence}, problem_.most_queries());
    }
    Dim keys(Buffers buffers, Dim sequence) const {
        return key_lengths_.at(buffers, {sequence}, problem_.most_keys());
    }

    /// The longest that starts the range.
    KeyRun first_run(Buffers buffers, const KeyRange& range) const {
        const Dim size = problem_.page_size();
        const Dim row = range.keys.begin % size;
        return {{page_table_.at(buffers, {range.sequence, range.keys.begin / size}, range.sequence),
                 range.key_head},
                {row, std::min(row + range.keys.size(), size)},
                range.keys.begin};
    }

    template <class Visit>
    void for_each_run(Buffers buffers, KeyRange range, Visit visit) const {
        while (!range.keys.empty()) {
            const KeyRun run = first_run(buffers, range);
            visit(run);
            range.keys.begin += run.rows.size();
        }
    }

private:
    /// A tensor that the request may lack.
    class Integers {
    public:
        Integers(Executable& owner, int argument, const std::optional<Layout>& layout)
            : layout_(layout ? &*layout : nullptr), buffer_(layout ? owner.buffer_of(argument) : 0) {}

        Dim at(Buffers buffers, std::initializer_list<Dim> place, Dim otherwise) const {
            return layout_ ? reinterpret_cast<const std::int32_t*>(buffers[buffer_])[layout_->offset(place)]
                           : otherwise;
        }

    private:
        const Layout* layout_;
        int buffer_;
    };

    const Attention& problem_;
    Integers query_lengths_;
    Integers key_lengths_;
    Integers page_table_;
};

}  // namespace epifuse::cpu
