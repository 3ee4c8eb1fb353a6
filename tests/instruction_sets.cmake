set(EPIFUSE_INSTRUCTION_SETS AVX2 AVX2_VNNI AVX512_CORE AVX512_CORE_VNNI AVX512_CORE_BF16)

# Adds NAME.ISA, which runs a program capped to ISA if the processor has it, and unless NATIVE_ONLY also
# NAME.ISA.emulated, which runs it anywhere.
function(add_isa_tests name isa program)
    cmake_parse_arguments(PARSE_ARGV 3 arg NATIVE_ONLY "" "ARGUMENTS;PROPERTIES")
    set(command $<TARGET_FILE:${program}> ${arg_ARGUMENTS})
    set(tests ${name}.${isa})
    add_test(NAME ${name}.${isa} COMMAND ${PROJECT_SOURCE_DIR}/tests/with_isa.sh ${isa} ${command})
    if(NOT arg_NATIVE_ONLY)
        list(APPEND tests ${name}.${isa}.emulated)
        add_test(NAME ${name}.${isa}.emulated COMMAND ${CMAKE_COMMAND} -E env EPIFUSE_MAX_CPU_ISA=${isa}
            --modify LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:epifuse_emulated> ${command})
    endif()
    # Threads that spin while they wait would slow the tests that CTest runs beside these.
    set_tests_properties(${tests} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT OMP_WAIT_POLICY=passive ${arg_PROPERTIES})
endfunction()
