#include "bench/parse/attention.hpp"

#include <fmt/core.h>

#include "bench/parse/fields.hpp"
#include "bench/parse/named_sizes.hpp"

namespace epifuse::bench {
namespace {

/// Lengths and page numbers are s32.
constexpr std::int64_t largest_s32 = std::numeric_limits<std::int32_t>::max();
constexpr std::array<int, 4> listed_tensors = {key::queries, key::keys, key::values, key::dst};

void add_lengths(Problem& problem, int tensor, Dims lengths) {
    problem.tensors[tensor] = {{problem.dst().dims[0]}, DataType::s32, "a"};
    problem.sequences.lengths[tensor] = std::move(lengths);
}

void set_lengths(Problem& problem, int tensor, std::string_view text) {
    if (text.empty()) return;
    const bool is_list = text.find_first_of("-0123456789") == 0;
    if (!is_list) parse_word(text, "lengths", {"random"});
    add_lengths(problem, tensor, is_list ? parse_dims(text) : Dims());
}

}  // namespace

Problem parse_attention(std::string_view sizes) {
    const NamedSizes entries(sizes, {"mb", "h", "kh", "q", "k", "d", "e"}, largest_s32);
    const std::int64_t batch = entries.get("mb", 1);
    const std::int64_t heads = entries.positive("h", 1);
    const std::int64_t key_heads = entries.positive("kh", heads);
    const std::int64_t queries = entries.required("q");
    const std::int64_t keys = entries.required("k");
    const std::int64_t key_size = entries.positive("d");
    const std::int64_t value_size = entries.positive("e", key_size);
    if (heads % key_heads != 0) throw UsageError(fmt::format("kh{} must divide h{}", key_heads, heads));

    Problem problem;
    problem.tensors = {{key::queries, {{batch, heads, queries, key_size}}},
                       {key::keys, {{batch, key_heads, keys, key_size}}},
                       {key::values, {{batch, key_heads, keys, value_size}}},
                       {key::dst, {{batch, heads, queries, value_size}}}};
    problem.sequences.most_keys = keys;
    return problem;
}

void set_attention_types(Problem& problem, std::string_view text) {
    const Words names = split(text, ':');
    if (names.size() != 1 && names.size() != listed_tensors.size())
        throw UsageError(fmt::format("'{}' has {} types; expected one, or Q:K:V:DST", text, names.size()));
    for (std::size_t i = 0; i < listed_tensors.size(); ++i)
        problem.tensors.at(listed_tensors[i]).type = parse_data_type(names[i % names.size()]);
}

void set_attention_strides(Problem& problem, std::string_view text) {
    if (text.empty()) return;
    const Words lists = split(text, ':');
    if (lists.size() != listed_tensors.size())
        throw UsageError("expected Q:K:V:DST, of which any may be empty");
    for (std::size_t i = 0; i < lists.size(); ++i) {
        if (!lists[i].empty()) problem.tensors.at(listed_tensors[i]).strides = parse_dims(lists[i]);
    }
}

void set_query_lengths(Problem& problem, std::string_view text) {
    set_lengths(problem, key::query_lengths, text);
}

void set_key_lengths(Problem& problem, std::string_view text) {
    set_lengths(problem, key::key_lengths, text);
}

void set_page_size(Problem& problem, std::string_view text) {
    const std::int64_t size = parse_integer(text, "page size", 0, largest_s32);
    if (size == 0) return;
    const std::int64_t batch = problem.dst().dims[0];
    const std::int64_t keys = problem.sequences.most_keys;
    const std::int64_t pages = (keys + size - 1) / size;
    problem.tensors[key::page_table] = {{batch, pages}, DataType::s32, "ab"};
    for (const int tensor : {key::keys, key::values}) {
        Dims& dims = problem.tensors.at(tensor).dims;
        dims[0] = batch * pages + 1;  // One belongs to no sequence.
        dims[2] = size;
    }
    if (keys % size != 0 && !problem.has(key::key_lengths)) add_lengths(problem, key::key_lengths, {keys});
}

}  // namespace epifuse::bench
