// The primitives that are no more than a short program.
#include <epifuse/binary.hpp>
#include <epifuse/eltwise.hpp>
#include <epifuse/layer_normalization.hpp>
#include <epifuse/softmax.hpp>

#include "api/plan.hpp"
#include "core/views.hpp"

namespace epifuse {
namespace {

using detail::layout_of;
using request::Role;

/// Writes a layer's formula as a user's program would be written, but under oneDNN's keys.
class Layer {
public:
    /// `first` is the first source, whose layout an open dst takes.
    Layer(const engine& owner, primitive::kind kind, const primitive_attr& attr, const memory::desc& first,
          const memory::desc& dst)
        : owner_(owner),
          request_(detail::setting_of(owner, kind, detail::state_of(attr)),
                   request::resolved_like(layout_of(dst, "dst"),
                                          request::resolved(layout_of(first, "src"), row_major_layout))) {
        const Attributes& attributes = request_.attributes;
        if (attributes.src.zero_points || attributes.weights.scales || attributes.weights.zero_points)
            refuse_invalid("this primitive has no weights, and takes no zero points for src");
        if (!attributes.program.empty())
            refuse_unimplemented("this primitive takes post-ops; for a program, use an epilogue");
        request_.epilogue.accumulators = 0;
    }

    const Layout& dst() const { return request_.epilogue.dst; }

    /// `key` is that of a source.
    expression source(int key, const std::string& name, const memory::desc& desc) {
        const Layout layout = request::resolved_like(layout_of(desc, name), dst());
        check_broadcast(name, layout.dims(), dst().dims());
        return input({key, name, layout, Role::epilogue_input}, layout);
    }

    /// Of a layer that does not broadcast.
    expression whole_source(const memory::desc& desc) {
        if (desc.get_dims() != dst().dims())
            refuse_invalid("src {} must have the sizes of dst {}", to_string(desc.get_dims()),
                           to_string(dst().dims()));
        return source(EPIFUSE_ARG_SRC, "src", desc);
    }

    /// `layout` is the argument's own, lined up against dst.
    expression input(backend::Argument argument, const Layout& layout) {
        const backend::Argument& added = request_.arguments.emplace_back(std::move(argument));
        return load({added.name, added.key, layout});
    }

    /// Of a value that is the same along the axes where `layout` has size 1.
    void output(backend::Argument argument, const Layout& layout, const expression& value) {
        program_.output(argument.name, detail::desc_of(layout));
        program_.reduce(argument.name, reduction::max, value);
        label_last_tensor(argument.key);
        request_.arguments.push_back(std::move(argument));
    }

    /// `value` times the scales of the source with that key, if it has any.
    expression scaled(const expression& value, int key) {
        const backend::Argument tensor = request_.argument(key);
        const Attributes& attributes = request_.attributes;
        Layout layout = tensor.layout;
        layout.axes.insert(layout.axes.begin(), dst().axes.size() - layout.axes.size(), Axis{});
        Quantization own = key == EPIFUSE_ARG_SRC ? attributes.src : attributes.second_src;
        if (own.scales) {
            request::check_mask(tensor.name + " scales", own.scales->mask, tensor.layout);
            own.scales->mask <<= layout.rank() - tensor.layout.rank();
        }
        const Factors factors =
            request_.add_quantization(tensor.name, key, layout, own, request::AxisRoles::as_dst(layout));
        return factors.scale ? value * load(factors.scale->operand) : value;
    }

    /// Row values are taken along `row_axis`.
    std::shared_ptr<const detail::plan_state> plan(const expression& result, int row_axis = 0) {
        program_.store("dst", result);
        request_.layer = {std::move(core()), row_axis};
        add_epilogue(request_);
        return detail::make_plan(owner_, std::move(request_));
    }

private:
    Program& core() { return detail::access::state(program_)->program; }

    void label_last_tensor(int key) {
        Program::Tensor& tensor = core().tensors.back();
        tensor.key = key;
        tensor.label = tensor.name;
    }

    expression load(const Operand& operand) {
        expression element = program_.input(operand.name, detail::desc_of(operand.layout));
        label_last_tensor(operand.argument);
        return element;
    }

    engine owner_;
    request::Request request_;
    program program_;
};

/// The mean or the variance, as the user has it.
Layout statistics_layout(const memory::desc& given, const Layout& dst) {
    Layout rows = dst;
    rows.axes.pop_back();
    if (!given) return dense_layout(rows.dims(), DataType::f32, axes_by_step(rows));
    const Layout& layout = layout_of(given, "the statistics");
    if (layout.dims() != rows.dims())
        refuse_invalid("the statistics are {}, expected src's sizes without the last: {}",
                       to_string(layout.dims()), to_string(rows.dims()));
    return layout.is_any ? dense_layout(rows.dims(), layout.type, axes_by_step(rows)) : layout;
}

}  // namespace

eltwise_forward::primitive_desc::primitive_desc(const engine& aengine, prop_kind aprop_kind,
                                                algorithm aalgorithm, const memory::desc& src_desc,
                                                const memory::desc& dst_desc, float alpha, float beta,
                                                const primitive_attr& attr, bool allow_empty)
    : direction_(aprop_kind), function_(aalgorithm), alpha_(alpha), beta_(beta) {
    detail::access::state(*this) = detail::guarded(
        [&] {
            detail::check_forward(aprop_kind);
            Layer layer(aengine, kind::eltwise, attr, src_desc, dst_desc);
            return layer.plan(eltwise(aalgorithm, layer.scaled(layer.whole_source(src_desc), EPIFUSE_ARG_SRC),
                                      alpha, beta));
        },
        allow_empty);
}

binary::primitive_desc::primitive_desc(const engine& aengine, algorithm aalgorithm, const memory::desc& src0,
                                       const memory::desc& src1, const memory::desc& src2,
                                       const memory::desc& dst, const primitive_attr& attr, bool allow_empty)
    : function_(aalgorithm) {
    detail::access::state(*this) = detail::guarded(
        [&] {
            Layer layer(aengine, kind::binary, attr, src0, dst);
            const expression x =
                layer.scaled(layer.source(EPIFUSE_ARG_SRC_0, "src 0", src0), EPIFUSE_ARG_SRC_0);
            const expression y =
                layer.scaled(layer.source(EPIFUSE_ARG_SRC_1, "src 1", src1), EPIFUSE_ARG_SRC_1);
            if (aalgorithm != algorithm::binary_select) return layer.plan(binary(aalgorithm, x, y));
            return layer.plan(select(layer.source(EPIFUSE_ARG_SRC_2, "the condition", src2), x, y));
        },
        allow_empty);
}

softmax_forward::primitive_desc::primitive_desc(const engine& aengine, prop_kind aprop_kind,
                                                algorithm aalgorithm, const memory::desc& src_desc,
                                                const memory::desc& dst_desc, int axis,
                                                const primitive_attr& attr, bool allow_empty)
    : direction_(aprop_kind), function_(aalgorithm), axis_(axis) {
    detail::access::state(*this) = detail::guarded(
        [&] {
            detail::check_forward(aprop_kind);
            if (aalgorithm != algorithm::softmax_accurate && aalgorithm != algorithm::softmax_log)
                refuse_invalid("algorithm {} is no softmax; expected softmax_accurate or softmax_log",
                               describe(aalgorithm));
            Layer layer(aengine, kind::softmax, attr, src_desc, dst_desc);
            if (axis < 0 || axis >= layer.dst().rank())
                refuse_invalid("softmax along axis {}, but dst {} has the axes 0 to {}", axis,
                               to_string(layer.dst().dims()), layer.dst().rank() - 1);
            const expression x = layer.whole_source(src_desc);
            const expression result = aalgorithm == algorithm::softmax_log ? log_softmax(x) : softmax(x);
            return layer.plan(layer.scaled(result, EPIFUSE_ARG_SRC), axis);
        },
        allow_empty);
}

layer_normalization_forward::primitive_desc::primitive_desc(
    const engine& aengine, prop_kind aprop_kind, const memory::desc& src_desc, const memory::desc& dst_desc,
    const memory::desc& stat_desc, memory::data_type scale_shift_data_type, float epsilon,
    normalization_flags flags, const primitive_attr& attr, bool allow_empty)
    : direction_(aprop_kind), epsilon_(epsilon), flags_(flags) {
    using Flag = normalization_flags;
    const auto has = [&](Flag flag) { return (flags & flag) != Flag::none; };
    const auto make = [&] {
        detail::check_forward(aprop_kind);
        if (has(~(Flag::use_global_stats | Flag::use_scale | Flag::use_shift | Flag::rms_norm)))
            refuse_invalid(
                "a layer norm has the flags {:#x}, and takes only use_global_stats, use_scale, use_shift and "
                "rms_norm",
                static_cast<unsigned>(flags));
        Layer layer(aengine, kind::layer_normalization, attr, src_desc, dst_desc);
        const Layout& dst = layer.dst();
        if (dst.rank() < 2)
            refuse_invalid("a layer norm needs at least 2 axes, not {}", to_string(dst.dims()));

        const Layout statistics = statistics_layout(stat_desc, dst);
        Layout by_row = statistics;
        by_row.axes.emplace_back();
        const auto statistic = [&](int key, const char* name, const auto& compute) {
            if (has(Flag::use_global_stats)) return layer.input({key, name, statistics, Role::input}, by_row);
            expression value = compute();
            if (aprop_kind == prop_kind::forward_training)
                layer.output({key, name, statistics, Role::output}, by_row, value);
            return value;
        };
        const auto by_channel = [&](int key, const char* name) {
            const Layout layout = row_major_layout({dst.axes.back().size}, scale_shift_data_type);
            return layer.input({key, name, layout, Role::input, true}, layout);
        };

        expression x = layer.whole_source(src_desc);
        if (!has(Flag::rms_norm))
            x = x - statistic(EPIFUSE_ARG_MEAN, "the mean", [&] { return row_mean(x); });
        x = x *
            rsqrt(statistic(EPIFUSE_ARG_VARIANCE, "the variance", [&] { return row_mean(x * x); }) + epsilon);
        if (has(Flag::use_scale)) x = x * by_channel(EPIFUSE_ARG_SCALE, "the scale");
        if (has(Flag::use_shift)) x = x + by_channel(EPIFUSE_ARG_SHIFT, "the shift");
        return layer.plan(layer.scaled(x, EPIFUSE_ARG_SRC), dst.rank() - 1);
    };
    detail::access::state(*this) = detail::guarded(make, allow_empty);
}

}  // namespace epifuse
