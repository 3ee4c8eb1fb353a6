cmake_minimum_required(VERSION 3.25)
project(epifuse VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Matmul and convolution with any epilogue fused into the kernel")

option(EPIFUSE_BUILD_TOOLS "Build epifuse-bench, the examples, and the bridge if oneDNN is found" ${PROJECT_IS_TOP_LEVEL})
option(EPIFUSE_BUILD_TESTS "Build the tests; they need the tools" ${PROJECT_IS_TOP_LEVEL})
option(EPIFUSE_OPENCL "Build the GPU engine, which needs OpenCL's loader and C++ bindings" ON)
option(EPIFUSE_PYTHON "Build the Python package's module, as pip does" OFF)
option(EPIFUSE_WERROR "Treat warnings as errors" OFF)

# These reach the whole build tree, so they are a parent project's to choose.
if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
    endif()
endif()
# Generated code does the work, so -O3 would only make the build slower and the library larger.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

include(GNUInstallDirs)
find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED)
find_package(xbyak CONFIG REQUIRED)
if(EPIFUSE_OPENCL)
    find_package(OpenCL REQUIRED)
endif()

add_library(epifuse_warnings INTERFACE)
target_compile_options(epifuse_warnings INTERFACE -Wall -Wextra -Wshadow -Wpedantic $<$<BOOL:${EPIFUSE_WERROR}>:-Werror>)

# OpenMP goes by flag, not by the path of its library: beside oneDNN there may be a newer one that must win.
separate_arguments(openmp_flags NATIVE_COMMAND "${OpenMP_CXX_FLAGS}")
add_library(epifuse_openmp INTERFACE)
target_compile_options(epifuse_openmp INTERFACE ${openmp_flags})
target_link_options(epifuse_openmp INTERFACE ${openmp_flags})

# Most of the compile time goes into the same headers and templates, so files are compiled in batches.
if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
    set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
endif()

add_subdirectory(src)
if(EPIFUSE_PYTHON)
    add_subdirectory(python)
elseif(PROJECT_IS_TOP_LEVEL)
    include(cmake/package.cmake)
endif()

if(EPIFUSE_BUILD_TOOLS)
    # The bridge needs oneDNN's headers, and the rest only compares with it. The library never links it.
    find_package(dnnl 3 CONFIG QUIET)
    add_subdirectory(tools/bench)
    add_subdirectory(tools/pytorch)
    add_subdirectory(tools/speed)
    add_subdirectory(src/bridge)
    add_subdirectory(examples)
    add_subdirectory(examples/files)
    add_subdirectory(examples/minilm)
    add_subdirectory(examples/resnet50)
endif()

if(EPIFUSE_BUILD_TOOLS AND EPIFUSE_BUILD_TESTS)
    find_package(GTest REQUIRED)
    enable_testing()
    include(tests/instruction_sets.cmake)
    add_subdirectory(tests)
    add_subdirectory(tests/bridge)
    add_subdirectory(benchdnn_cases)
endif()
