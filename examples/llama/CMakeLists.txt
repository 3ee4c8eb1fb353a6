add_executable(example_llama decoder_layer.cpp main.cpp plain_layer.cpp)
target_link_libraries(example_llama PRIVATE epifuse::epifuse $<TARGET_NAME_IF_EXISTS:epifuse_warnings>)
set_target_properties(example_llama PROPERTIES CXX_STANDARD 17)
