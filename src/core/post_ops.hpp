// A chain of post-ops is one more way to write a program.
#pragma once

#include "core/epilogue.hpp"

namespace epifuse {

/// Its steps and tensors keep the names and keys of the post-ops. The chain goes on from
/// `program`'s dst. If that is empty, it starts from the accumulator, or else from 0.
Program as_program(const std::vector<PostOp>& post_ops, const Layout& dst, bool has_accumulator,
                   Program program = {});

/// The operands that post-op `index` reads, in the order of their argument keys. A sum reads dst.
std::vector<Operand> operands_of(const PostOp& op, int index, const Layout& dst);

}  // namespace epifuse
