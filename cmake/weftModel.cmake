# Builds weft::model from the sources in `_weft_sources`, as weftCompiled.cmake builds the core that it runs on.

set(WEFT_MODEL_OPTIMISATION -O1 CACHE STRING "How the readers, operators and plans of weft::model are optimised")
mark_as_advanced(WEFT_MODEL_OPTIMISATION)

function(_weft_define_model)
    set(folder "${_weft_sources}/model")
    # The CPU's loops and hooks, which are built for each instruction set.
    add_library(weft_model_cpu STATIC EXCLUDE_FROM_ALL)
    # The rest makes plans. Its files are compiled in a few groups, which share the time that the headers take.
    add_library(weft_model STATIC EXCLUDE_FROM_ALL)
    _weft_configure_library(weft_model_cpu -O2)
    _weft_configure_library(weft_model ${WEFT_MODEL_OPTIMISATION})
    foreach(target weft_model_cpu weft_model)
        target_link_libraries(${target} PUBLIC weft::compiled)
        target_include_directories(${target} PRIVATE "${_weft_sources}")
    endforeach()
    weft_dispatch_sources(weft_model_cpu "${folder}/backend/cpu.cpp" "${folder}/backend/cpu_formulas.cpp")

    set_target_properties(weft_model PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                          UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
    # A later group takes its files from an earlier one.
    foreach(group "engine;array/*;plan/*;*" "files;onnx/*;tflite/*;passes/*" "operators;operators/*"
                  "tflite;operators/tflite_*")
        list(POP_FRONT group name)
        list(TRANSFORM group REPLACE ".+" "${folder}/\\0.cpp")
        file(GLOB sources CONFIGURE_DEPENDS ${group})
        target_sources(weft_model PRIVATE ${sources})
        set_property(SOURCE ${sources} PROPERTY UNITY_GROUP ${name})
    endforeach()
    target_include_directories(weft_model SYSTEM PRIVATE $<TARGET_PROPERTY:weft::model,INTERFACE_INCLUDE_DIRECTORIES>)
    target_link_libraries(weft_model PRIVATE weft_model_cpu)
    if(weft_opencl_FOUND)
        set(sources "${folder}/backend/opencl.cpp" "${folder}/backend/opencl_formulas.cpp")
        target_sources(weft_model PRIVATE ${sources})
        set_property(SOURCE ${sources} PROPERTY UNITY_GROUP opencl)
        target_link_libraries(weft_model PUBLIC weft::opencl)
        target_compile_definitions(weft_model PUBLIC WEFT_MODEL_OPENCL)
    endif()
endfunction()

if(weft_model_FOUND)
    if(NOT TARGET weft_model)
        _weft_define_model()
    endif()
    set_property(TARGET weft::model APPEND PROPERTY INTERFACE_LINK_LIBRARIES weft_model)
endif()
