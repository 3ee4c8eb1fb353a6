# Each correctness batch runs once on each instruction set, and once beside oneDNN unless NO_ONEDNN
# says that it has nothing like those cases.
function(add_cases driver file)
    string(REGEX REPLACE "^test_" "cases." name ${file})
    set(arguments --${driver} --batch=${CMAKE_CURRENT_SOURCE_DIR}/${file})
    set(tests)
    foreach(isa IN LISTS EPIFUSE_INSTRUCTION_SETS)
        # A case that runs on another kernel than the cap names is skipped, and a skip fails the test.
        string(TOLOWER jit:${isa} kernel)
        add_test(NAME ${name}.${isa} COMMAND ${PROJECT_SOURCE_DIR}/tests/with_isa.sh ${isa}
            $<TARGET_FILE:epifuse-bench> --global-impl=${kernel} ${arguments})
        list(APPEND tests ${name}.${isa})
    endforeach()
    if(NOT NO_ONEDNN IN_LIST ARGN)
        add_test(NAME ${name}.onednn COMMAND epifuse-bench --vs=onednn ${arguments})
        list(APPEND tests ${name}.onednn)
        if(NOT dnnl_FOUND)
            set_tests_properties(${name}.onednn PROPERTIES SKIP_REGULAR_EXPRESSION "this build has no oneDNN")
        endif()
    endif()
    # Every case here is covered, and has outputs that prove something. Threads that spin while they wait
    # would slow the tests that CTest runs beside this one.
    set_tests_properties(${tests} PROPERTIES
        FAIL_REGULAR_EXPRESSION ":SKIPPED;:MISTRUSTED;tests:0 "
        SKIP_RETURN_CODE 77
        ENVIRONMENT OMP_WAIT_POLICY=passive
        LABELS cases)
endfunction()

add_cases(matmul test_edge_cases)
add_cases(matmul test_eltwise)
add_cases(matmul test_matmul_blocking)
add_cases(matmul test_matmul_layouts)
add_cases(matmul test_matmul_masks)
add_cases(matmul test_matmul_quantization)
add_cases(matmul test_matmul_types)
add_cases(ip test_ip)
add_cases(reorder test_reorder)
add_cases(conv test_conv_geometry)
add_cases(conv test_conv_layouts)
add_cases(conv test_conv_masks)
add_cases(conv test_conv_quantization)
add_cases(matmul test_low_precision_types)
add_cases(matmul test_low_precision_quantization)
add_cases(matmul test_low_precision_weights)
add_cases(matmul test_low_precision_dst)
add_cases(reorder test_low_precision_reorder)
add_cases(ip test_low_precision_ip)
add_cases(conv test_low_precision_conv)
add_cases(matmul test_runtime_dims)
add_cases(matmul test_program_matmul NO_ONEDNN)
add_cases(matmul test_program_masks NO_ONEDNN)
add_cases(conv test_program_layers NO_ONEDNN)
add_cases(gated test_gated NO_ONEDNN)
add_cases(standalone test_standalone NO_ONEDNN)
