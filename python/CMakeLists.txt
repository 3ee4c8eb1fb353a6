# The extension module of the Python package. It holds the whole library, and needs nothing of PyTorch's.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# nanobind's own files are not ours to join, or to lint.
set(CMAKE_UNITY_BUILD OFF)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS
    native/attributes.cpp native/module.cpp native/primitives.cpp native/sequence.cpp native/tensors.cpp)
set_target_properties(_native PROPERTIES UNITY_BUILD ON)
target_link_libraries(_native PRIVATE epifuse::epifuse_static epifuse_warnings)
# Another copy of the library may be in the process.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
install(TARGETS _native LIBRARY DESTINATION epifuse)
