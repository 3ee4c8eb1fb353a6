add_library(epifuse_interpreter OBJECT
    decode.cpp float_operations.cpp integer_operations.cpp interpreter.cpp lane_moves.cpp)
target_include_directories(epifuse_interpreter PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(epifuse_interpreter PUBLIC Zydis::Zydis fmt::fmt PRIVATE epifuse_warnings)
target_compile_options(epifuse_interpreter PRIVATE -O3 -mavx2 -mfma -mf16c -ffp-contract=off -fno-math-errno -fno-trapping-math)
set_target_properties(epifuse_interpreter PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

# A second libepifuse, of the same objects but for the one that asks about the host. A program that finds it first
# runs its kernels in the interpreter.
add_library(epifuse_emulated SHARED hooks.cpp host.cpp
    $<FILTER:$<TARGET_OBJECTS:epifuse_objects>,EXCLUDE,/host\\.cpp>)
# Through an interface, the objects' dependencies come without the objects.
add_library(epifuse_dependencies INTERFACE)
target_link_libraries(epifuse_dependencies INTERFACE epifuse_objects)
target_link_libraries(epifuse_emulated PRIVATE epifuse_dependencies epifuse_interpreter epifuse_warnings)
target_link_options(epifuse_emulated PRIVATE LINKER:-z,nodelete LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map
    LINKER:--wrap=mprotect,--wrap=munmap)
set_target_properties(epifuse_emulated PROPERTIES OUTPUT_NAME epifuse SOVERSION ${PROJECT_VERSION_MAJOR} CXX_VISIBILITY_PRESET hidden)

add_executable(epifuse_emulator_tests interpreter_test.cpp)
target_link_libraries(epifuse_emulator_tests PRIVATE
    epifuse_interpreter epifuse_objects epifuse_bench_core epifuse_warnings GTest::gtest_main)
target_compile_options(epifuse_emulator_tests PRIVATE -O0)
add_test(NAME emulator COMMAND epifuse_emulator_tests)
