// Says how alike sentences are in meaning.
#include <fmt/format.h>

#include <numeric>
#include <span>

#include "encoder.hpp"

namespace minilm {
namespace {

constexpr std::string_view usage = R"(Usage: minilm [--embeddings] FOLDER SENTENCE...
Prints how alike each sentence is to the first, as a cosine. With --embeddings, it prints each one's vector instead.
scripts/download_minilm FOLDER fetches the model.)";

void compare(std::vector<std::string> words) {
    const bool prints_vectors = !words.empty() && words.front() == "--embeddings";
    if (prints_vectors) words.erase(words.begin());
    if (words.size() < 2 || words.front().starts_with('-'))
        throw std::runtime_error(fmt::format("a folder and at least one sentence are needed\n{}", usage));
    const std::string& folder = words.front();
    const std::span texts = std::span(words).subspan(1);

    const Tokenizer tokenizer(folder + "/vocab.txt");
    std::vector<Tokens> sentences;
    for (const std::string& text : texts)
        if (const auto count = std::ssize(sentences.emplace_back(tokenizer(text))); count > most_tokens)
            throw std::runtime_error(fmt::format("sentence {} has {} tokens, but the model takes {}",
                                                 sentences.size(), count, most_tokens));

    const std::vector<float> vectors = embed(folder + "/model.safetensors", sentences);
    for (std::size_t i = 0; i < texts.size(); ++i) {
        const std::span own = std::span(vectors).subspan(i * width, width);
        if (prints_vectors)
            fmt::print("{}\n", fmt::join(own, " "));
        else
            fmt::print("{:6.3f}  {}\n", std::inner_product(own.begin(), own.end(), vectors.begin(), 0.0),
                       texts[i]);
    }
}

}  // namespace
}  // namespace minilm

int main(int argc, char** argv) try {
    if (argc == 2 && std::string_view(argv[1]) == "--help")
        fmt::print("{}\n", minilm::usage);
    else
        minilm::compare({argv + 1, argv + argc});
} catch (const std::exception& failure) {
    std::fprintf(stderr, "minilm: %s\n", failure.what());
    return 1;
}
