#include "module.hpp"

namespace epifuse::python {
namespace {

void define_errors(nb::module_& module) {
    const nb::object type = nb::steal(PyErr_NewExceptionWithDoc(
        "epifuse.Error", "A request that has no meaning, is past a limit, or is not implemented.",
        PyExc_ValueError, nullptr));
    module.attr("Error") = type;
    nb::register_exception_translator(
        [](const std::exception_ptr& thrown, void* refusal) {
            try {
                std::rethrow_exception(thrown);
            } catch (const error& failure) {
                PyErr_SetString(failure.status == epifuse_out_of_memory ? PyExc_MemoryError
                                                                        : static_cast<PyObject*>(refusal),
                                failure.what());
            }
        },
        type.ptr());
}

void define_keys(nb::module_& module) {
    for (const auto& [name, key] : {std::pair("SRC", EPIFUSE_ARG_SRC),
                                    {"DST", EPIFUSE_ARG_DST},
                                    {"WEIGHTS", EPIFUSE_ARG_WEIGHTS},
                                    {"SECOND_WEIGHTS", EPIFUSE_ARG_WEIGHTS_1},
                                    {"KEYS", EPIFUSE_ARG_KEYS},
                                    {"VALUES", EPIFUSE_ARG_VALUES},
                                    {"SRC_ORDER", EPIFUSE_ARG_SRC_ORDER},
                                    {"SCALES", EPIFUSE_ARG_ATTR_SCALES},
                                    {"ZERO_POINTS", EPIFUSE_ARG_ATTR_ZERO_POINTS}})
        module.attr(name) = key;
}

}  // namespace
}  // namespace epifuse::python

NB_MODULE(_native, module) {
    using namespace epifuse::python;  // NOLINT(google-build-using-namespace)
    define_errors(module);
    define_keys(module);
    define_tensors(module);
    define_attributes(module);
    define_primitives(module);
    define_sequence(module);
}
