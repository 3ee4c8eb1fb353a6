// Words and numbers. Whatever cannot be read throws a `UsageError` that says what was expected.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bench/problem/dims.hpp"

namespace epifuse::bench {

using Words = std::vector<std::string_view>;

/// Keeps empty parts, so there is always at least one.
Words split(std::string_view text, char separator);
/// As `split`, refusing more than `most` parts. `syntax` shows the right form.
Words split_fields(std::string_view text, char separator, std::size_t most, std::string_view syntax);
/// As `split` at commas, but not at those between parentheses.
Words split_list(std::string_view text);
std::string lower_case(std::string_view text);
std::string without_quotes(std::string_view text);
/// `text` as one word for a shell or a batch file. It must hold no quotes.
std::string shell_word(std::string_view text);
bool contains(const Words& words, std::string_view word);

/// `what` names the value in a message.
std::int64_t parse_integer(std::string_view text, std::string_view what, std::int64_t lowest,
                           std::int64_t highest);
std::int32_t parse_int32(std::string_view text, std::string_view what);
float parse_float(std::string_view text, std::string_view what);
bool parse_bool(std::string_view text);
/// Sizes or strides joined by x, such as 2x3x4.
Dims parse_dims(std::string_view text);

/// The one of `valid` that is spelled most like `word`.
std::string_view nearest_word(std::string_view word, const Words& valid);
/// Refuses `word`, and suggests the nearest of `valid`.
[[noreturn]] void refuse_word(std::string_view what, std::string_view word, const Words& valid);

/// The word of `valid` that `text` spells, in either case.
std::string_view parse_word(std::string_view text, std::string_view what, const Words& valid);

/// The value whose name `text` spells, in either case.
template <class T>
T parse_choice(std::string_view text, std::string_view what,
               const std::vector<std::pair<std::string_view, T>>& choices) {
    const std::string lowered = lower_case(text);
    Words names;
    for (const auto& [name, value] : choices) {
        if (name == lowered) return value;
        names.push_back(name);
    }
    refuse_word(what, text, names);
}

}  // namespace epifuse::bench
