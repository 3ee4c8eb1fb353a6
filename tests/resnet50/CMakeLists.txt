add_executable(resnet50_tests reference.cpp resnet50_test.cpp)
target_link_libraries(resnet50_tests PRIVATE epifuse_warnings fmt::fmt PkgConfig::stb GTest::gmock_main)
# Only the reference's loops repay the time that optimising takes.
set_source_files_properties(resnet50_test.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_test(NAME resnet50.epifuse COMMAND resnet50_tests)
set_tests_properties(resnet50.epifuse PROPERTIES ENVIRONMENT "RESNET50=$<TARGET_FILE:resnet50>;OMP_WAIT_POLICY=passive")
if(TARGET resnet50-onednn)
    # oneDNN has no bf16 on AVX2.
    add_test(NAME resnet50.onednn COMMAND resnet50_tests --gtest_filter=*F32*)
    set_tests_properties(resnet50.onednn PROPERTIES
        ENVIRONMENT "RESNET50=$<TARGET_FILE:resnet50-onednn>;OMP_WAIT_POLICY=passive")
endif()
