#include "module.hpp"

namespace epifuse::python {
namespace {

using Desc = const memory::desc&;
using Sizes = const memory::dims&;
using Attributes = const primitive_attr&;

template <class Product>
Primitive make_product(Desc src, Desc weights, Desc dst, Attributes attr) {
    return {typename Product::primitive_desc(cpu(), src, weights, dst, attr)};
}

template <class Layer, algorithm how>
Primitive make_layer(Desc src, Desc weights, Desc dst, Sizes strides, Sizes gaps, Sizes before, Sizes after,
                     Attributes attr) {
    return {typename Layer::primitive_desc(cpu(), prop_kind::forward_inference, how, src, weights, dst,
                                           strides, gaps, before, after, attr)};
}

}  // namespace

void define_primitives(nb::module_& module) {
    using enum algorithm;
    nb::class_<Primitive>(module, "Primitive").def("desc_of", [](const Primitive& made, int key) {
        return made.request.query_md(query::exec_arg_md, key);
    });

    module.def("matmul", make_product<matmul>);
    module.def("gated_matmul", make_product<gated_matmul>);
    module.def("convolution", make_layer<convolution_forward, convolution_auto>);
    module.def("direct_convolution", make_layer<convolution_forward, convolution_direct>);
    module.def("deconvolution", make_layer<deconvolution_forward, deconvolution_direct>);
    module.def("attention", [](Desc queries, Desc keys, Desc values, Desc dst, Attributes attr) {
        return Primitive{attention::primitive_desc(cpu(), queries, keys, values, dst, attr)};
    });
    module.def("elementwise", [](Desc dst, Attributes attr) {
        return Primitive{epilogue::primitive_desc(cpu(), memory::desc(), dst, attr)};
    });
    module.def("reorder", [](Desc src, Desc dst, Attributes attr) {
        return Primitive{reorder::primitive_desc(cpu(), src, cpu(), dst, attr)};
    });
}

}  // namespace epifuse::python
