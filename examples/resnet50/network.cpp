#include "network.hpp"

#include <algorithm>
#include <unordered_map>

#include "pooling.hpp"

// The whole difference between the two builds.
#ifdef RESNET50_ONEDNN
#include <oneapi/dnnl/dnnl.hpp>
using namespace dnnl;
#define ARG(name) DNNL_ARG_##name
#else
#include <epifuse/epifuse.hpp>
using namespace epifuse;
#define ARG(name) EPIFUSE_ARG_##name
#endif

namespace resnet50 {
namespace {

using Tag = memory::format_tag;
using Type = memory::data_type;

enum class Activation { none, relu };

/// Lays the network out as a list of steps. Each layer's method appends its step, and returns its output.
class Steps {
public:
    Steps(const Model& model, Type type) : type_(type) {
        memory x = max_pooling(convolution(model.stem, input_, Activation::relu));
        for (const Bottleneck& block : model.blocks) {
            const memory reduced = convolution(block.reduce, x, Activation::relu);
            const memory filtered = convolution(block.filter, reduced, Activation::relu);
            if (block.shortcut) x = convolution(*block.shortcut, x, Activation::none);
            x = convolution(block.expand, filtered, Activation::relu, x);
        }
        logits_ = classifier(model.classifier, average_pooling(x));
    }

    std::vector<float> operator()(const Image& image) {
        std::ranges::copy(image, static_cast<float*>(input_.get_data_handle()));
        for (const auto& step : steps_) step();
        const auto* logits = static_cast<const float*>(logits_.get_data_handle());
        return {logits, logits + logits_.get_desc().get_dims()[1]};
    }

private:
    /// activation(convolution + bias + residual), as one primitive. The result overwrites the residual.
    memory convolution(const Layer& layer, const memory& x, Activation activation,
                       const memory& residual = {}) {
        post_ops epilogue;
        if (residual) epilogue.append_sum();
        if (activation == Activation::relu) epilogue.append_eltwise(algorithm::eltwise_relu, 0, 0);
        primitive_attr attr;
        attr.set_post_ops(epilogue);

        const memory::dims src = x.get_desc().get_dims();
        const memory::dim side = strided_side(src[2], layer.stride), padding = layer.weights.shape[2] / 2;
        const convolution_forward::primitive_desc plan(
            cpu_, prop_kind::forward_inference, algorithm::convolution_auto, any_layout(src),
            any_layout(layer.weights.shape), row_major(layer.bias.shape),
            any_layout({1, layer.outputs(), side, side}), {layer.stride, layer.stride}, {padding, padding},
            {padding, padding}, attr);
        memory y = residual ? converted(residual, plan.dst_desc()) : memory(plan.dst_desc(), cpu_);
        append_layer(plan, layer, x, y);
        return y;
    }

    memory classifier(const Layer& layer, const memory& x) {
        memory y(row_major({1, layer.outputs()}), cpu_);
        const inner_product_forward::primitive_desc plan(
            cpu_, prop_kind::forward_inference, any_layout(x.get_desc().get_dims()),
            any_layout(layer.weights.shape), row_major(layer.bias.shape), y.get_desc());
        append_layer(plan, layer, x, y);
        return y;
    }

    memory max_pooling(const memory& input) {
        const memory::dims sizes = input.get_desc().get_dims();
        const memory::dim side = strided_side(sizes[2], max_pool_stride);
        const memory x = converted(input, {sizes, type_, Tag::nhwc});
        memory y({{1, sizes[1], side, side}, type_, Tag::nhwc}, cpu_);
        if (type_ == Type::f32)
            append_pooling(max_pool<float>, x, y);
        else
            append_pooling(max_pool<std::int16_t>, x, y);
        return y;
    }

    memory average_pooling(const memory& input) {
        const memory::dims sizes = input.get_desc().get_dims();
        memory y(row_major({1, sizes[1]}), cpu_);
        append_pooling(average_pool, converted(input, {sizes, Type::f32, Tag::nhwc}), y);
        return y;
    }

    /// `x` itself if it has that type and layout, and otherwise a copy that each inference makes.
    memory converted(const memory& x, const memory::desc& wanted) {
        if (x.get_desc() == wanted) return x;
        memory y(wanted, cpu_);
        append(reorder(x, y), {{ARG(FROM), x}, {ARG(TO), y}});
        return y;
    }

    /// A copy of `tensor` in the type and layout that a primitive chose, made once.
    memory packed(const Tensor& tensor, const memory::desc& wanted) {
        memory plain(row_major(tensor.shape), cpu_, const_cast<float*>(tensor.values.data()));
        memory result(wanted, cpu_);
        reorder(plain, result).execute(queue_, plain, result);
        queue_.wait();
        return result;
    }

    template <class Plan>
    void append_layer(const Plan& plan, const Layer& layer, const memory& x, const memory& y) {
        append(primitive(plan), {{ARG(SRC), converted(x, plan.src_desc())},
                                 {ARG(WEIGHTS), packed(layer.weights, plan.weights_desc())},
                                 {ARG(BIAS), packed(layer.bias, plan.bias_desc())},
                                 {ARG(DST), y}});
    }

    void append(const primitive& step, const std::unordered_map<int, memory>& arguments) {
        steps_.emplace_back([step, arguments, queue = queue_]() mutable {
            step.execute(queue, arguments);
            queue.wait();
        });
    }

    template <class T>
    void append_pooling(void (*pool)(const T*, T*, memory::dim, memory::dim), const memory& x,
                        const memory& y) {
        steps_.emplace_back([pool, x, y, sizes = x.get_desc().get_dims()] {
            pool(static_cast<const T*>(x.get_data_handle()), static_cast<T*>(y.get_data_handle()), sizes[2],
                 sizes[1]);
        });
    }

    memory::desc any_layout(const memory::dims& sizes) const { return {sizes, type_, Tag::any}; }
    static memory::desc row_major(const memory::dims& sizes) { return {sizes, Type::f32, memory::dims{}}; }

    Type type_;
    engine cpu_{engine::kind::cpu, 0};
    stream queue_{cpu_};
    memory input_{row_major({1, image_channels, image_side, image_side}), cpu_};
    memory logits_;
    std::vector<std::function<void()>> steps_;
};

}  // namespace

Network build_network(const Model& model, Precision precision) {
    return Steps(model, precision == Precision::bf16 ? Type::bf16 : Type::f32);
}

}  // namespace resnet50
