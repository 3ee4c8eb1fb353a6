#include "bench/parse/batch_file.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include <fmt/core.h>

#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {

namespace fs = std::filesystem;

namespace {

/// `open` is the quote that is open before `word`, or 0. Returns the one that is open after it.
char follow_quotes(char open, std::string_view word) {
    for (const char c : word) {
        if (open == 0 ? c == '"' || c == '\'' : c == open) open = open == 0 ? c : '\0';
    }
    return open;
}

/// Line ends of every kind become \n. Editors and web pages add the others, which nobody sees.
std::string with_plain_blanks(std::string_view content) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    constexpr std::string_view no_break_space = "\xC2\xA0";
    constexpr auto blanks = std::to_array<std::pair<std::string_view, char>>(
        {{"\r\n", '\n'}, {"\r", '\n'}, {byte_order_mark, ' '}, {no_break_space, ' '}});
    std::string plain;
    while (!content.empty()) {
        const auto* const blank = std::find_if(
            blanks.begin(), blanks.end(), [&](const auto& kind) { return content.starts_with(kind.first); });
        plain += blank == blanks.end() ? content.front() : blank->second;
        content.remove_prefix(blank == blanks.end() ? 1 : blank->first.size());
    }
    return plain;
}

/// Joins the words that stand between an option's quotes.
std::vector<Token> join_quoted(const std::vector<Token>& words) {
    std::vector<Token> tokens;
    char open = 0;
    for (const Token& word : words) {
        if (open == 0) {
            tokens.push_back(word);
        } else if (word.text.starts_with("--") && word.text.find('=') != std::string::npos) {
            break;
        } else {
            tokens.back().text += ' ' + word.text;
        }
        if (tokens.back().text.starts_with("--")) open = follow_quotes(open, word.text);
    }
    if (open != 0) {
        const Token& last = tokens.back();
        throw UsageError(fmt::format("{}: {}: the quote {} is not closed", last.line,
                                     last.text.substr(0, last.text.find('=')), open));
    }
    return tokens;
}

}  // namespace

std::vector<Token> tokenize(std::string_view content) {
    const std::string plain = with_plain_blanks(content);
    std::vector<Token> tokens;
    bool continued = false;
    int number = 0;
    for (const std::string_view line : split(plain, '\n')) {
        ++number;
        std::istringstream words{std::string(line)};
        for (std::string word; words >> word && !word.starts_with('#');) {
            // A backslash joins two parts of one word, but nothing continues into an option.
            const bool joins = continued && !tokens.empty() && !word.starts_with("--") &&
                               (tokens.back().text.ends_with(',') || tokens.back().text.ends_with('+') ||
                                tokens.back().text.ends_with('\\'));
            if (!tokens.empty() && tokens.back().text.ends_with('\\')) tokens.back().text.pop_back();
            continued = word.ends_with('\\');
            if (word == "\\") continue;
            if (joins) {
                tokens.back().text += word;
            } else {
                tokens.push_back({word, number});
            }
        }
    }
    if (!tokens.empty() && tokens.back().text.ends_with('\\')) tokens.back().text.pop_back();
    return join_quoted(tokens);
}

fs::path find_batch_file(std::string_view name, const std::vector<fs::path>& including) {
    std::error_code ignored;
    std::vector<fs::path> folders;
    for (const fs::path& file : including) folders.insert(folders.begin(), file.parent_path());
    folders.emplace_back();
    folders.push_back(
        (fs::read_symlink("/proc/self/exe", ignored).parent_path() / EPIFUSE_BENCH_CASES_FROM_BINARY)
            .lexically_normal());

    std::vector<std::string> neighbours;
    for (const fs::path& folder : folders) {
        fs::path path = folder / name;
        if (fs::exists(path, ignored) && !fs::is_directory(path, ignored)) return path;
        for (const fs::directory_entry& entry : fs::directory_iterator(("." / path).parent_path(), ignored)) {
            if (entry.is_regular_file(ignored)) {
                neighbours.push_back(fs::path(name).replace_filename(entry.path().filename()));
            }
        }
    }
    if (neighbours.empty()) throw UsageError(fmt::format("there is no batch file '{}'", name));
    refuse_word("batch file", name, {neighbours.begin(), neighbours.end()});
}

std::vector<Token> read_batch_file(const fs::path& path) {
    std::ifstream file(path, std::ios::binary);
    std::string content;
    std::getline(file, content, '\0');
    if (!file.is_open() || file.bad()) throw UsageError(fmt::format("cannot read '{}'", path.string()));
    if (!file.eof())
        throw UsageError(fmt::format("'{}' is not ASCII or UTF-8 text; save it as UTF-8", path.string()));
    try {
        return tokenize(content);
    } catch (const UsageError& mistake) {
        throw UsageError(fmt::format("{}:{}", path.string(), mistake.what()));
    }
}

}  // namespace epifuse::bench
