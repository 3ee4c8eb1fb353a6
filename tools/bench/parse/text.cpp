#include "bench/parse/text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>
#include <numeric>

#include <fmt/core.h>

#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

/// Counts a swap of two neighbours as one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    std::vector<std::size_t> above;
    for (std::size_t i = 0; i < a.size(); ++i) {
        const std::vector<std::size_t> two_above = std::exchange(above, row);
        row[0] = i + 1;
        for (std::size_t j = 0; j < b.size(); ++j) {
            row[j + 1] = std::min({above[j] + (a[i] == b[j] ? 0 : 1), above[j + 1] + 1, row[j] + 1});
            if (i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j]) {
                row[j + 1] = std::min(row[j + 1], two_above[j - 1] + 1);
            }
        }
    }
    return row.back();
}

template <class T>
bool read_number(std::string_view text, T& value) {
    const char* end = text.data() + text.size();
    const std::from_chars_result result = std::from_chars(text.data(), end, value);
    return result.ec == std::errc() && result.ptr == end;
}

}  // namespace

Words split(std::string_view text, char separator) {
    Words parts;
    for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

Words split_fields(std::string_view text, char separator, std::size_t most, std::string_view syntax) {
    Words fields = split(text, separator);
    if (fields.size() > most) {
        throw UsageError(fmt::format("'{}' has too many fields; expected {}", text, syntax));
    }
    return fields;
}

Words split_list(std::string_view text) {
    Words parts;
    std::size_t start = 0;
    std::int64_t depth = 0;
    for (std::size_t place = 0; place < text.size(); ++place) {
        depth += text[place] == '(' ? 1 : text[place] == ')' ? -1 : 0;
        if (text[place] != ',' || depth != 0) continue;
        parts.push_back(text.substr(start, place - start));
        start = place + 1;
    }
    parts.push_back(text.substr(start));
    return parts;
}

std::string lower_case(std::string_view text) {
    std::string lowered(text);
    for (char& c : lowered) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return lowered;
}

std::string without_quotes(std::string_view text) {
    std::string bare(text);
    std::erase_if(bare, [](char c) { return c == '"' || c == '\''; });
    return bare;
}

std::string shell_word(std::string_view text) {
    return text.find_first_of(" ;()<>&|!*") == std::string_view::npos ? std::string(text)
                                                                      : fmt::format("'{}'", text);
}

bool contains(const Words& words, std::string_view word) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

std::int64_t parse_integer(std::string_view text, std::string_view what, std::int64_t lowest,
                           std::int64_t highest) {
    std::int64_t value = 0;
    if (!read_number(text, value) || value < lowest || value > highest) {
        throw UsageError(fmt::format("{} '{}' is not an integer from {} to {}", what, text, lowest, highest));
    }
    return value;
}

std::int32_t parse_int32(std::string_view text, std::string_view what) {
    using Limits = std::numeric_limits<std::int32_t>;
    return static_cast<std::int32_t>(parse_integer(text, what, Limits::lowest(), Limits::max()));
}

float parse_float(std::string_view text, std::string_view what) {
    // benchdnn reads C's "0.5f" too.
    const std::string lowered = lower_case(text);
    const bool has_suffix = lowered.ends_with('f') && !lowered.ends_with("inf");
    float value = 0;
    if (!read_number(text.substr(0, text.size() - (has_suffix ? 1 : 0)), value)) {
        throw UsageError(fmt::format("{} '{}' is not a number in the range of f32", what, text));
    }
    return value;
}

bool parse_bool(std::string_view text) {
    return parse_choice<bool>(text, "value", {{"true", true}, {"false", false}, {"1", true}, {"0", false}});
}

Dims parse_dims(std::string_view text) {
    const std::string lowered = lower_case(text);
    Dims dims;
    for (const std::string_view size : split(lowered, 'x')) {
        dims.push_back(parse_integer(size, "size", 0, std::numeric_limits<std::int64_t>::max()));
    }
    return dims;
}

std::string_view nearest_word(std::string_view word, const Words& valid) {
    // The distance takes quadratic time, and a file that is no batch file may be one long word.
    constexpr std::size_t longest = 256;
    const auto folded = [](std::string_view text) { return lower_case(text.substr(0, longest)); };
    const std::string lowered = folded(word);
    return *std::min_element(valid.begin(), valid.end(), [&](auto a, auto b) {
        return edit_distance(lowered, folded(a)) < edit_distance(lowered, folded(b));
    });
}

void refuse_word(std::string_view what, std::string_view word, const Words& valid) {
    // Typographic dashes and quotes look like the right ones.
    const bool is_ascii = std::all_of(word.begin(), word.end(), [](char c) { return (c & 0x80) == 0; });
    throw UsageError(fmt::format("unknown {} '{}'{}; did you mean '{}'?", what, word,
                                 is_ascii ? "" : ", which is not all ASCII", nearest_word(word, valid)));
}

std::string_view parse_word(std::string_view text, std::string_view what, const Words& valid) {
    for (const std::string_view word : valid) {
        if (lower_case(word) == lower_case(text)) return word;
    }
    refuse_word(what, text, valid);
}

}  // namespace epifuse::bench
