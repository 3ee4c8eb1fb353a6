if(NOT dnnl_FOUND OR dnnl_VERSION VERSION_LESS 3.11)
    return()
endif()

# What is preloaded needs the C library alone. It loads the rest, and so Epifuse, libstdc++ and OpenMP, only
# after oneDNN: the system's copies of those would otherwise shut out newer ones that a program brings along.
add_library(epifuse_dnnl MODULE connection.cpp preload.cpp)
target_compile_options(epifuse_dnnl PRIVATE -fno-exceptions)
target_compile_definitions(epifuse_dnnl PRIVATE EPIFUSE_BRIDGE_CORE="$<TARGET_FILE_NAME:epifuse_dnnl_core>")
target_link_libraries(epifuse_dnnl PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(epifuse_dnnl epifuse_dnnl_core)

# It holds a copy of the library, hidden, so it can never meet another version that the program links.
add_library(epifuse_dnnl_core MODULE attributes.cpp bridge.cpp notebook.cpp onednn_log.cpp takeover.cpp tensors.cpp)
target_link_libraries(epifuse_dnnl_core PRIVATE epifuse_objects)

foreach(part epifuse_dnnl epifuse_dnnl_core)
    # Only oneDNN's headers: the bridge serves whichever copy of the library the program loads.
    target_include_directories(${part} SYSTEM PRIVATE $<TARGET_PROPERTY:DNNL::dnnl,INTERFACE_INCLUDE_DIRECTORIES>)
    target_include_directories(${part} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/..)
    target_link_libraries(${part} PRIVATE epifuse_warnings)
    target_link_options(${part} PRIVATE
        LINKER:--as-needed,--no-undefined,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
    set_target_properties(${part} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
    install(TARGETS ${part} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endforeach()
