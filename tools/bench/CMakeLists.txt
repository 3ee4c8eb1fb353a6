# Everything but main. It takes only the library's headers, so that its users choose what to link.
add_library(epifuse_bench_core STATIC
    run.cpp
    backend/arguments.cpp
    backend/epifuse_backend.cpp
    backend/program.cpp
    backend/tiled_epilogue.cpp
    check/check_case.cpp
    check/check_onednn.cpp
    check/child_process.cpp
    check/compare.cpp
    check/onednn_faults.cpp
    check/outputs.cpp
    data/attention_inputs.cpp
    data/buffer.cpp
    data/dynamic_src.cpp
    data/fill_plan.cpp
    data/inputs.cpp
    data/layout.cpp
    data/tensor.cpp
    data/widest_spreads.cpp
    parse/attention.cpp
    parse/batch_file.cpp
    parse/case_options.cpp
    parse/case_settings.cpp
    parse/command_line.cpp
    parse/descriptor.cpp
    parse/expression.cpp
    parse/fields.cpp parse/groups.cpp
    parse/layer_descriptor.cpp
    parse/post_ops.cpp
    parse/program.cpp
    parse/quantization.cpp
    parse/run_options.cpp
    parse/runtime_dims.cpp
    parse/scanner.cpp
    parse/tags.cpp
    parse/tensor_options.cpp
    parse/text.cpp
    perf/contender.cpp
    perf/pinned_threads.cpp
    perf/time_case.cpp
    problem/attention.cpp
    problem/data_type.cpp
    reference/attention.cpp
    reference/block_scales.cpp
    reference/conversion.cpp
    reference/dynamic_src.cpp
    reference/epilogue.cpp
    reference/functions.cpp reference/groups.cpp
    reference/program.cpp
    reference/reduction.cpp
    reference/sums.cpp
    reference/winograd.cpp
    replay/logged_call.cpp
    replay/replay.cpp
    replay/verbose_log.cpp
    report/comparison_table.cpp
    report/crash_note.cpp
    report/help.cpp
    report/perf_template.cpp
    report/reporter.cpp
    report/summary_table.cpp)
target_compile_features(epifuse_bench_core PUBLIC cxx_std_20)
target_include_directories(epifuse_bench_core PUBLIC ${PROJECT_SOURCE_DIR}/tools ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(epifuse_bench_core PRIVATE epifuse_openmp epifuse_warnings fmt::fmt)
target_precompile_headers(epifuse_bench_core PRIVATE
    <algorithm> <array> <cmath> <functional> <map> <memory> <optional> <span> <stdexcept> <string> <vector>
    <fmt/core.h>)
# The reference rounds where it says it does, and nowhere else.
target_compile_options(epifuse_bench_core PRIVATE -ffp-contract=off)

if(dnnl_FOUND)
    target_sources(epifuse_bench_core PRIVATE backend/onednn_backend.cpp)
    set_source_files_properties(backend/onednn_backend.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    target_link_libraries(epifuse_bench_core PRIVATE DNNL::dnnl)
    # oneDNN may need a newer libstdc++ than the compiler's. The run path finds that one, beside oneDNN.
    target_link_options(epifuse_bench_core INTERFACE LINKER:--allow-shlib-undefined)
else()
    target_sources(epifuse_bench_core PRIVATE backend/onednn_absent.cpp)
endif()

# The batch files are found from the binary, in the build tree as in an installation.
set(cases_destination ${CMAKE_INSTALL_DATADIR}/epifuse/benchdnn_cases)
file(RELATIVE_PATH cases_from_binary ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/epifuse/benchdnn_cases)
set_source_files_properties(parse/batch_file.cpp PROPERTIES
    COMPILE_DEFINITIONS EPIFUSE_BENCH_CASES_FROM_BINARY="${cases_from_binary}")
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/epifuse)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/benchdnn_cases ${PROJECT_BINARY_DIR}/share/epifuse/benchdnn_cases SYMBOLIC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/benchdnn_cases/ DESTINATION ${cases_destination}
    PATTERN CMakeLists.txt EXCLUDE)

file(RELATIVE_PATH library_from_binary ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
function(add_driver name)
    add_executable(${name} main.cpp)
    target_link_libraries(${name} PRIVATE epifuse_bench_core epifuse::epifuse epifuse_warnings)
    set_target_properties(${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
        INSTALL_RPATH $ORIGIN/${library_from_binary})
    install(TARGETS ${name})
endfunction()

add_driver(epifuse-bench)
if(dnnl_FOUND)
    # With its own definitions, the linker takes nothing of oneDNN from the archive, and drops the library.
    target_sources(epifuse-bench PRIVATE backend/onednn_elsewhere.cpp)
    target_link_options(epifuse-bench PRIVATE LINKER:--as-needed)

    add_driver(epifuse-bench-onednn)
    add_dependencies(epifuse-bench epifuse-bench-onednn)
    get_target_property(dnnl_library DNNL::dnnl LOCATION)
    cmake_path(GET dnnl_library PARENT_PATH dnnl_folder)
    set_property(TARGET epifuse-bench-onednn APPEND PROPERTY INSTALL_RPATH ${dnnl_folder})
endif()
