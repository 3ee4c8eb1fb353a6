// What all kernels that sum share: loading and decoding a vector of operands, and one product.
#pragma once

#include "jit/x64/tile_values.hpp"

namespace epifuse::x64 {

/// `lanes` may be more than a vector has.
Slot add_operand_load(VectorBlock& block, const Xbyak::RegExp& address, ir::Op load, DataType type,
                      Dim lanes);

/// Takes a row of vectors through a decoding graph. `load(node, vector)` gives what a load reads, and
/// `take(values, id)` gets what each store would write.
template <class Load, class Take>
void add_decoding(TileValues& values, const ir::Graph& decode, int vectors, Load load, Take take) {
    for (ir::Id id = 0; id < decode.size(); ++id) {
        const ir::Node& node = decode[id];
        if (node.op == ir::Op::store) take(values, node.args[0]);
        for (int vector = 0; node.op != ir::Op::store && !is_renaming(node) && vector < vectors; ++vector) {
            if (values.at(id, {0, vector}) != no_slot) continue;
            if (ir::is_load(node.op))
                values.at(id, {0, vector}) = load(node, vector);
            else
                values.compute(id, {0, vector});
        }
    }
}

template <class Load, class Take>
void add_decoding(VectorBlock& block, const ir::Graph& decode, int vectors, Load load, Take take) {
    TileValues values(block, decode, 0, decode.axes, 1, vectors);
    add_decoding(values, decode, vectors, load, take);
}

/// Runs a graph that turns one vector of tensor 0 into one vector of operands.
Slot add_decoded(VectorBlock& block, const ir::Graph& decode, const Xbyak::RegExp& address, Dim lanes);

/// Adds to `sum`. Where the instruction leaves the choice, `src_in_register` says which input must not be
/// read from memory.
void add_product(VectorBlock& block, Product product, int sum, Slot src, Slot weights, bool src_in_register);

/// What a lane takes in tensor 0 of a decoding graph.
int word_bytes(const ir::Graph& decode);

}  // namespace epifuse::x64
