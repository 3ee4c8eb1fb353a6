add_library(epifuse_interpreter OBJECT
    counts.cpp decode.cpp float_operations.cpp integer_operations.cpp interpreter.cpp lane_moves.cpp permission.cpp
    tile_unit.cpp)
target_include_directories(epifuse_interpreter PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(epifuse_interpreter PUBLIC Zydis::Zydis fmt::fmt PRIVATE epifuse_warnings)
# With generic tuning, a register is copied in 16-byte pieces, and each 32-byte load of it then stalls.
target_compile_options(epifuse_interpreter PRIVATE
    -O3 -mavx2 -mfma -mf16c -mtune=skylake-avx512 -ffp-contract=off -fno-math-errno -fno-trapping-math)
set_target_properties(epifuse_interpreter PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

# A second libepifuse, of the same objects but for the one that asks about the host. A program that finds it first
# runs its kernels in the interpreter.
add_library(epifuse_emulated SHARED hooks.cpp host.cpp
    $<FILTER:$<TARGET_OBJECTS:epifuse_objects>,EXCLUDE,/host\\.cpp>)
# Through an interface, the objects' dependencies come without the objects.
add_library(epifuse_dependencies INTERFACE)
target_link_libraries(epifuse_dependencies INTERFACE epifuse_objects)
target_link_libraries(epifuse_emulated PRIVATE epifuse_dependencies epifuse_interpreter epifuse_warnings)
target_link_options(epifuse_emulated PRIVATE LINKER:-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    LINKER:--wrap=mprotect,--wrap=munmap)
set_target_properties(epifuse_emulated PROPERTIES OUTPUT_NAME epifuse SOVERSION ${PROJECT_VERSION_MAJOR} CXX_VISIBILITY_PRESET hidden)

# These two are linked to the emulator, and so always run in it.
add_library(epifuse_counting STATIC count_case.cpp)
target_link_libraries(epifuse_counting PUBLIC epifuse_bench_core epifuse_emulated fmt::fmt PRIVATE epifuse_warnings)
add_executable(epifuse-count count_main.cpp)
target_link_libraries(epifuse-count PRIVATE epifuse_counting epifuse_warnings)
set_target_properties(epifuse-count PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_test(NAME emulator.count COMMAND epifuse-count --matmul --dt=bf16 --wtag=any 32x64:64x32)
set_tests_properties(emulator.count PROPERTIES PASS_REGULAR_EXPRESSION "\n +8 +1.00 +1.00 +0 +1 ")

add_executable(epifuse_tile_tests permission_test.cpp tile_counts_test.cpp ../cpu/suite_balance_test.cpp)
target_include_directories(epifuse_tile_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(epifuse_tile_tests PRIVATE epifuse_counting epifuse_openmp epifuse_warnings GTest::gmock_main)
target_compile_definitions(epifuse_tile_tests PRIVATE EPIFUSE_CASES="${PROJECT_SOURCE_DIR}/benchdnn_cases")
target_compile_options(epifuse_tile_tests PRIVATE -O0)
# Each test has a process of its own, since the permission lasts.
gtest_discover_tests(epifuse_tile_tests TEST_PREFIX tiles. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
    PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

add_executable(epifuse_emulator_tests interpreter_test.cpp tile_unit_test.cpp)
target_link_libraries(epifuse_emulator_tests PRIVATE
    epifuse_interpreter epifuse_objects epifuse_bench_core epifuse_warnings GTest::gtest_main)
target_compile_options(epifuse_emulator_tests PRIVATE -O0)
add_test(NAME emulator COMMAND epifuse_emulator_tests)
