# Benchmarks that the driver cannot express.
function(add_speed_program name source)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE epifuse::epifuse epifuse_warnings fmt::fmt epifuse_openmp ${ARGN})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endfunction()

add_speed_program(reorder-speed reorder.cpp)
add_speed_program(runtime-rows-speed runtime_rows.cpp)
if(dnnl_FOUND)
    add_speed_program(program-speed programs.cpp DNNL::dnnl)
    target_link_options(program-speed PRIVATE LINKER:--allow-shlib-undefined)
endif()
