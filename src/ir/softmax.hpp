// The graphs of a softmax that meets its scores block by block.
#pragma once

#include <optional>

#include "ir/graph.hpp"

namespace epifuse::ir {

/// A weight under e to this power is 0. No sum would show it, and its products could be slow subnormals.
inline constexpr float least_exponent = -64;

/// `scores`, which also reduces what it stores along `axis`. The largest go to a new last tensor.
Graph with_largest(const Graph& scores, int axis);

/// Over the same tensors. It stores 1 where a mask makes the score -infinity, and otherwise 0. Nothing if
/// there is no such mask.
std::optional<Graph> is_masked(const Graph& scores);

/// The tensors of `softmax_weights`, over rows (axis 0) and lanes (axis 1).
enum SoftmaxTensor { weights_tensor, largest_tensor, total_tensor, scores_tensor, second_scores_tensor };

/// exp(score - largest), and each lane's total of those. With `in_pairs`, two scores give one word of two
/// bf16.
Graph softmax_weights(bool in_pairs);

}  // namespace epifuse::ir
