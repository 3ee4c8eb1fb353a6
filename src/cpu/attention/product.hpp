// Attention's two multiplications: keys by queries, and values by the softmax's weights.
#pragma once

#include "cpu/attention/form.hpp"
#include "cpu/attention/sequences.hpp"

namespace epifuse::cpu {

/// How a panel's f32 sums of values lie.
struct SumsShape {
    bool has_row_for_each_query;  ///< Or else for each element of a value, with a lane for each query.
    Dim rows;
    Dim row_floats;
};

class AttentionProduct {
public:
    virtual ~AttentionProduct() = default;
    virtual void add_kernels(x64::Module& module) = 0;
    virtual SumsShape sums_shape() const = 0;
    /// Of a panel, as `stage_queries` writes it.
    virtual Dim query_bytes() const = 0;

    /// These two enclose a thread's work.
    virtual void start(const Workspace& /*workspace*/) const {}
    virtual void stop() const {}

    virtual void stage_queries(const QueryPanel& panel, std::byte* to, const Workspace& workspace) const = 0;
    /// Comes before the two below, which then take any part of this block that starts at a granule.
    virtual void stage_block(const KeyRange& block, const Workspace& workspace) const = 0;
    /// Writes a row of products for each key.
    virtual void score(const QueryPanel& panel, const std::byte* queries, const KeyRange& keys,
                       std::byte* products, const Workspace& workspace) const = 0;
    virtual void add_values(const QueryPanel& panel, const std::byte* weights, const KeyRange& keys,
                            float* sums, const Workspace& workspace) const = 0;
};

/// Their arguments outlive them.
std::unique_ptr<AttentionProduct> make_dots_product(Executable& owner, const Attention& problem,
                                                    const AttentionForm& form, const Sequences& sequences);
std::unique_ptr<AttentionProduct> make_wide_product(Executable& owner, const Attention& problem,
                                                    const AttentionForm& form, const Sequences& sequences);

}  // namespace epifuse::cpu
