add_executable(reorder-speed main.cpp)
target_link_libraries(reorder-speed PRIVATE epifuse::epifuse epifuse_warnings fmt::fmt epifuse_openmp)
set_target_properties(reorder-speed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
