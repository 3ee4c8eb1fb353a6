set(EPIFUSE_INSTRUCTION_SETS AVX2 AVX2_VNNI AVX512_CORE AVX512_CORE_VNNI AVX512_CORE_BF16 AVX512_CORE_AMX)

# A command that starts with this runs in the emulator. Settings of further variables may come before the program.
set(EPIFUSE_EMULATED ${CMAKE_COMMAND} -E env --modify LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:epifuse_emulated>)

# Adds NAME.ISA, which runs a program capped to ISA if the processor has it, and unless NATIVE_ONLY also
# NAME.ISA.emulated, which runs it anywhere. For AMX, the .forced ones also put on tiles what is too small to repay
# them, and the emulated one cuts it into blocks for a tiny cache. FORM is a setting of EPIFUSE_FORCE_FORM for the others.
function(add_isa_tests name isa program)
    cmake_parse_arguments(PARSE_ARGV 3 arg NATIVE_ONLY FORM "ARGUMENTS;PROPERTIES")
    macro(add_variant suffix)
        add_test(NAME ${name}.${isa}${suffix} COMMAND ${ARGN} $<TARGET_FILE:${program}> ${arg_ARGUMENTS})
        # Threads that spin while they wait would slow the tests that CTest runs beside these.
        set_tests_properties(${name}.${isa}${suffix} PROPERTIES
            SKIP_RETURN_CODE 77 ENVIRONMENT OMP_WAIT_POLICY=passive ${arg_PROPERTIES})
    endmacro()
    set(native ${PROJECT_SOURCE_DIR}/tests/with_isa.sh ${isa})
    set(emulated ${EPIFUSE_EMULATED} EPIFUSE_MAX_CPU_ISA=${isa})
    if(arg_FORM)
        list(APPEND native env EPIFUSE_FORCE_FORM=${arg_FORM})
        list(APPEND emulated EPIFUSE_FORCE_FORM=${arg_FORM})
    endif()
    add_variant("" ${native})
    if(arg_NATIVE_ONLY)
        return()
    endif()
    add_variant(.emulated ${emulated})
    if(isa MATCHES AMX AND NOT arg_FORM)
        add_variant(.forced ${native} env EPIFUSE_FORCE_FORM=tiles)
        add_variant(.forced.emulated ${emulated} EPIFUSE_FORCE_FORM=tiles EPIFUSE_EMULATED_L2_KIB=16)
    endif()
endfunction()
