// A request that has been checked: what to compute, and what each execution must be given.
#pragma once

#include <functional>

#include <epifuse/primitive.hpp>

#include "backend/backend.hpp"
#include "request/quantization.hpp"
#include "request/quantized_src.hpp"

namespace epifuse::request {

using backend::Argument;
using Role = Argument::Role;

struct Setting {
    const backend::Backend& backend;
    primitive::kind kind;
    const Attributes& attributes;
};

class Request {
public:
    /// `dst` has its layout by now.
    Request(const Setting& setting, const Layout& dst);

    /// Each of these also takes the tensor's scales and zero points.
    void set_src(const Layout& src, const AxisRoles& roles);
    void set_weights(const Layout& weights, const AxisRoles& roles);
    /// A src that is multiplied as `quantized` has it.
    void set_quantized_src(const Layout& src, const QuantizedSrc& quantized, const AxisRoles& roles);
    /// A reorder's src.
    void set_source(const Layout& src);
    /// A standalone epilogue's accumulator, with the scales of the src and weights behind it.
    void set_finished_sums(const Layout& sums);
    /// A bias that broadcasts to dst, unless it is null.
    void set_bias(const Layout* bias);
    /// A bias with one value for each of dst's channels, unless it is null.
    void set_channel_bias(const Layout* bias);
    /// After the tensors. It adds the epilogue too.
    void set_contraction(Contraction problem);

    /// One that has been added.
    Argument& argument(int key) { return *std::ranges::find(arguments, key, &Argument::key); }
    Factors add_quantization(const std::string& name, int key, const Layout& tensor,
                             const Quantization& quantization, const AxisRoles& roles);
    /// Whether any scale or zero point does, which keeps the channels an axis of their own.
    bool varies_along_k() const;

    const backend::Backend& backend;
    primitive::kind kind;
    Attributes attributes;            ///< With no layout left open, in the end.
    std::vector<Argument> arguments;  ///< dst comes first.
    std::optional<Contraction> contraction;
    std::optional<Attention> attention;
    Epilogue epilogue;
    std::optional<backend::TileSize> tile;
    /// What a primitive without sums computes before its post-ops. Its tensors are among the arguments.
    struct Layer {
        Program program;
        int row_axis;
    };
    std::optional<Layer> layer;

private:
    void check_types(const Contraction& problem) const;

    Factors src_factors_;
    Factors weights_factors_;
};

/// All that follows the sum: post-ops or a program, and how dst is stored.
void add_epilogue(Request& request);

/// A tensor whose descriptor the user gives.
struct TensorSlot {
    int key;
    std::string name;
    bool is_operand;  ///< An input whose axes of size 1 stretch to dst's.
    Layout& layout;
};
/// Leaves out tables, whose layouts are known from the start.
void for_each_operand(Attributes& attributes, const std::function<void(const TensorSlot&)>& visit);

/// The tensor's layout, or `fallback`'s choice for `any`.
inline Layout resolved(const Layout& layout, Layout (*fallback)(const Dims&, DataType)) {
    return layout.is_any ? fallback(layout.dims(), layout.type) : layout;
}

/// The same, where the choice is `model`'s order of axes, with its blocks if both have the same sizes.
Layout resolved_like(const Layout& layout, const Layout& model);

/// Weights with `any` resolved, and whether they are packed as the back end would pack them.
struct ResolvedWeights {
    ResolvedWeights(const backend::Backend& backend, const Layout& given, const WeightsAxes& axes);

    Layout layout;
    std::optional<PackedWeights> packed;
};

}  // namespace epifuse::request
