set(names swiglu attention_scores gelu_with_input fp8_with_amax norm_and_softmax embedding_and_rotation dynamic_int8 paged_attention
    experts)
find_package(OpenBLAS CONFIG QUIET)
if(OpenBLAS_FOUND)
    list(APPEND names after_openblas)
endif()

foreach(name IN LISTS names)
    add_executable(example_${name} ${name}.cpp)
    target_link_libraries(example_${name} PRIVATE epifuse::epifuse $<TARGET_NAME_IF_EXISTS:epifuse_warnings>)
    set_target_properties(example_${name} PROPERTIES CXX_STANDARD 17)
endforeach()

if(OpenBLAS_FOUND)
    target_include_directories(example_after_openblas SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS})
    target_link_libraries(example_after_openblas PRIVATE ${OpenBLAS_LIBRARIES})
endif()
