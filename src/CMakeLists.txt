# Both libraries are made of these objects, and through them tests reach what the shared one hides.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS api/*.cpp core/*.cpp cpu/*.cpp formats/*.cpp gpu/*.cpp ir/*.cpp jit/*.cpp request/*.cpp)
if(EPIFUSE_OPENCL)
    list(FILTER sources EXCLUDE REGEX /gpu/no_runtime.cpp$)
else()
    list(FILTER sources EXCLUDE REGEX "/(gpu/runtime/[^/]+|api/ocl_interop.cpp)$")
endif()
add_library(epifuse_objects OBJECT ${sources})
target_include_directories(epifuse_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(epifuse_objects PUBLIC epifuse_openmp xbyak::xbyak PRIVATE epifuse_warnings)
# Constant folding must round as the generated code does.
target_compile_options(epifuse_objects PRIVATE -ffp-contract=off)
target_precompile_headers(epifuse_objects PRIVATE
    <algorithm> <array> <bit> <cmath> <functional> <memory> <mutex> <numeric> <optional> <span> <string>
    <unordered_map> <variant> <vector> <fmt/format.h>)
set_target_properties(epifuse_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# OpenCL's bindings are configured by macros, and the tests' emulator leaves out the object of host.cpp.
set_source_files_properties(gpu/runtime/objects.cpp jit/x64/host.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(epifuse SHARED)
target_link_libraries(epifuse PRIVATE epifuse_objects)
set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
# It is never unloaded, since that would take OpenMP's code from under the threads that wait in it.
target_link_options(epifuse PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(epifuse PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})

add_library(epifuse_static STATIC $<TARGET_OBJECTS:epifuse_objects>)
target_link_libraries(epifuse_static PRIVATE ${openmp_flags})
set_target_properties(epifuse_static PROPERTIES OUTPUT_NAME epifuse)

foreach(library epifuse epifuse_static)
    add_library(epifuse::${library} ALIAS ${library})
    target_include_directories(${library} PUBLIC
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_compile_features(${library} INTERFACE cxx_std_17)
endforeach()

# Links a library that users of the static one must link too, and records how package.cmake lets them find it.
function(link_dependency target cmake_package pkg_config_module)
    target_link_libraries(epifuse_objects PUBLIC ${target})
    target_link_libraries(epifuse_static PRIVATE ${target})
    set_property(TARGET epifuse_static APPEND PROPERTY NEEDED_PACKAGES ${cmake_package})
    set_property(TARGET epifuse_static APPEND PROPERTY NEEDED_MODULES ${pkg_config_module})
endfunction()

link_dependency(fmt::fmt fmt fmt)
if(EPIFUSE_OPENCL)
    link_dependency(OpenCL::OpenCL OpenCL OpenCL)
    target_compile_definitions(epifuse_objects PRIVATE CL_TARGET_OPENCL_VERSION=120)
endif()
