#include "bench/parse/scanner.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "bench/parse/text.hpp"

namespace epifuse::bench {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return c == '_' || std::isalpha(static_cast<unsigned char>(c)) != 0; }
bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

}  // namespace

Scanner::Scanner(std::string_view text) : text_(text) {
    const auto foreign = std::find_if_not(text.begin(), text.end(), is_ascii);
    if (foreign != text.end()) refuse(foreign - text.begin(), "this character is not ASCII");
    take_to(0);
}

std::string_view Scanner::take_to(std::size_t end) {
    const std::string_view taken = text_.substr(place_, end - place_);
    place_ = std::min(text_.find_first_not_of(' ', end), text_.size());
    return taken;
}

bool Scanner::take(std::string_view symbol) {
    if (!is_at(symbol)) return false;
    take_to(place_ + symbol.size());
    return true;
}

void Scanner::expect(std::string_view symbol) {
    if (!take(symbol)) refuse_for_lack_of(fmt::format("'{}'", symbol));
}

std::string Scanner::take_name() {
    std::size_t end = place_;
    while (end < text_.size() && (is_letter(text_[end]) || (end > place_ && is_digit(text_[end])))) ++end;
    return lower_case(take_to(end));
}

std::optional<float> Scanner::take_number() {
    const std::size_t start = place_;
    if (at_end() || !(is_digit(text_[start]) || text_[start] == '.')) return std::nullopt;
    // Letters are taken too, so that 2x is one bad number.
    const auto continues = [](char before, char c) {
        return is_digit(c) || is_letter(c) || c == '.' ||
               ((c == '+' || c == '-') && (before == 'e' || before == 'E'));
    };
    std::size_t end = start + 1;
    while (end < text_.size() && continues(text_[end - 1], text_[end])) ++end;
    return blaming(start, [&] { return parse_float(lower_case(take_to(end)), "the value"); });
}

std::string Scanner::take_until(std::string_view stops) {
    std::string taken(take_to(std::min(text_.find_first_of(stops, place_), text_.size())));
    std::erase(taken, ' ');
    return taken;
}

void Scanner::refuse(std::size_t place, std::string_view message) const {
    constexpr std::size_t context = 50;
    const std::size_t first = place - std::min(place, context);
    const std::string before = (first == 0 ? "" : "...") + std::string(text_.substr(first, place - first));
    throw UsageError(fmt::format("column {}: {}\n  {}{}{}\n  {:>{}}", place + 1, message, before,
                                 text_.substr(place, context), text_.size() > place + context ? "..." : "",
                                 '^', before.size() + 1));
}

void Scanner::refuse_for_lack_of(std::string_view expected) const {
    const bool may_be_cut = at_end() && text_.find(' ') == std::string_view::npos;
    refuse(place_, fmt::format("expected {}{}", expected,
                               may_be_cut ? "; a program with spaces needs quotes around it" : ""));
}

}  // namespace epifuse::bench
