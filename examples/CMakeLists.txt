# Also a project of its own, to show how a program uses an installed Epifuse.
cmake_minimum_required(VERSION 3.25)
project(epifuse_examples LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
    find_package(epifuse REQUIRED)
endif()

add_executable(example_matmul matmul.cpp)
target_link_libraries(example_matmul PRIVATE epifuse::epifuse $<TARGET_NAME_IF_EXISTS:epifuse_warnings>)
# The library is C++20, but its headers ask no more of a program than this.
set_target_properties(example_matmul PROPERTIES CXX_STANDARD 17)

add_subdirectory(llama)
add_subdirectory(programs)
