// BERT's uncased tokens: words without accents, each cut into the longest pieces that the vocabulary has.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace minilm {

using Tokens = std::vector<std::int32_t>;

class Tokenizer {
public:
    /// The file has a piece on each line.
    explicit Tokenizer(const std::string& vocabulary_path);

    /// With the marks for the start and the end. `text` is UTF-8.
    Tokens operator()(const std::string& text) const;

private:
    Tokens pieces_of(const std::string& word) const;

    std::unordered_map<std::string, std::int32_t> numbers_;
};

}  // namespace minilm
