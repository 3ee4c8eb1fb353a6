// The part of checking and planning that all primitives share.
#pragma once

#include "api/plan.hpp"
#include "api/quantization.hpp"
#include "cpu/finish/sweep.hpp"

namespace epifuse::detail {

class Request {
public:
    /// `dst` has its layout by now.
    Request(primitive::kind kind, const engine& owner, const attr_state& attr, const Layout& dst);

    const x64::Target& target() const { return target_; }
    /// Null on the CPU.
    const gpu::Device* device() const { return gpu_of(plan_->owner); }

    /// Each of these also takes the tensor's scales and zero points.
    void set_src(const Layout& src, const AxisRoles& roles);
    void set_weights(const Layout& weights, const AxisRoles& roles);
    /// A reorder's src.
    void set_source(const Layout& src);
    /// A standalone epilogue's accumulator, with the scales of the src and weights behind it.
    void set_finished_sums(const Layout& sums);
    /// Unless there is one.
    void set_accumulators(int count) { epilogue_.accumulators = count; }

    /// A bias that broadcasts to dst, unless the descriptor is empty.
    void set_bias(const memory::desc& bias);
    /// A bias with one value for each of dst's channels, unless the descriptor is empty.
    void set_channel_bias(const memory::desc& bias);

    /// Whether any scale or zero point does, which keeps the channels an axis of their own.
    bool varies_along_k() const;

    std::shared_ptr<plan_state> finish(Contraction problem);
    std::shared_ptr<plan_state> finish_elementwise();
    std::shared_ptr<plan_state> finish_tiles(cpu::TileSize tile);

private:
    using Role = Argument::Role;

    static AxisRoles same_axes(const Layout& tensor) { return {natural_order(tensor.rank())}; }
    Factors add_quantization(const std::string& name, int key, const Layout& tensor,
                             const Quantization& quantization, const AxisRoles& roles);
    void add_epilogue();
    void add_post_ops();
    void add_program();
    void add_second_weights();
    void add_dst_quantization();
    void add_rounding();
    void check_types(const Contraction& problem) const;
    std::shared_ptr<plan_state> seal();

    x64::Target target_;
    std::shared_ptr<plan_state> plan_;
    Epilogue epilogue_;
    Factors src_factors_;
    Factors weights_factors_;
};

/// The tensor's layout, or `fallback`'s choice for `any`.
Layout resolved(const memory::desc& desc, std::string_view name, Layout (*fallback)(const Dims&, DataType));

void check_forward(prop_kind direction);

}  // namespace epifuse::detail
