find_package(zydis CONFIG REQUIRED)
find_program(QEMU qemu-x86_64 REQUIRED)
include(GoogleTest)

add_subdirectory(bench)
add_subdirectory(emulator)
add_subdirectory(fuzz)
add_subdirectory(minilm)
add_subdirectory(package)
add_subdirectory(resnet50)
add_subdirectory(stress)
add_subdirectory(sweep)

function(add_test_program name)
    list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
    file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
    add_executable(${name} ${sources})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(${name} PRIVATE epifuse_warnings GTest::gmock_main)
    target_precompile_headers(${name} PRIVATE <gmock/gmock.h> <gtest/gtest.h> <cmath> <random>)
endfunction()

# What the shared library hides.
add_test_program(epifuse_internal_tests cpu/*.cpp ir/*.cpp jit/*.cpp)
target_compile_options(epifuse_internal_tests PRIVATE -O1)
target_link_libraries(epifuse_internal_tests PRIVATE epifuse_objects epifuse_bench_core Zydis::Zydis)
target_compile_definitions(epifuse_internal_tests PRIVATE EPIFUSE_CASES="${PROJECT_SOURCE_DIR}/benchdnn_cases")
gtest_discover_tests(epifuse_internal_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
    PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

# What users see, once on each instruction set. Optimising these takes far longer than running them.
add_test_program(epifuse_api_tests api/*.cpp)
target_link_libraries(epifuse_api_tests PRIVATE epifuse::epifuse epifuse_openmp)
target_compile_options(epifuse_api_tests PRIVATE -O0)
foreach(isa IN LISTS EPIFUSE_INSTRUCTION_SETS)
    add_isa_tests(api ${isa} epifuse_api_tests)
endforeach()

add_test(NAME api.flush_subnormals COMMAND epifuse_api_tests --gtest_filter=Subnormals.*)
set_tests_properties(api.flush_subnormals PROPERTIES
    ENVIRONMENT EPIFUSE_FLUSH_SUBNORMALS=1 PASS_REGULAR_EXPRESSION "PASSED  . 1 test")

add_test(NAME api.verbose COMMAND epifuse_api_tests --gtest_filter=Slips.Verbose*)
set_tests_properties(api.verbose PROPERTIES ENVIRONMENT EPIFUSE_VERBOSE=1 PASS_REGULAR_EXPRESSION "PASSED  . 1 test")

add_subdirectory(faults)
if(EPIFUSE_OPENCL)
    add_subdirectory(gpu)
endif()
if(dnnl_FOUND)
    find_package(Python3 3.11 REQUIRED)
    add_test(NAME report COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/report/report_test.py ${PROJECT_BINARY_DIR})
    set_tests_properties(report PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tools/report)
endif()
add_test(NAME includes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/includes_test.sh ${PROJECT_SOURCE_DIR})

add_test(NAME example.matmul COMMAND example_matmul)
set_tests_properties(example.matmul PROPERTIES PASS_REGULAR_EXPRESSION "^7 0 4 0\n$")
foreach(name swiglu attention_scores gelu_with_input fp8_with_amax norm_and_softmax embedding_and_rotation
        dynamic_int8 paged_attention after_openblas experts llama)
    add_test(NAME example.${name} COMMAND example_${name})
endforeach()
add_test(NAME example.verbose COMMAND example_matmul)
set_tests_properties(example.verbose PROPERTIES ENVIRONMENT EPIFUSE_VERBOSE=1
    PASS_REGULAR_EXPRESSION "^epifuse_verbose,exec,cpu,matmul,jit:[a-z0-9_]+,dst: f32 2x2[^,\n]+,[0-9.e-]+\n7 0 4 0\n$")
add_test(NAME example.without_avx2 COMMAND ${QEMU} -cpu Nehalem $<TARGET_FILE:example_matmul>)
set_tests_properties(example.without_avx2 PROPERTIES PASS_REGULAR_EXPRESSION "needs AVX2, and this processor lacks it")
add_test(NAME example.in_manual COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/samples_test.sh ${PROJECT_SOURCE_DIR})
