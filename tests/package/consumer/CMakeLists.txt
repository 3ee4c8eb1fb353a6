# Someone else's project. It fetches Epifuse from EPIFUSE_URL if that is set, and finds an installed one if not.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(EPIFUSE_URL)
    include(FetchContent)
    FetchContent_Declare(epifuse GIT_REPOSITORY ${EPIFUSE_URL} GIT_TAG main)
    FetchContent_MakeAvailable(epifuse)
else()
    find_package(epifuse 0.1 REQUIRED COMPONENTS static)
endif()

add_executable(with_shared matmul.cpp)
target_link_libraries(with_shared PRIVATE epifuse::epifuse)
add_executable(with_static matmul.cpp)
target_link_libraries(with_static PRIVATE epifuse::epifuse_static)
