# Installs the libraries with what find_package and pkg-config read, and describes CPack's archive.
# Every path in those files is relative, so an installation can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS epifuse EXPORT epifuse-shared)
install(TARGETS epifuse_static EXPORT epifuse-static)
install(DIRECTORY include/epifuse TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(generated ${PROJECT_BINARY_DIR}/package_files)

set(config_destination ${CMAKE_INSTALL_LIBDIR}/cmake/epifuse)
get_target_property(needed_packages epifuse_static NEEDED_PACKAGES)
configure_file(cmake/epifuse-config.cmake.in ${generated}/epifuse-config.cmake @ONLY)
write_basic_package_version_file(${generated}/epifuse-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/epifuse-config.cmake ${generated}/epifuse-config-version.cmake
    DESTINATION ${config_destination})
install(EXPORT epifuse-shared NAMESPACE epifuse:: DESTINATION ${config_destination})
install(EXPORT epifuse-static NAMESPACE epifuse:: DESTINATION ${config_destination})

function(install_pkg_config module libs requires)
    file(RELATIVE_PATH headers_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    list(JOIN requires " " requires)
    configure_file(cmake/epifuse.pc.in ${generated}/${module}.pc @ONLY)
    install(FILES ${generated}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# The static library has a module of its own: under `pkg-config --static`, -lepifuse would still find the shared one.
get_target_property(needed_modules epifuse_static NEEDED_MODULES)
install_pkg_config(epifuse -lepifuse "")
install_pkg_config(epifuse-static "-l:libepifuse.a ${OpenMP_CXX_FLAGS}" "${needed_modules}")

set(CPACK_GENERATOR TGZ)
set(CPACK_SYSTEM_NAME linux-x86_64)
include(CPack)
