// The cases of benchdnn_cases/matmul_cliffs and conv_cliffs, as a oneDNN program writes them.
#pragma once

#include "speed/onednn_only/layer.hpp"

namespace onednn_only {

struct Cliff {
    const char* name;
    dnnl::primitive_desc pd;  ///< Empty where oneDNN lacks the case on this processor.
    Descs others;
};

/// `divisor` shortens every sum. It divides 32.
std::vector<Cliff> cliffs(memory::dim divisor);

}  // namespace onednn_only
