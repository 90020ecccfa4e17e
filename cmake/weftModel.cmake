# Builds weft::model from the sources in `_weft_sources`, as weftCompiled.cmake builds the core that it runs on.

set(WEFT_MODEL_OPTIMISATION -O1 CACHE STRING "How the readers, operators and plans of weft::model are optimised")
mark_as_advanced(WEFT_MODEL_OPTIMISATION)

set_property(GLOBAL PROPERTY _weft_sources "${_weft_sources}")

# All but the backends. The files are compiled in a few groups, which share the time that the headers take.
function(_weft_add_model_sources target)
    set(folder "${_weft_sources}/model")
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                          UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
    # A later group takes its files from an earlier one.
    foreach(group "engine;array/*;plan/*;*" "files;onnx/*;tflite/*;passes/*" "operators;operators/*"
                  "tflite;operators/tflite_*")
        list(POP_FRONT group name)
        list(TRANSFORM group REPLACE ".+" "${folder}/\\0.cpp")
        file(GLOB sources CONFIGURE_DEPENDS ${group})
        target_sources(${target} PRIVATE ${sources})
        set_property(SOURCE ${sources} PROPERTY UNITY_GROUP ${name})
    endforeach()
    target_include_directories(${target} SYSTEM PRIVATE $<TARGET_PROPERTY:weft::model,INTERFACE_INCLUDE_DIRECTORIES>)
endfunction()

function(_weft_define_model)
    set(folder "${_weft_sources}/model")
    # The CPU's loops and hooks, which are built for each instruction set.
    add_library(weft_model_cpu STATIC EXCLUDE_FROM_ALL)
    # The rest makes plans.
    add_library(weft_model STATIC EXCLUDE_FROM_ALL)
    _weft_configure_library(weft_model_cpu -O2)
    _weft_configure_library(weft_model ${WEFT_MODEL_OPTIMISATION})
    foreach(target weft_model_cpu weft_model)
        target_link_libraries(${target} PUBLIC weft::compiled)
        target_include_directories(${target} PRIVATE "${_weft_sources}")
    endforeach()
    weft_dispatch_sources(weft_model_cpu "${folder}/backend/cpu.cpp" "${folder}/backend/cpu_formulas.cpp")

    _weft_add_model_sources(weft_model)
    target_link_libraries(weft_model PRIVATE weft_model_cpu)
    if(weft_opencl_FOUND)
        set(sources "${folder}/backend/opencl.cpp" "${folder}/backend/opencl_formulas.cpp")
        target_sources(weft_model PRIVATE ${sources})
        set_property(SOURCE ${sources} PROPERTY UNITY_GROUP opencl)
        target_link_libraries(weft_model PUBLIC weft::opencl)
        target_compile_definitions(weft_model PUBLIC WEFT_MODEL_OPENCL)
    endif()
endfunction()

# weft_add_model_library(name selection...)
#
# A static library to link in place of weft::model, with only the parts that the files list. `weft-run --selection`
# writes those. It serves the CPU, has the project's own flags, and does not use the compiled core.
function(weft_add_model_library target)
    get_property(_weft_sources GLOBAL PROPERTY _weft_sources)
    if(NOT TARGET weft_model)
        message(FATAL_ERROR "weft_add_model_library needs the component `model`, and so protozero and FlatBuffers")
    elseif(NOT ARGN)
        message(FATAL_ERROR "weft_add_model_library: name at least one selection after ${target}")
    endif()
    set(text "\"\"")
    foreach(selection IN LISTS ARGN)
        get_filename_component(selection "${selection}" ABSOLUTE)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${selection}")
        file(STRINGS "${selection}" lines REGEX "^[^#]")
        foreach(line IN LISTS lines)
            if(NOT line MATCHES "^(format|operator|function|kernel)( [A-Za-z0-9_.]+)+$")
                message(FATAL_ERROR "weft_add_model_library: \"${line}\" in ${selection} names no part")
            endif()
            string(APPEND text "\n\"${line}\\n\"")
        endforeach()
    endforeach()
    set(header "${CMAKE_CURRENT_BINARY_DIR}/${target}_selection.inc")
    file(CONFIGURE OUTPUT "${header}" CONTENT "${text}\n")

    add_library(${target} STATIC "${_weft_sources}/model/backend/cpu.cpp"
                                 "${_weft_sources}/model/backend/cpu_formulas.cpp")
    _weft_add_model_sources(${target})
    set_target_properties(${target} PROPERTIES CXX_SCAN_FOR_MODULES OFF)
    target_include_directories(${target} PRIVATE "${_weft_sources}")
    target_compile_definitions(${target} PRIVATE "WEFT_MODEL_SELECTION=\"${header}\"")
    target_link_libraries(${target} PUBLIC weft::weft)
    # The linker then drops what no selected part calls.
    _weft_compile_options(${target} -fno-fast-math -ffunction-sections -fdata-sections)
    if(NOT MSVC)
        target_link_options(${target} INTERFACE "LINKER:$<IF:$<PLATFORM_ID:Darwin,iOS>,-dead_strip,--gc-sections>")
    endif()
endfunction()

if(weft_model_FOUND)
    if(NOT TARGET weft_model)
        _weft_define_model()
    endif()
    set_property(TARGET weft::model APPEND PROPERTY INTERFACE_LINK_LIBRARIES weft_model)
endif()
