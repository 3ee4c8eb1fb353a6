add_executable(epifuse-sweep main.cpp screen.cpp)
target_include_directories(epifuse-sweep PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(epifuse-sweep PRIVATE epifuse::epifuse epifuse_openmp epifuse_warnings fmt::fmt)
set_target_properties(epifuse-sweep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# These let the compiler call glibc's vector functions. They change no result.
set_source_files_properties(screen.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-fno-math-errno;-fno-trapping-math")

# The others have the math of one of these.
foreach(isa AVX2 AVX512_CORE AVX512_CORE_BF16)
    add_isa_tests(accuracy.sweep ${isa} epifuse-sweep ARGUMENTS 1009)
endforeach()
