add_executable(epifuse-speed main.cpp decoding.cpp formats.cpp forms.cpp peaks.cpp reorder.cpp rows.cpp runtime_rows.cpp
    tokens.cpp)
target_include_directories(epifuse-speed PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(epifuse-speed
    PRIVATE epifuse_bench_core epifuse::epifuse epifuse_warnings fmt::fmt epifuse_openmp xbyak::xbyak)
set_target_properties(epifuse-speed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin UNITY_BUILD OFF)

if(dnnl_FOUND)
    # The bridge's tests share this, so nothing in it includes or links Epifuse.
    add_library(epifuse_onednn_only STATIC onednn_only/cliffs.cpp onednn_only/layer.cpp)
    target_include_directories(epifuse_onednn_only PUBLIC ${PROJECT_SOURCE_DIR}/tools)
    target_link_libraries(epifuse_onednn_only PUBLIC DNNL::dnnl epifuse_warnings)
    # oneDNN may need a newer libstdc++ than the compiler's. The run path finds that one, beside oneDNN.
    target_link_options(epifuse_onednn_only INTERFACE LINKER:--allow-shlib-undefined)
    set_target_properties(epifuse_onednn_only PROPERTIES POSITION_INDEPENDENT_CODE ON)

    target_sources(epifuse-speed PRIVATE bridge.cpp creation.cpp experts.cpp layers.cpp programs.cpp)
    target_link_libraries(epifuse-speed PRIVATE epifuse_onednn_only)
    target_compile_definitions(epifuse-speed PRIVATE EPIFUSE_HAS_ONEDNN)
endif()

find_package(CLBlast CONFIG QUIET)
if(EPIFUSE_OPENCL AND CLBlast_FOUND)
    find_package(nlohmann_json CONFIG REQUIRED)
    target_sources(epifuse-speed PRIVATE clblast.cpp clblast_tuning.cpp)
    target_link_libraries(epifuse-speed PRIVATE clblast nlohmann_json::nlohmann_json OpenCL::OpenCL)
    target_compile_definitions(epifuse-speed PRIVATE EPIFUSE_HAS_CLBLAST CL_TARGET_OPENCL_VERSION=120)
endif()
