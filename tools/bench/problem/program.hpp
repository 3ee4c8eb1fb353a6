// An epilogue program, as the driver read it from text.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <epifuse/program.hpp>

#include "bench/problem/post_op.hpp"

namespace epifuse::bench {

/// A function that the library composes of others.
struct Call {
    std::string function;
    int argument;
    float epsilon;
};

/// One value for each element of dst.
struct Node {
    enum class Kind { number, accumulator, input, gather, index, operation, row, row_length, rotation };

    Kind kind = Kind::number;
    float number = 0;
    /// An accumulator's number, an index's axis, the place of an input or a table among the tensors, a row
    /// value's `reduction`, or the length of a rotation's runs.
    int which = 0;
    PostOp op = {};
    std::vector<int> operands = {};  ///< Earlier nodes. Those of a select start with its condition.
    bool follows_data = false;       ///< Whether more than indices, numbers and scalars go into it.
    /// The reference knows a function such as softmax by its formula, whose last node has this. The library
    /// is given the function itself, and none of the nodes inside.
    std::optional<Call> call = {};
    bool is_inside_call = false;

    /// Whether it depends on other elements of its row.
    bool needs_row() const { return kind == Kind::row || kind == Kind::rotation; }
};

/// An input, a scalar, a table or an extra output.
struct NamedTensor {
    std::string name;
    bool is_output = false;
    std::optional<double> value = {};       ///< Of a scalar, unless the driver is to choose it.
    int written = -1;                       ///< The node that goes to an output.
    std::optional<reduction> reduced = {};  ///< How, unless it is stored as it is.
    int gathered_axis = 0;                  ///< Of a table. A negative one counts from the end.
};

struct Program {
    std::vector<Node> nodes;
    std::vector<NamedTensor> tensors;  ///< Their sizes, types and layouts go by `key::named`.
    int result = -1;                   ///< The node that goes to dst, if one does.

    bool empty() const { return nodes.empty(); }
};

}  // namespace epifuse::bench
