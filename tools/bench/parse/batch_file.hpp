// Finding batch files, and cutting them into words.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace epifuse::bench {

struct Token {
    std::string text;
    int line = 0;
};

/// The words of a batch file, without comments, and with continued lines joined. In an option, quotes hold
/// words together across spaces and lines. The message for one that stays open starts with its line's number.
std::vector<Token> tokenize(std::string_view content);

/// Looks beside the including files, innermost first, then in the working directory, then among the
/// cases that come with the driver.
std::filesystem::path find_batch_file(std::string_view name,
                                      const std::vector<std::filesystem::path>& including);

std::vector<Token> read_batch_file(const std::filesystem::path& path);

}  // namespace epifuse::bench
