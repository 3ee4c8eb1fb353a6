add_executable(epifuse-sweep main.cpp screen.cpp)
target_include_directories(epifuse-sweep PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(epifuse-sweep PRIVATE epifuse::epifuse epifuse_openmp epifuse_warnings fmt::fmt)
set_target_properties(epifuse-sweep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# These let the compiler call glibc's vector functions. They change no result.
set_source_files_properties(screen.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-fno-math-errno;-fno-trapping-math")

add_test(NAME accuracy.sweep COMMAND epifuse-sweep 1009)
set_tests_properties(accuracy.sweep PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
