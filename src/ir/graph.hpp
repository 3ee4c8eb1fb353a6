// The IR: flat SSA over 32-bit values. A value is the index of its node, and nodes come after their
// arguments.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/data_type.hpp"
#include "core/dims.hpp"

namespace epifuse::ir {

using Id = std::int32_t;
inline constexpr Id no_id = -1;

enum class Type : std::uint8_t { none, f32, i32, mask };

/// a, b and c are a node's arguments.
enum class Op : std::uint8_t {
    constant,      // The bits in `imm`. A literal has no shape, and fits any.
    accumulator,   // The finished sum.
    load,          // An element of tensor `imm`: integers as i32, the others as f32.
    store,         // Rounds f32, or keeps the low bits of i32, for tensor `imm`.
    reduce,        // Into tensor `imm`, along the axes that it lacks: adds f32, or keeps the largest i32 as
                   // unsigned.
    load_bits,     // The same element undecoded and zero-extended.
    load_pairs,    // Two neighbouring 8-bit elements as the 16-bit halves of an i32.
    load_index,    // The element's offset in tensor `imm`, modulo 2^32. Its tensor has no memory.
    add_axes,      // Gives a leading axes of size 1.
    stretch,       // Repeats a along axes where its size is 1.
    zero_padding,  // a, or 0 in dst's padding.
    block_max,     // The largest a, none being NaN or negative, in the block of `imm` along the last axis.
    bitcast,

    add,
    sub,
    mul,
    div,
    fma,   // a * b + c, rounded once.
    fms,   // a * b - c
    fnma,  // c - a * b
    min,   // a < b ? a : b, so b if either is NaN.
    max,   // a > b ? a : b
    sqrt,
    round,  // To a whole number, by the `Rounding` in `imm`.

    compare,  // By the `Relation` in `imm`.
    int_equal,
    int_greater,
    select,  // a ? b : c

    int_add,
    int_sub,
    int_mul,
    int_min,
    int_max,
    bit_and,  // These three take two f32 or two i32.
    bit_or,
    bit_xor,
    shift_left,  // By `imm` bits.
    shift_right,
    shift_right_signed,
    to_float,
    to_int,        // To nearest even. NaN and values out of range give INT32_MIN.
    lookup_bytes,  // For each byte of a, which must be under 16: that entry of table `imm`, as a byte.

    // Rich ops: single instructions somewhere, and rewritten by `expand` for everywhere else.
    bit_select,     // The bits of b where those of a are set, and of c elsewhere.
    min_magnitude,  // min(|a|, b) for b > 0, so b if a is a quiet NaN.
    fraction,       // a - floor(a) within 2^-24, and 0 for +inf. From 128 up it may always be 0.
    scale,          // a * 2^floor(b), for |a| in [2^-64, 2^64] and the `Powers` in `imm`.
    exponent,       // floor(log2 a) as f32: -inf for a zero, +inf for +inf, and anything if a < 0.
    mantissa,       // a's significand in [1, 2): NaN if a < 0; 1 for +0 and +inf; 1 or -1 for -0.
    reciprocal,     // 1 / a within 2^-14, relatively, and exact for a power of two.
    lookup_halves,  // In each half of a, the entry of table `imm` for its low 5 bits, as a bf16.
    lookup,         // Entry a of table `imm`, modulo its size: 8 (a basic op), 16 or 32.
};

enum class Rounding : std::uint8_t { nearest_even, down, up };
/// `not_equal` and `not_less` hold if either side is NaN; the others do not.
enum class Relation : std::uint8_t { equal, not_equal, less, less_equal, not_less };
/// What `scale` may assume of its power, which keeps its expansion short. If the power is NaN, so must a be.
enum class Powers : std::uint8_t {
    normal,  ///< At least -126. From 128 up, |a| >= 1.
    whole,   ///< A whole number, 254 at most.
};

struct Node {
    Op op;
    Type type;
    std::uint8_t rank = 0;
    AxisSet axes = 0;  ///< The axes along which the value has dst's size. Along the others its size is 1.
    std::array<Id, 3> args = {no_id, no_id, no_id};
    std::uint32_t imm = 0;

    std::span<const Id> arguments() const;
    bool operator==(const Node&) const = default;
};

/// What the graph knows of a tensor. Where its elements lie is a back end's business.
struct Tensor {
    std::string name;
    DataType type;
    int rank;
    AxisSet axes;                ///< Its own axes that have dst's size.
    bool saturates = true;       ///< What a store does with a value too large for fp8.
    bool keeps_largest = false;  ///< A reduction of f32 along the rows into it does so, and may drop a NaN.
};

using Table = std::vector<float>;
/// An entry of a table for `lookup_bytes`, which is a whole number from -128 to 255.
constexpr std::uint32_t byte_of(float entry) {
    return static_cast<std::uint32_t>(static_cast<int>(entry)) & 0xff;
}

/// Stores and reductions are the roots. Tensor 0 is dst. No load sees what a store of the same graph wrote.
struct Graph {
    int rank = 0;      ///< dst's rank.
    AxisSet axes = 0;  ///< The axes along which a store varies.
    std::vector<Node> nodes{};
    std::vector<Tensor> tensors{};
    std::vector<Table> tables{};

    std::vector<std::string> origins{""};  ///< The parts of the request, such as "post-op 2 (binary_div)".
    std::vector<int> origin_of{};          ///< For each node, the part that first needed it.

    const Node& operator[](Id id) const { return nodes[id]; }
    Id size() const { return static_cast<Id>(nodes.size()); }
    bool has(Op op) const;
};

/// What all nodes of an op have in common. In `signature`, the result comes first and then the arguments:
/// f, i and m are the types, T is one type of f32 and i32 throughout, * is any type, and - is none.
struct OpInfo {
    std::string_view name;
    std::string_view signature;
};
const OpInfo& info(Op op);

constexpr bool is_load(Op op) {
    return op == Op::load || op == Op::load_bits || op == Op::load_pairs || op == Op::load_index;
}
constexpr bool is_write(Op op) { return op == Op::store || op == Op::reduce; }
constexpr bool is_broadcast(Op op) { return op == Op::add_axes || op == Op::stretch; }
/// Whether the result follows from the arguments' values alone.
constexpr bool is_arithmetic(Op op) { return op >= Op::bitcast; }

/// Whether the node is its argument under another shape or type, and so needs no instruction.
inline bool is_renaming(const Node& node) { return is_broadcast(node.op) || node.op == Op::bitcast; }

/// Whether a node varies along any of these axes of dst. A load may have a lower rank.
inline bool varies(const Graph& graph, Id id, AxisSet axes) {
    return (graph[id].axes << (graph.rank - graph[id].rank) & axes) != 0;
}

}  // namespace epifuse::ir
