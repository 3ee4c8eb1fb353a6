// Problem descriptors: 3x4:4x5 for matmul and gated, 2x3x4 for reorder and standalone,
// mb2ic3ih8oc4kh3 for conv, deconv and ip, h8q37k300d64 for attention.
#pragma once

#include <string>
#include <string_view>

#include "bench/problem/problem.hpp"

namespace epifuse::bench {

struct Descriptor {
    std::string text;   ///< As it was typed.
    std::string sizes;  ///< The part before the name, in lower case.
    std::string name;   ///< Without its quotes.
    Problem problem;    ///< The sizes of src, weights and dst, and the window.
};

/// With `may_have_groups`, a matmul's src and dst may be matrices beside a batch of weights.
Descriptor parse_descriptor(Driver driver, std::string_view text, bool may_have_groups = false);

/// The part of `parse_descriptor` that reads named sizes, for conv, deconv and ip.
Problem parse_layer(Driver driver, std::string_view sizes);

}  // namespace epifuse::bench
