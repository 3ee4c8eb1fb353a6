# These replace the process's allocator, so they have a program of their own, which no sanitizer runs.
add_test_program(epifuse_fault_tests *.cpp)
target_link_libraries(epifuse_fault_tests PRIVATE epifuse_bench_core epifuse::epifuse epifuse_openmp epifuse_random_cases)
target_compile_options(epifuse_fault_tests PRIVATE -O0)
# The library must find the replacements.
set_target_properties(epifuse_fault_tests PROPERTIES ENABLE_EXPORTS ON)
foreach(isa IN LISTS EPIFUSE_INSTRUCTION_SETS)
    add_isa_tests(faults ${isa} epifuse_fault_tests NATIVE_ONLY)
endforeach()

add_test(NAME faults.perf_map COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/perf_map_test.sh $<TARGET_FILE:example_matmul>)
