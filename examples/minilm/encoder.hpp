// all-MiniLM-L6-v2, which turns sentences into vectors of length 1.
#pragma once

#include "tokenizer.hpp"

namespace minilm {

inline constexpr std::int64_t width = 384;
inline constexpr std::int64_t most_tokens = 512;

/// `width` numbers for each sentence.
std::vector<float> embed(const std::string& weights_path, const std::vector<Tokens>& sentences);

}  // namespace minilm
