// Where scales and zero points lie, and whether they are applied before the sum or after it.
#pragma once

#include "core/contraction.hpp"

namespace epifuse::request {

/// What each axis of a tensor is in dst.
struct AxisRoles {
    /// An axis that is summed over.
    static constexpr int summed = -1;
    /// The first axis of the weights for grouped memory.
    static constexpr int experts = -2;
    /// For each axis, an axis of dst or one of those. Two axes may share one, the first being the outer.
    std::vector<int> in_dst;
    /// The summed axis along which scales and zero points may vary, if any.
    std::optional<int> channels{};
    /// Where an axis of `experts` goes, under the operand's key.
    std::map<int, Axis>* expert_axes = nullptr;

    /// Of a matmul's src or weights, which are summed along `k`. Their last axes line up with dst's.
    static AxisRoles of_factor(int rank, int k, int dst_rank) {
        AxisRoles roles{natural_order(rank), k};
        for (int& axis : roles.in_dst) axis = axis == k ? summed : axis + dst_rank - rank;
        return roles;
    }
    static AxisRoles as_dst(const Layout& tensor) { return {natural_order(tensor.rank())}; }
};

void check_mask(const std::string& what, AxisSet mask, const Layout& tensor);

struct PlacedParameter {
    Factor factor;
    Dims values;  ///< The shape of what the caller must give.
};

/// Gives `operand`, which has its name and key, its layout.
PlacedParameter place_parameter(Operand operand, const QuantizationParameter& parameter, const Layout& tensor,
                                const AxisRoles& roles, const Layout& dst);

/// The columns that share a dynamic scale.
int checked_scale_block(const QuantizationParameter& scales, bool has_zero_points, const Layout& dst);

inline bool varies_along_k(const std::optional<Factor>& factor) { return factor && factor->k.size > 1; }

inline std::optional<Operand> operand_of(const std::optional<Factor>& factor) {
    return factor ? std::optional(factor->operand) : std::nullopt;
}

/// Gives the epilogue whatever can wait for it, and the contraction the rest. Zero points wait only for a
/// back end that `corrects_sums`.
void assign_factors(const Factors& src, const Factors& weights, bool corrects_sums, Contraction& problem,
                    Epilogue& epilogue);

}  // namespace epifuse::request
