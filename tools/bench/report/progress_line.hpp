#pragma once

#include <ostream>
#include <string_view>

namespace epifuse::bench {

/// A line on a terminal, if there is one, for as long as this lives.
class ProgressLine {
public:
    ProgressLine(std::ostream* terminal, std::string_view text) : terminal_(terminal) {
        // A line that wraps could not be erased.
        constexpr std::size_t columns = 79;
        if (terminal_ != nullptr) *terminal_ << text.substr(0, columns) << '\r' << std::flush;
    }
    ~ProgressLine() {
        if (terminal_ != nullptr) *terminal_ << "\x1b[K" << std::flush;
    }
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;

private:
    std::ostream* terminal_;
};

}  // namespace epifuse::bench
