add_library(epifuse_random_cases STATIC
    random_attention.cpp random_cases.cpp random_choices.cpp random_language_layers.cpp random_layers.cpp random_programs.cpp
    random_quantization.cpp random_shapes.cpp)
target_include_directories(epifuse_random_cases PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(epifuse_random_cases PRIVATE epifuse_warnings fmt::fmt)

add_executable(epifuse_bench_tests
    batch_file_test.cpp checker_test.cpp low_precision_test.cpp parse_test.cpp program_reference_test.cpp
    program_text_test.cpp random_test.cpp reference_test.cpp replay_test.cpp run_test.cpp)
target_link_libraries(epifuse_bench_tests PRIVATE
    epifuse_bench_core epifuse_random_cases epifuse::epifuse epifuse_warnings GTest::gtest_main)
target_precompile_headers(epifuse_bench_tests PRIVATE <filesystem> <fstream> <functional> <gtest/gtest.h>)

target_compile_options(epifuse_bench_tests PRIVATE -O0)

include(GoogleTest)
gtest_discover_tests(epifuse_bench_tests TEST_PREFIX bench. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
    PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

# The speed suites are found by name alone, and hold the cases that they should.
add_test(NAME bench.suites COMMAND epifuse-bench --mode=L
    --matmul --batch=matmul_transformer --batch=matmul_epilogue --batch=matmul_cliffs
    --conv --batch=conv_vision --batch=conv_cliffs --batch=odd_shapes)
set_tests_properties(bench.suites PROPERTIES PASS_REGULAR_EXPRESSION "failed:0 listed:266\n")

add_test(NAME bench.needs_no_onednn COMMAND ldd $<TARGET_FILE:epifuse-bench>)
set_tests_properties(bench.needs_no_onednn PROPERTIES PASS_REGULAR_EXPRESSION libepifuse FAIL_REGULAR_EXPRESSION libdnnl)

add_test(NAME bench.compare_script COMMAND ${PROJECT_SOURCE_DIR}/scripts/compare
    $<TARGET_FILE:epifuse-bench> --tax --fix-times-per-prb=2 --matmul 4x8:8x16 8x8:8x8)
set_tests_properties(bench.compare_script PROPERTIES
    PASS_REGULAR_EXPRESSION "\ngeomean +- +- +[0-9.]+ +[0-9.]+ "
    SKIP_REGULAR_EXPRESSION "this build has no oneDNN")
