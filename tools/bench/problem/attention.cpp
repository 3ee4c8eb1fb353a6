#include "bench/problem/attention.hpp"

namespace epifuse::bench {

Problem scores_of(const Problem& attention) {
    const Dims dims = attention.epilogue_dims();
    const TensorSpec& keys = attention.tensors.at(key::keys);
    Problem scores = attention;
    scores.driver = Driver::matmul;
    for (const int tensor : {key::keys, key::values, key::query_lengths, key::key_lengths, key::page_table})
        scores.tensors.erase(tensor);
    scores.tensors[key::weights] = {{dims[0], keys.dims[1], keys.dims[3], dims[3]}, keys.type};
    scores.tensors[key::dst] = {dims};
    return scores;
}

}  // namespace epifuse::bench
