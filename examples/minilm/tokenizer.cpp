#include "tokenizer.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>

#include "files/input_file.hpp"

namespace minilm {
namespace {

using CodePoint = utf8proc_int32_t;

/// With each accent apart from its letter.
std::vector<CodePoint> decomposed(const std::string& text) {
    // No character has more parts than four for each of its bytes.
    std::vector<CodePoint> points(4 * text.size());
    const auto count =
        utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                           points.data(), std::ssize(points), UTF8PROC_DECOMPOSE);
    if (count < 0)
        throw std::runtime_error(fmt::format("a sentence cannot be read: {}", utf8proc_errmsg(count)));
    points.resize(count);
    return points;
}

/// Punctuation, and Chinese characters, which no spaces separate.
bool is_word_by_itself(CodePoint c, utf8proc_category_t category) {
    const auto is_in = [c](CodePoint first, CodePoint last) { return c >= first && c <= last; };
    return (c < 128 && std::ispunct(c) != 0) ||
           (category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO) || is_in(0x3400, 0x4dbf) ||
           is_in(0x4e00, 0x9fff) || is_in(0xf900, 0xfaff) || is_in(0x20000, 0x2fa1f);
}

/// In lower case, with spaces between the words.
std::string normalized(const std::string& text) {
    std::string words;
    for (const CodePoint c : decomposed(text)) {
        const utf8proc_category_t category = utf8proc_category(c);
        if (c == '\t' || c == '\n' || c == '\r' ||
            (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP)) {
            words += ' ';
        } else if (category != UTF8PROC_CATEGORY_MN && category < UTF8PROC_CATEGORY_CC && c != 0xfffd) {
            std::array<utf8proc_uint8_t, 4> bytes{};
            const std::string letter(bytes.begin(),
                                     bytes.begin() + utf8proc_encode_char(utf8proc_tolower(c), bytes.data()));
            words += is_word_by_itself(c, category) ? ' ' + letter + ' ' : letter;
        }
    }
    return words;
}

}  // namespace

Tokenizer::Tokenizer(const std::string& vocabulary_path) {
    std::istringstream lines(files::read_file(vocabulary_path));
    std::int32_t number = 0;
    for (std::string line; std::getline(lines, line);) numbers_[line.substr(0, line.find('\r'))] = number++;
    for (const char* mark : {"[CLS]", "[SEP]", "[UNK]"})
        if (!numbers_.contains(mark))
            files::refuse(vocabulary_path, "is no vocabulary of BERT's: it lacks the line {}", mark);
}

Tokens Tokenizer::pieces_of(const std::string& word) const {
    constexpr int most_letters = 100;
    const auto starts_letter = [](char byte) { return (byte & 0xc0) != 0x80; };
    if (std::ranges::count_if(word, starts_letter) > most_letters) return {numbers_.at("[UNK]")};
    Tokens pieces;
    for (std::size_t start = 0, length = 0; start < word.size(); start += length) {
        const auto piece = [&] { return (start > 0 ? "##" : "") + word.substr(start, length); };
        for (length = word.size() - start; length > 0 && !numbers_.contains(piece());) --length;
        if (length == 0) return {numbers_.at("[UNK]")};
        pieces.push_back(numbers_.at(piece()));
    }
    return pieces;
}

Tokens Tokenizer::operator()(const std::string& text) const {
    Tokens tokens{numbers_.at("[CLS]")};
    std::istringstream words(normalized(text));
    for (std::string word; words >> word;) std::ranges::copy(pieces_of(word), std::back_inserter(tokens));
    tokens.push_back(numbers_.at("[SEP]"));
    return tokens;
}

}  // namespace minilm
