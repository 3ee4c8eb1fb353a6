// Descriptors, memory of the library's own, and other libraries' arrays.
#include <nanobind/ndarray.h>
#include <nanobind/operators.h>

#include <algorithm>
#include <array>

#include "module.hpp"

namespace epifuse::python {
namespace {

using Type = memory::data_type;
using Bytes = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

/// It keeps the elements alive.
struct Array {
    nb::ndarray<nb::ro, nb::device::cpu> elements;
};

std::optional<Type> element_type(const Array& array) {
    // By DLPack's codes and widths. Its booleans are bytes.
    static constexpr std::array<std::tuple<int, int, Type>, 9> types{{{0, 8, Type::s8},
                                                                      {0, 32, Type::s32},
                                                                      {1, 8, Type::u8},
                                                                      {2, 16, Type::f16},
                                                                      {2, 32, Type::f32},
                                                                      {4, 16, Type::bf16},
                                                                      {6, 8, Type::u8},
                                                                      {10, 8, Type::f8_e4m3},
                                                                      {12, 8, Type::f8_e5m2}}};
    const nb::dlpack::dtype given = array.elements.dtype();
    for (const auto& [code, bits, type] : types)
        if (given.code == code && given.bits == bits && given.lanes == 1) return type;
    return std::nullopt;
}

tensor_bytes bytes_in(const std::optional<Bytes>& array) {
    return array ? tensor_bytes{array->data(), array->nbytes()} : tensor_bytes{};
}

auto parts_of(const quantized_weights& weights) {
    const auto if_any = [](const memory& part) { return part ? std::optional(part) : std::nullopt; };
    return std::tuple(weights.get_weights(), weights.get_scales(), if_any(weights.get_zero_points()),
                      if_any(weights.get_channel_order()), weights.get_group_size());
}

void define_formats(nb::module_& module) {
    const nb::call_guard<nb::gil_scoped_release> without_gil;
    module.def(
        "pack_gguf",
        [](const memory::dims& sizes, int type, const Bytes& blocks) {
            return parts_of({cpu(), sizes, static_cast<gguf_type>(type), {blocks.data(), blocks.nbytes()}});
        },
        without_gil);
    module.def(
        "pack_gptq",
        [](const memory::dims& sizes, const Bytes& codes, const Bytes& zeros, const Bytes& scales,
           const std::optional<Bytes>& groups, memory::dim group, int bits, bool is_v2, Type scales_type) {
            return parts_of({cpu(), sizes,
                             gptq_layer{bytes_in(codes), bytes_in(zeros), bytes_in(scales), bytes_in(groups),
                                        group, bits, is_v2, scales_type}});
        },
        nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
        nb::arg(), without_gil);
    module.def(
        "pack_awq",
        [](const memory::dims& sizes, const Bytes& codes, const Bytes& zeros, const Bytes& scales,
           memory::dim group, Type scales_type) {
            return parts_of(
                {cpu(), sizes,
                 awq_layer{bytes_in(codes), bytes_in(zeros), bytes_in(scales), group, scales_type}});
        },
        without_gil);
}

/// A hash of a few places, spread evenly. Each costs a miss of the cache.
std::size_t sample(std::uintptr_t address, std::size_t bytes) {
    constexpr std::size_t places = 8;
    constexpr std::size_t piece = 32;
    std::array<char, places * piece> pieces{};
    const std::size_t length = std::min(piece, bytes);
    for (std::size_t place = 0; place < places; ++place)
        std::copy_n(data_at(address) + (bytes - length) * place / (places - 1), length,
                    reinterpret_cast<std::byte*>(pieces.data()) + place * piece);
    return std::hash<std::string_view>()({pieces.data(), pieces.size()});
}

}  // namespace

void define_tensors(nb::module_& module) {
    nb::enum_<Type>(module, "Type")
        .value("f32", Type::f32)
        .value("bf16", Type::bf16)
        .value("f16", Type::f16)
        .value("f8_e5m2", Type::f8_e5m2)
        .value("f8_e4m3", Type::f8_e4m3)
        .value("f4_e2m1", Type::f4_e2m1)
        .value("e8m0", Type::e8m0)
        .value("s32", Type::s32)
        .value("s8", Type::s8)
        .value("u8", Type::u8)
        .value("s4", Type::s4)
        .value("u4", Type::u4);

    nb::class_<memory::desc>(module, "Desc")
        .def(nb::init<const memory::dims&, Type, const memory::dims&>())
        .def_static("open", [](const memory::dims& sizes,
                               Type type) { return memory::desc(sizes, type, memory::format_tag::any); })
        .def_prop_ro("sizes", &memory::desc::get_dims)
        .def_prop_ro("type", [](const memory::desc& desc) { return desc.get_data_type(); })
        .def_prop_ro("nbytes", [](const memory::desc& desc) { return desc.get_size(); })
        .def(
            "__eq__", [](const memory::desc& a, const memory::desc& b) { return a == b; }, nb::is_operator())
        .def("__hash__", [](const memory::desc& desc) { return desc.get_size(); });

    nb::class_<memory>(module, "Memory")
        .def("__init__", [](memory* self, const memory::desc& desc) { new (self) memory(desc, cpu()); })
        .def_prop_ro("desc", &memory::get_desc)
        .def_prop_ro("address", [](const memory& tensor) { return address_of(tensor.get_data_handle()); });

    nb::class_<Array>(module, "Array")
        .def_static(
            "to_read", [](const decltype(Array::elements)& given) { return Array{given}; },
            nb::arg().noconvert())
        .def_static(
            "to_write",
            [](const nb::ndarray<nb::device::cpu>& given) { return Array{decltype(Array::elements)(given)}; },
            nb::arg().noconvert())
        .def_prop_ro("address", [](const Array& array) { return address_of(array.elements.data()); })
        .def_prop_ro("type", element_type)
        .def_prop_ro("sizes",
                     [](const Array& array) {
                         return memory::dims(array.elements.shape_ptr(),
                                             array.elements.shape_ptr() + array.elements.ndim());
                     })
        .def_prop_ro("strides", [](const Array& array) {
            return memory::dims(array.elements.stride_ptr(),
                                array.elements.stride_ptr() + array.elements.ndim());
        });

    module.def("sample", sample);
    define_formats(module);
}

}  // namespace epifuse::python
