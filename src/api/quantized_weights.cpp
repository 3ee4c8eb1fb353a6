#include <cstring>

#include <epifuse/quantized_weights.hpp>
#include <epifuse/reorder.hpp>

#include "api/state.hpp"
#include "core/float_control.hpp"
#include "formats/unpacked.hpp"

namespace epifuse {
namespace {

/// `source` is what one of the formats takes.
template <class... Source>
detail::packed_parts pack_weights(const engine& owner, const Dims& dims, const Source&... source) {
    if (!owner) refuse_invalid("quantized weights need an engine, and this one is empty");
    const engine host(engine::kind::cpu, 0);
    std::vector<memory> rooms;
    const formats::Allocate allocate = [&](const Layout& layout) {
        return static_cast<std::byte*>(rooms.emplace_back(detail::desc_of(layout), host).get_data_handle());
    };
    const FloatControl control;
    const formats::Unpacked unpacked = formats::unpack(dims, source..., allocate);

    stream queue(owner);
    const auto stored = [&](const formats::Tensor& tensor, const Layout& layout) {
        // A reorder only reads its src.
        const memory from(detail::desc_of(tensor.layout), host, const_cast<std::byte*>(tensor.data));
        memory to(detail::desc_of(layout), owner);
        reorder(from, to).execute(queue, from, to);
        queue.wait();
        return to;
    };
    const auto row_major = [&](const formats::Tensor& tensor) {
        return tensor.data ? stored(tensor, row_major_layout(tensor.layout.dims(), tensor.layout.type))
                           : memory();
    };
    const auto rank = static_cast<int>(dims.size());
    const Layout packed = detail::backend_of(owner).weights_layout(
        any_layout(dims, unpacked.weights.layout.type), {.k = rank - 2, .n = rank - 1, .first_tap = rank});
    return {unpacked.group_size, stored(unpacked.weights, packed), row_major(unpacked.scales),
            row_major(unpacked.zero_points), row_major(unpacked.channel_order)};
}

bool have_same_bytes(const memory& a, const memory& b) {
    if (!a || !b) return !a && !b;
    if (a.get_desc() != b.get_desc()) return false;
    const engine host(engine::kind::cpu, 0);
    const auto on_host = [&](const memory& tensor) {
        if (tensor.get_engine() == host) return tensor;
        memory copy(tensor.get_desc(), host);
        reorder(tensor, copy).execute(stream(host), tensor, copy);
        return copy;
    };
    return std::memcmp(on_host(a).get_data_handle(), on_host(b).get_data_handle(), a.get_desc().get_size()) ==
           0;
}

}  // namespace

quantized_weights::quantized_weights(const engine& aengine, const memory::dims& dims, gguf_type type,
                                     tensor_bytes blocks)
    : parts_(detail::guarded([&] { return pack_weights(aengine, dims, type, blocks); })) {}

quantized_weights::quantized_weights(const engine& aengine, const memory::dims& dims, const gptq_layer& layer)
    : parts_(detail::guarded([&] { return pack_weights(aengine, dims, layer); })) {}

quantized_weights::quantized_weights(const engine& aengine, const memory::dims& dims, const awq_layer& layer)
    : parts_(detail::guarded([&] { return pack_weights(aengine, dims, layer); })) {}

memory::desc quantized_weights::get_desc() const {
    if (!parts_.weights) refuse_invalid("the quantized weights are empty");
    return parts_.weights.get_desc();
}

void quantized_weights::describe_in(primitive_attr& attr) const {
    const auto mask = static_cast<int>(all_axes(get_desc().get_ndims()));
    detail::guarded([&] {
        const Dims groups{parts_.group_size, 1};
        attr.set_scales(EPIFUSE_ARG_WEIGHTS, mask, groups, parts_.scales.get_desc().get_data_type());
        Attributes& attributes = detail::state_of(attr).attributes;
        attributes.weights.zero_points.reset();
        if (parts_.zero_points)
            attr.set_zero_points(EPIFUSE_ARG_WEIGHTS, mask, groups,
                                 parts_.zero_points.get_desc().get_data_type());
        if (parts_.channel_order) attributes.orders_src = true;
        attributes.fpmath_applies_to_int = true;
    });
}

void quantized_weights::add_to(std::unordered_map<int, memory>& args, int key) const {
    get_desc();
    if (key != EPIFUSE_ARG_WEIGHTS && key != EPIFUSE_ARG_WEIGHTS_1)
        refuse_invalid("quantized weights cannot have the key {}: only EPIFUSE_ARG_WEIGHTS and _WEIGHTS_1",
                       key);
    detail::guarded([&] {
        const auto order = args.find(EPIFUSE_ARG_SRC_ORDER);
        if (key == EPIFUSE_ARG_WEIGHTS_1 && !args.contains(EPIFUSE_ARG_WEIGHTS))
            refuse_invalid("add the first weights of a gated matmul before the second");
        if (key == EPIFUSE_ARG_WEIGHTS_1 &&
            !have_same_bytes(order == args.end() ? memory() : order->second, parts_.channel_order))
            refuse_invalid(
                "the two weights of a gated matmul have different act-orders, so they need a matmul each");
        args[key] = parts_.weights;
        args[EPIFUSE_ARG_ATTR_SCALES | key] = parts_.scales;
        args[EPIFUSE_ARG_ATTR_ZERO_POINTS | key] = parts_.zero_points;
        if (parts_.channel_order) args[EPIFUSE_ARG_SRC_ORDER] = parts_.channel_order;
    });
}

}  // namespace epifuse
