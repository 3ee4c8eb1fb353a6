// The part of checking and planning that all primitives share.
#pragma once

#include "api/plan.hpp"
#include "core/contraction.hpp"
#include "core/epilogue.hpp"

namespace epifuse::detail {

/// What each axis of a tensor is in dst, for placing its scales and zero points.
struct AxisRoles {
    /// An axis that is summed over.
    static constexpr int summed = -1;
    /// For each axis, an axis of dst or `summed`. Two axes may share one, the first being the outer.
    std::vector<int> in_dst;
    /// The summed axis along which zero points may vary, if any.
    std::optional<int> channels{};
};

class Request {
public:
    /// `dst` has its layout by now.
    Request(primitive::kind kind, const engine& owner, const primitive_attr& attr, const Layout& dst);

    const x64::Target& target() const { return target_; }

    /// Each of these also takes the tensor's scales and zero points.
    void set_src(const Layout& src, const AxisRoles& roles);
    void set_weights(const Layout& weights, const AxisRoles& roles);
    /// A reorder's src.
    void set_source(const Layout& src);

    /// A bias that broadcasts to dst, unless the descriptor is empty.
    void set_bias(const memory::desc& bias);
    /// A bias with one value for each of dst's channels, unless the descriptor is empty.
    void set_channel_bias(const memory::desc& bias);

    bool has_zero_point_per_k() const { return has_zero_point_per_k_; }

    std::shared_ptr<const plan_state> finish(Contraction problem);
    std::shared_ptr<const plan_state> finish_reorder();

private:
    struct Quantized {
        std::optional<Operand> scale;
        std::optional<Operand> zero_point;
    };

    Quantized add_quantization(const std::string& name, int key, const Layout& tensor,
                               const Quantization& masks, const AxisRoles& roles);
    void add_post_ops();
    void check_accumulation(DataType src) const;
    std::shared_ptr<const plan_state> seal();

    const cpu::DefaultFloatControl control_;
    x64::Target target_;
    std::shared_ptr<plan_state> plan_;
    Epilogue epilogue_;
    bool has_zero_point_per_k_ = false;
};

/// The tensor's layout, or `fallback`'s choice for `any`.
Layout resolved(const memory::desc& desc, std::string_view name, Layout (*fallback)(const Dims&, DataType));

void check_forward(prop_kind direction);
void check_product_types(DataType src, DataType weights);

}  // namespace epifuse::detail
