# The objects are a target of their own so that tests can reach what the shared library hides.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS api/*.cpp core/*.cpp cpu/*.cpp ir/*.cpp jit/x64/*.cpp)
add_library(epifuse_objects OBJECT ${sources})
target_include_directories(epifuse_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(epifuse_objects PUBLIC fmt::fmt epifuse_openmp xbyak::xbyak PRIVATE epifuse_warnings)
# Constant folding must round as the generated code does.
target_compile_options(epifuse_objects PRIVATE -ffp-contract=off)
target_precompile_headers(epifuse_objects PRIVATE
    <algorithm> <array> <bit> <cmath> <functional> <memory> <mutex> <numeric> <optional> <span> <string>
    <unordered_map> <variant> <vector> <fmt/format.h>)
set_target_properties(epifuse_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

add_library(epifuse SHARED)
add_library(epifuse::epifuse ALIAS epifuse)
target_link_libraries(epifuse PRIVATE $<BUILD_INTERFACE:epifuse_objects>)
target_include_directories(epifuse PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(epifuse INTERFACE cxx_std_17)
set_target_properties(epifuse PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

install(TARGETS epifuse EXPORT epifuse)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/epifuse TYPE INCLUDE)
install(EXPORT epifuse NAMESPACE epifuse:: FILE epifuse-config.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/epifuse)
