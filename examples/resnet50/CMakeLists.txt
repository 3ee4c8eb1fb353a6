find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET GLOBAL stb)

# Only network.cpp knows which library runs the layers.
add_library(resnet50_common OBJECT image.cpp main.cpp model.cpp pooling.cpp)
target_link_libraries(resnet50_common
    PUBLIC example_files epifuse_openmp epifuse_warnings PRIVATE PkgConfig::stb)

function(add_resnet50 name library)
    add_executable(${name} network.cpp)
    target_link_libraries(${name} PRIVATE resnet50_common ${library})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endfunction()

add_resnet50(resnet50 epifuse::epifuse)
if(dnnl_FOUND)
    add_resnet50(resnet50-onednn DNNL::dnnl)
    target_compile_definitions(resnet50-onednn PRIVATE RESNET50_ONEDNN)
    # oneDNN may need a newer libstdc++ than the compiler's. The run path finds that one, beside oneDNN.
    target_link_options(resnet50-onednn PRIVATE LINKER:--allow-shlib-undefined)
endif()
