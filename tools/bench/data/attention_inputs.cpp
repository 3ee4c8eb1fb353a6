#include "bench/data/attention_inputs.hpp"

#include <numeric>

#include "bench/data/sequences.hpp"
#include "bench/problem/attention.hpp"

namespace epifuse::bench {
namespace {

using std::int64_t;

/// Larger sums would leave one key with all the weight, and far smaller ones would give each the same.
constexpr double score_magnitude = 4;

Values lengths(const Problem& problem, int tensor, std::uint64_t seed) {
    const auto most =
        static_cast<double>(tensor == key::key_lengths ? problem.sequences.most_keys : problem.dst().dims[2]);
    const Dims& given = problem.sequences.lengths.at(tensor);
    Values values(problem.dst().dims[0]);
    for (std::size_t sequence = 0; sequence < values.size(); ++sequence) {
        values[sequence] =
            std::min(most, given.empty() ? uniform(hash(seed, sequence), 1, most)
                                         : static_cast<double>(given[sequence % given.size()]));
    }
    return values;
}

Values page_table(const Problem& problem, const SequenceView& sequences, std::uint64_t seed) {
    const Dims& cache = problem.tensors.at(key::keys).dims;
    Values table(cache[0]);
    std::iota(table.begin(), table.end(), 0.0);
    for (std::size_t last = table.size() - 1; last > 0; --last)
        std::swap(table[last], table[hash(seed, last) % (last + 1)]);

    const TypeInfo& limits = info(DataType::s32);
    const std::array<double, 4> no_pages = {-1, static_cast<double>(cache[0]), limits.highest, limits.lowest};
    const Dims& dims = problem.tensors.at(key::page_table).dims;
    table.resize(element_count(dims));
    for (int64_t entry = 0; entry < std::ssize(table); ++entry) {
        if (entry % dims[1] * cache[2] >= sequences.keys(entry / dims[1]))
            table[entry] = no_pages.at(hash(~seed, entry) % no_pages.size());
    }
    return table;
}

/// Keys or values. `element(head, key, column)` gives each that counts, with the key heads of all sequences
/// numbered through.
template <class Element>
Values cache_of(const Problem& problem, const SequenceView& sequences, int tensor, Element element) {
    const Dims& dims = problem.tensors.at(tensor).dims;
    Values values(element_count(dims), NAN);
    for (int64_t head = 0; head < problem.dst().dims[0] * dims[1]; ++head) {
        const int64_t sequence = head / dims[1];
        for (int64_t key = 0, count = sequences.keys(sequence); key < count; ++key) {
            const int64_t start = sequences.row(sequence, head % dims[1], key) * dims[3];
            for (int64_t column = 0; column < dims[3]; ++column)
                values[start + column] = element(head, key, column);
        }
    }
    return values;
}

void spoil_unused_queries(Values& queries, const Dims& dims, const SequenceView& sequences) {
    for (int64_t row = 0; row < dims[0] * dims[1] * dims[2]; ++row) {
        if (row % dims[2] >= sequences.queries(row / dims[2] / dims[1]))
            std::fill_n(queries.begin() + row * dims[3], dims[3], NAN);
    }
}

}  // namespace

Inputs make_attention_inputs(const Problem& problem, const FillOptions& options) {
    const Problem scores = scores_of(problem);
    FillOptions for_scores = options;
    for_scores.magnitude = score_magnitude;
    Inputs inputs = make_inputs(scores, for_scores);
    const Values transposed_keys = std::move(inputs.extract(key::weights).mapped());

    const SequenceView sequences(problem, inputs);
    for (const int tensor : {key::query_lengths, key::key_lengths}) {
        if (problem.has(tensor)) inputs[tensor] = lengths(problem, tensor, hash(options.seed, tensor));
    }
    if (problem.has(key::page_table))
        inputs.emplace(key::page_table, page_table(problem, sequences, hash(options.seed, key::page_table)));
    spoil_unused_queries(inputs.at(key::queries), problem.src().dims, sequences);

    const int64_t key_size = scores.weights().dims[2];
    const int64_t keys = scores.weights().dims[3];
    inputs[key::keys] =
        cache_of(problem, sequences, key::keys, [&](int64_t head, int64_t key, int64_t column) {
            return transposed_keys[(head * key_size + column) * keys + key];
        });

    // The second product rounds whatever its inputs are, so the values use all the bits of their type.
    const auto round = info(problem.tensors.at(key::values).type).round;
    const std::uint64_t seed = hash(options.seed, key::values);
    const int64_t value_size = problem.dst().dims[3];
    inputs[key::values] =
        cache_of(problem, sequences, key::values, [&](int64_t head, int64_t key, int64_t column) {
            return round(0x1p-20 *
                         uniform(hash(seed, (head * keys + key) * value_size + column), -0x1p24, 0x1p24));
        });
    return inputs;
}

}  // namespace epifuse::bench
