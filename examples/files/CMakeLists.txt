# What the examples of whole models share.
find_package(nlohmann_json 3 REQUIRED)
add_library(example_files STATIC safetensors.cpp)
target_include_directories(example_files PUBLIC ..)
target_link_libraries(example_files PUBLIC fmt::fmt PRIVATE epifuse_warnings nlohmann_json::nlohmann_json)
