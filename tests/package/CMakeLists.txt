find_program(CLANG clang++ REQUIRED)

add_test(NAME package.archive
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/archive_test.sh ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR})
set_tests_properties(package.archive PROPERTIES ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};OMP_WAIT_POLICY=passive")

# This one compiles the library again, so it also serves to show that clang can.
add_test(NAME package.fetch_content
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fetch_content_test.sh ${PROJECT_BINARY_DIR} -DEPIFUSE_WERROR=${EPIFUSE_WERROR})
set_tests_properties(package.fetch_content PROPERTIES ENVIRONMENT CXX=${CLANG})

foreach(release 61f2620)
    add_test(NAME package.release_${release}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/release_test.sh ${PROJECT_BINARY_DIR} ${release})
    set_tests_properties(package.release_${release} PROPERTIES
        SKIP_RETURN_CODE 77 ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};OMP_WAIT_POLICY=passive")
endforeach()
