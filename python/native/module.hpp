// The private module `epifuse._native`. python/epifuse/_native.pyi describes it.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <epifuse/epifuse.hpp>

namespace epifuse::python {

namespace nb = nanobind;

inline engine cpu() { return {engine::kind::cpu, 0}; }

/// Generated code, and the request that it is for.
struct Primitive {
    primitive_desc request;
    primitive code{request};
};

/// Python holds addresses as integers.
inline std::uintptr_t address_of(const void* data) { return reinterpret_cast<std::uintptr_t>(data); }
inline std::byte* data_at(std::uintptr_t address) {
    return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void define_tensors(nb::module_& module);
void define_attributes(nb::module_& module);
void define_primitives(nb::module_& module);
void define_sequence(nb::module_& module);

}  // namespace epifuse::python
