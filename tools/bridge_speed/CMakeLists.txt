if(NOT TARGET epifuse_dnnl)
    return()
endif()

# Written for oneDNN alone: nothing here includes or links Epifuse.
add_library(epifuse_onednn_layer STATIC layer.cpp)
target_include_directories(epifuse_onednn_layer PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(epifuse_onednn_layer PUBLIC DNNL::dnnl epifuse_warnings)
# oneDNN may need a newer libstdc++ than the compiler's. The run path finds that one, beside oneDNN.
target_link_options(epifuse_onednn_layer INTERFACE LINKER:--allow-shlib-undefined)
set_target_properties(epifuse_onednn_layer PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_executable(bridge-speed cliffs.cpp main.cpp)
target_link_libraries(bridge-speed PRIVATE epifuse_onednn_layer)
set_target_properties(bridge-speed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
