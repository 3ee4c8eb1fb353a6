// A Llama-style decoder layer on Q4_0 weights, in seven calls.
#pragma once

#include <map>

#include <epifuse/epifuse.hpp>

#include "model.hpp"

namespace llama {

class DecoderLayer {
public:
    /// With `rounds_to_int8`, the inputs of each matmul are quantised, which is the fastest way.
    DecoderLayer(Model model, bool rounds_to_int8);

    /// Takes the next tokens of the text through the layer, in place. Each is a row of `width` values.
    void run(std::vector<float>& tokens);

private:
    struct Call {
        epifuse::primitive primitive;
        std::unordered_map<int, epifuse::memory> args;
    };
    /// For one number of tokens.
    struct Step {
        epifuse::memory tokens;
        epifuse::memory new_cache_rows;
        std::vector<Call> calls;
    };

    Step make_step(Size count);
    Call project(const epifuse::memory& src, std::initializer_list<epifuse::quantized_weights> weights,
                 const epifuse::memory& dst, const epifuse::program& epilogue) const;
    Call project_and_rotate(const epifuse::memory& src, const epifuse::quantized_weights& weights,
                            const epifuse::memory& dst, std::vector<float>& frequencies);
    Call attend(const epifuse::memory& queries, const epifuse::memory& dst);

    bool rounds_to_int8_;
    std::vector<float> attention_norm_;
    std::vector<float> feed_forward_norm_;
    epifuse::quantized_weights query_, key_and_value_, output_, gate_, up_, down_;
    /// For each column of the two projections: the angle that a token turns it by.
    std::vector<float> query_frequencies_;
    std::vector<float> key_and_value_frequencies_;

    /// A row for each token so far: its keys, and then its values.
    std::vector<float> cache_;
    std::int32_t first_position_ = 0;
    std::int32_t length_ = 0;
    std::map<Size, Step> steps_;
};

}  // namespace llama
