// The sizes and the tensors of one decoder layer, as a GGUF file has them.
#pragma once

#include <cstdint>
#include <vector>

namespace llama {

using Size = std::int64_t;

inline constexpr Size width = 256;
inline constexpr Size heads = 4;
inline constexpr Size key_heads = 2;
inline constexpr Size head_size = width / heads;
inline constexpr Size key_width = key_heads * head_size;
inline constexpr Size hidden_width = 704;
inline constexpr Size longest_text = 64;
inline constexpr float norm_epsilon = 1e-5f;
inline constexpr float rope_base = 10000;

/// Q4_0: for each output channel, a block for each 32 inputs. A block is an f16 scale and 32 nibbles.
struct Q4Matrix {
    static constexpr Size block_weights = 32;
    static constexpr Size block_bytes = 18;

    Size inputs;
    Size outputs;
    std::vector<std::uint8_t> bytes;
};

struct Model {
    std::vector<float> attention_norm;
    Q4Matrix query;
    Q4Matrix key;
    Q4Matrix value;
    Q4Matrix output;
    std::vector<float> feed_forward_norm;
    Q4Matrix gate;
    Q4Matrix up;
    Q4Matrix down;
};

}  // namespace llama
