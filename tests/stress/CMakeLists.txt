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

# These get their forms by chance, so that small problems reach those that are meant for large ones.
set(trials 1500)
add_executable(epifuse_reach_tests reach_test.cpp)
target_link_libraries(epifuse_reach_tests PRIVATE epifuse_stress epifuse_warnings GTest::gtest_main)
target_compile_definitions(epifuse_reach_tests PRIVATE EPIFUSE_FIRST_SEED=${seed} EPIFUSE_TRIALS=${trials})
foreach(isa IN LISTS EPIFUSE_INSTRUCTION_SETS)
    add_isa_tests(stress.forms ${isa} epifuse-stress FORM random ARGUMENTS ${trials} ${seed})
    add_isa_tests(stress.reach ${isa} epifuse_reach_tests FORM random)
endforeach()

add_executable(epifuse_stress_tests search_test.cpp)
target_link_libraries(epifuse_stress_tests PRIVATE epifuse_stress epifuse_warnings GTest::gtest_main)
add_test(NAME stress.search COMMAND epifuse_stress_tests)
