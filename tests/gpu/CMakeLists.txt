set(EPIFUSE_INTEL_OPENCL "" CACHE PATH "Where Intel's OpenCL CPU runtime is installed. It adds the tests that need Intel's tools.")
set(with ${CMAKE_CURRENT_SOURCE_DIR}/with_runtime.sh)
set(on_gpu $<TARGET_FILE:epifuse-bench> --engine=gpu)
set(cases ${PROJECT_SOURCE_DIR}/benchdnn_cases)

add_test_program(epifuse_gpu_tests *.cpp)
target_link_libraries(epifuse_gpu_tests PRIVATE epifuse::epifuse OpenCL::OpenCL)
target_compile_definitions(epifuse_gpu_tests PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_compile_options(epifuse_gpu_tests PRIVATE -O0)

function(add_gpu_test name)
    add_test(NAME gpu.${name} COMMAND ${ARGN})
    set_tests_properties(gpu.${name} PROPERTIES
        FAIL_REGULAR_EXPRESSION ":SKIPPED;:MISTRUSTED;tests:0 " ENVIRONMENT OMP_WAIT_POLICY=passive LABELS gpu)
endfunction()

add_gpu_test(api.pocl ${with} pocl $<TARGET_FILE:epifuse_gpu_tests>)
add_gpu_test(cases.pocl ${with} pocl ${on_gpu} --batch=${cases}/test_gpu)
add_gpu_test(without_avx2 ${with} pocl env EPIFUSE_MAX_CPU_ISA=SSE41 ${on_gpu} --matmul --attr-post-ops=relu 5x7:7x9)
add_gpu_test(cases.oclgrind ${with} oclgrind ${on_gpu} --batch=${cases}/test_gpu_small)
add_gpu_test(indices.oclgrind ${with} oclgrind $<TARGET_FILE:epifuse_gpu_tests> --gtest_filter=GpuIndices.*)
add_gpu_test(stress.pocl ${with} pocl $<TARGET_FILE:epifuse-stress> --engine=gpu 30)
add_gpu_test(stress.oclgrind ${with} oclgrind $<TARGET_FILE:epifuse-stress> --engine=gpu 30 30)

add_test(NAME gpu.without_platform COMMAND epifuse-bench --matmul 2x2:2x2 --engine=gpu 2x2:2x2)
set_tests_properties(gpu.without_platform PROPERTIES ENVIRONMENT OCL_ICD_VENDORS=${CMAKE_CURRENT_SOURCE_DIR}
    PASS_REGULAR_EXPRESSION "0:PASSED.*1:SKIPPED[^\n]*OpenCL has no GPU. install its driver")

if(EPIFUSE_INTEL_OPENCL)
    set(intel ${with} ${EPIFUSE_INTEL_OPENCL})
    add_gpu_test(api.intel ${intel} $<TARGET_FILE:epifuse_gpu_tests>)
    add_gpu_test(cases.intel ${intel} ${on_gpu} --batch=${cases}/test_gpu)
    add_gpu_test(sub_groups.intel ${intel} ${on_gpu} --global-impl=ocl:sub_groups --batch=${cases}/test_gpu_sub_groups)
    # That runtime's device has the traits of Intel's GPUs, so it gets the kernels that they would.
    add_gpu_test(spills ${CMAKE_CURRENT_SOURCE_DIR}/spills_test.sh
        ${intel} ${on_gpu} --mode=I --explain --matmul --batch=${cases}/matmul_transformer)

    add_library(epifuse_stand_in MODULE stand_in/intel_gpu.cpp)
    target_link_libraries(epifuse_stand_in PRIVATE epifuse_warnings ${CMAKE_DL_LIBS})
    target_compile_definitions(epifuse_stand_in PRIVATE CL_TARGET_OPENCL_VERSION=120
        MATRIX_MAD_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/stand_in/matrix_mad.cl")
    set(stand_in env STAND_IN=$<TARGET_FILE:epifuse_stand_in>)
    set(sub_group_sizes 8 16)
    set(devices dg2 pvc)
    foreach(size device IN ZIP_LISTS sub_group_sizes devices)
        set(with_engines ${stand_in} STAND_IN_SUB_GROUP=${size} ${intel})
        add_gpu_test(matrix.${size} ${with_engines} ${on_gpu} --global-impl=ocl:matrix --batch=${cases}/test_gpu_matrix)
        add_gpu_test(matrix.stress.${size} ${with_engines} $<TARGET_FILE:epifuse-stress> --engine=gpu 15 ${size}000 --dt=bf16)
        add_gpu_test(matrix.code.${device} ${CMAKE_CURRENT_SOURCE_DIR}/matrix_code_test.sh ${device} ${with_engines} ${on_gpu})
    endforeach()

    set(product --matmul --dt=bf16,u8:s8:f32 40x48:48x35)
    foreach(fault wrong missing)
        add_gpu_test(matrix.${fault} ${stand_in} STAND_IN_SUB_GROUP=8 STAND_IN_FAULT=${fault} ${intel}
            ${on_gpu} --skip-impl=ocl:matrix ${product})
        set_tests_properties(gpu.matrix.${fault} PROPERTIES PASS_REGULAR_EXPRESSION "stay unused.*tests:2 passed:2 ")
    endforeach()
    add_gpu_test(portable ${stand_in} STAND_IN_SUB_GROUP=8 EPIFUSE_OCL_PORTABLE=1 ${intel}
        ${on_gpu} --global-impl=ocl:staged ${product})
    add_gpu_test(large_buffers.allowed ${stand_in} STAND_IN_SUB_GROUP=16 STAND_IN_LARGEST_BUFFER=17179869184 ${intel}
        ${on_gpu} --global-impl=ocl:matrix ${product})
    add_gpu_test(large_buffers.refused ${stand_in} STAND_IN_LARGEST_BUFFER=65536 ${intel}
        $<TARGET_FILE:epifuse_gpu_tests> --gtest_filter=*PastTheLimit*)
    set_tests_properties(gpu.large_buffers.refused PROPERTIES PASS_REGULAR_EXPRESSION "PASSED  . 1 test")
endif()
