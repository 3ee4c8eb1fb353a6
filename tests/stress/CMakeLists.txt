add_library(epifuse_stress STATIC search.cpp shrink.cpp trial.cpp)
target_link_libraries(epifuse_stress PUBLIC epifuse_bench_core epifuse::epifuse
    PRIVATE epifuse_random_cases epifuse_openmp epifuse_warnings fmt::fmt)
target_compile_options(epifuse_stress PUBLIC -O0)

add_executable(epifuse-stress main.cpp)
target_link_libraries(epifuse-stress PRIVATE epifuse_stress epifuse_warnings)
set_target_properties(epifuse-stress PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Each instruction set gets problems of its own.
set(seed 0)
foreach(isa IN LISTS EPIFUSE_INSTRUCTION_SETS)
    add_isa_tests(stress ${isa} epifuse-stress ARGUMENTS 1500 ${seed})
    math(EXPR seed "${seed} + 1500")
endforeach()

add_executable(epifuse_stress_tests search_test.cpp)
target_link_libraries(epifuse_stress_tests PRIVATE epifuse_stress epifuse_warnings GTest::gtest_main)
add_test(NAME stress.search COMMAND epifuse_stress_tests)
