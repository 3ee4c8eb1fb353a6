// An epilogue program, as the driver read it from text.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <epifuse/program.hpp>

#include "bench/problem/post_op.hpp"

namespace epifuse::bench {

/// One value for each element of dst.
struct Node {
    enum class Kind { number, accumulator, input, index, operation };

    Kind kind = Kind::number;
    float number = 0;
    int which = 0;  ///< An accumulator's number, an index's axis, or an input's place among the tensors.
    PostOp op = {};
    std::vector<int> operands = {};  ///< Earlier nodes. Those of a select start with its condition.
    bool follows_data = false;       ///< Whether more than indices, numbers and scalars go into it.
};

/// An input, a scalar or an extra output.
struct NamedTensor {
    std::string name;
    bool is_output = false;
    std::optional<double> value = {};       ///< Of a scalar, unless the driver is to choose it.
    int written = -1;                       ///< The node that goes to an output.
    std::optional<reduction> reduced = {};  ///< How, unless it is stored as it is.
};

struct Program {
    std::vector<Node> nodes;
    std::vector<NamedTensor> tensors;  ///< Their sizes, types and layouts go by `key::named`.
    int result = -1;                   ///< The node that goes to dst.

    bool empty() const { return nodes.empty(); }
};

}  // namespace epifuse::bench
