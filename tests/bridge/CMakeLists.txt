if(NOT TARGET epifuse_dnnl)
    return()
endif()
# Optimising these takes far longer than running them.
add_compile_options(-O0)

add_executable(epifuse_bridge_tests handles_test.cpp left_test.cpp taken_test.cpp observe.cpp)
target_link_libraries(epifuse_bridge_tests PRIVATE epifuse_onednn_only GTest::gmock_main)
target_precompile_headers(epifuse_bridge_tests PRIVATE <gmock/gmock.h> <oneapi/dnnl/dnnl.hpp>)
add_test(NAME bridge.requests COMMAND ${CMAKE_COMMAND} -E env
    LD_PRELOAD=$<TARGET_FILE:epifuse_dnnl> EPIFUSE_BRIDGE=all EPIFUSE_VERBOSE=1 $<TARGET_FILE:epifuse_bridge_tests>)

add_executable(epifuse_run_cliffs run_cliffs.cpp)
target_link_libraries(epifuse_run_cliffs PRIVATE epifuse_onednn_only)
add_test(NAME bridge.cliffs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cliffs_test.sh
    $<TARGET_FILE:epifuse_dnnl> $<TARGET_FILE:epifuse_run_cliffs>)

add_executable(epifuse_run_layers run_layers.cpp)
target_link_libraries(epifuse_run_layers PRIVATE epifuse_onednn_only)
add_test(NAME bridge.log COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/log_test.sh $<TARGET_FILE:epifuse_dnnl>
    $<TARGET_FILE:epifuse_run_cliffs> $<TARGET_FILE:epifuse_run_layers> $<TARGET_FILE:epifuse-bench>)

add_executable(epifuse_plugin_host plugin_host.cpp)
target_link_libraries(epifuse_plugin_host PRIVATE epifuse_warnings ${CMAKE_DL_LIBS})
target_link_options(epifuse_plugin_host PRIVATE LINKER:--as-needed)
add_library(epifuse_plugin MODULE plugin.cpp)
target_link_libraries(epifuse_plugin PRIVATE epifuse_onednn_only)
add_library(epifuse_other_version MODULE other_version.cpp)
target_link_libraries(epifuse_other_version PRIVATE epifuse_onednn_only)
target_link_options(epifuse_other_version PRIVATE LINKER:--no-as-needed)
find_library(ONEDNN_2 libdnnl.so.2 REQUIRED)
add_library(epifuse_old_plugin MODULE old_plugin.cpp)
target_link_libraries(epifuse_old_plugin PRIVATE epifuse_warnings ${ONEDNN_2})
# It brings LLVM's OpenMP runtime, which then comes before the GNU one that oneDNN links.
add_library(epifuse_llvm_plugin MODULE llvm_plugin.cpp)
find_library(LLVM_OPENMP libomp.so.5 REQUIRED)
target_link_libraries(epifuse_llvm_plugin PRIVATE ${LLVM_OPENMP} epifuse_onednn_only)
add_test(NAME bridge.loading COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/loading_test.sh ${PROJECT_BINARY_DIR}
    $<TARGET_FILE:epifuse_plugin_host> $<TARGET_FILE:epifuse_plugin> $<TARGET_FILE:epifuse_other_version>
    $<TARGET_FILE:epifuse_old_plugin> $<TARGET_FILE:epifuse_llvm_plugin>)

add_executable(epifuse_both_libraries_test both_libraries_test.cpp)
target_link_libraries(epifuse_both_libraries_test PRIVATE epifuse::epifuse epifuse_onednn_only GTest::gtest_main)
add_test(NAME bridge.both_libraries COMMAND epifuse_both_libraries_test)

set_tests_properties(bridge.requests bridge.cliffs bridge.log bridge.loading bridge.both_libraries
    PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
