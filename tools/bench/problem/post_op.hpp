// One step of a chain of post-ops, or one operation of a program.
#pragma once

#include <cstdint>

#include <epifuse/algorithm.hpp>

#include "bench/problem/data_type.hpp"

namespace epifuse::bench {

struct PostOp {
    enum class Kind { sum, eltwise, binary, prelu };

    Kind kind = Kind::eltwise;
    algorithm alg = algorithm::undef;
    float alpha = 0;  ///< Also the scale of a sum.
    float beta = 0;
    std::int32_t zero_point = 0;          ///< Of a sum.
    DataType sum_type = DataType::undef;  ///< How a sum reads dst, if not as dst's own type.
    int mask = 0;                         ///< Of a prelu.
};

}  // namespace epifuse::bench
