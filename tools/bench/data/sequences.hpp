// What attention's lengths and page table say.
#pragma once

#include "bench/data/inputs.hpp"

namespace epifuse::bench {

class SequenceView {
public:
    /// The lengths and the page table must be among the inputs, if the problem has them.
    SequenceView(const Problem& problem, const Inputs& inputs)
        : inputs_(inputs), scores_(problem.epilogue_dims()), cache_(problem.tensors.at(key::keys).dims) {}

    std::int64_t queries(std::int64_t sequence) const {
        return entry(key::query_lengths, sequence, scores_[2]);
    }
    std::int64_t keys(std::int64_t sequence) const { return entry(key::key_lengths, sequence, scores_[3]); }
    std::int64_t key_head(std::int64_t head) const { return head / (scores_[1] / cache_[1]); }

    /// Which row of keys and of values, counted over their first three axes, holds a sequence's key.
    std::int64_t row(std::int64_t sequence, std::int64_t key_head, std::int64_t key) const {
        const std::int64_t page_size = cache_[2];
        // Without a table, each sequence is one page.
        const std::int64_t page = entry(key::page_table, (sequence * scores_[3] + key) / page_size, sequence);
        return (page * cache_[1] + key_head) * page_size + key % page_size;
    }

private:
    std::int64_t entry(int tensor, std::int64_t index, std::int64_t otherwise) const {
        const auto found = inputs_.find(tensor);
        return found == inputs_.end() ? otherwise : static_cast<std::int64_t>(found->second[index]);
    }

    const Inputs& inputs_;
    Dims scores_;
    Dims cache_;
};

}  // namespace epifuse::bench
