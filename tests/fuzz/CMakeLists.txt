# Only clang has libFuzzer, so scripts/sanitize alone builds these.
foreach(name descriptors parsers verbose_log)
    add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
    target_link_libraries(fuzz_${name} PRIVATE epifuse_bench_core epifuse::epifuse epifuse_warnings)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
