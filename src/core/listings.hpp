// An explanation is one text, in which each part of a plan speaks in turn. Its *listings* of IR and of source
// code are marked, so that they can be left out or put last.
#pragma once

#include <string>

namespace epifuse {

/// ASCII's shift-out, which no listing and no message has.
inline constexpr char listing_mark = '\x0e';

inline std::string as_listing(const std::string& text) { return listing_mark + text + listing_mark; }

struct Explanation {
    std::string summary;
    std::string listings;

    explicit Explanation(const std::string& text) {
        for (bool is_listing = false; const char c : text) {
            if (c == listing_mark)
                is_listing = !is_listing;
            else
                (is_listing ? listings : summary) += c;
        }
    }
};

}  // namespace epifuse
