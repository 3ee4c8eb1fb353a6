// The names, numbers and symbols of a program, and messages that point into its text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "bench/problem/errors.hpp"

namespace epifuse::bench {

/// A place is an offset in the text. What takes something also takes the spaces after it.
class Scanner {
public:
    explicit Scanner(std::string_view text);

    std::size_t place() const { return place_; }
    bool at_end() const { return place_ == text_.size(); }
    bool is_at(std::string_view symbol) const { return text_.substr(place_).starts_with(symbol); }

    bool take(std::string_view symbol);
    void expect(std::string_view symbol);
    /// In lower case, or empty if no name comes next.
    std::string take_name();
    std::optional<float> take_number();
    /// All before the next of `stops`, without spaces.
    std::string take_until(std::string_view stops);

    [[noreturn]] void refuse(std::size_t place, std::string_view message) const;
    [[noreturn]] void refuse_for_lack_of(std::string_view expected) const;

    /// Runs `action`, and points its `UsageError` at `place`.
    template <class Action>
    auto blaming(std::size_t place, Action action) const {
        try {
            return action();
        } catch (const UsageError& mistake) {
            refuse(place, mistake.what());
        }
    }

private:
    std::string_view take_to(std::size_t end);

    std::string_view text_;
    std::size_t place_ = 0;
};

}  // namespace epifuse::bench
