# weft_dispatch_sources(target source...)
#
# Adds sources to a target of this folder, built once for each instruction set. A call to a function that one of them
# defines runs the best build for the processor. Other architectures, and object formats other than ELF, get one build.

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    set(_weft_levels avx2 avx512 avx512vbmi)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    set(_weft_levels dotprod i8mm)
else()
    set(_weft_levels "")
endif()
set_property(GLOBAL PROPERTY _weft_all_levels ${_weft_levels})
set(WEFT_DISPATCH_LEVELS "${_weft_levels}" CACHE STRING "The instruction sets to build besides the target's own")

# Sets `levels` to those that are built besides the baseline.
function(_weft_dispatch_levels)
    get_property(known GLOBAL PROPERTY _weft_all_levels)
    foreach(level IN LISTS WEFT_DISPATCH_LEVELS)
        if(NOT level IN_LIST known)
            message(FATAL_ERROR "WEFT_DISPATCH_LEVELS names \"${level}\", but this architecture has: ${known}")
        endif()
    endforeach()
    set(levels "" PARENT_SCOPE)
    if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
        set(levels "${WEFT_DISPATCH_LEVELS}" PARENT_SCOPE)
    endif()
endfunction()

# An object library that compiles `source` as `target` would, but for one instruction set.
function(_weft_add_level library target source level)
    # include/weft/core/platform/processor.hpp tests the processor for the same.
    set(avx2 -march=x86-64-v3)
    set(avx512 -march=x86-64-v4)
    set(avx512vbmi -march=x86-64-v4 -mavx512vbmi -mavx512vbmi2 -mavx512vnni)
    set(dotprod -march=armv8.2-a+dotprod+fp16)
    set(i8mm -march=armv8.2-a+dotprod+fp16+i8mm)

    add_library(${library} OBJECT EXCLUDE_FROM_ALL "${source}")
    # The libraries tell which of the include folders are the system's.
    get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
    set_property(TARGET ${library} PROPERTY LINK_LIBRARIES ${libraries})
    foreach(property COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS INCLUDE_DIRECTORIES)
        set_property(TARGET ${library} PROPERTY ${property} "$<TARGET_PROPERTY:${target},${property}>")
    endforeach()
    foreach(property CXX_STANDARD CXX_EXTENSIONS CXX_VISIBILITY_PRESET VISIBILITY_INLINES_HIDDEN
                     POSITION_INDEPENDENT_CODE)
        get_property(value TARGET ${target} PROPERTY ${property})
        set_property(TARGET ${library} PROPERTY ${property} ${value})
    endforeach()
    # The objects are edited, so they must hold machine code, and no symbol that has to be unique.
    set_target_properties(${library} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF CXX_SCAN_FOR_MODULES OFF
                          UNITY_BUILD OFF)
    target_compile_options(${library} PRIVATE ${${level}} -fno-lto $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
endfunction()

function(weft_dispatch_sources target)
    _weft_dispatch_levels()
    if(NOT levels)
        target_sources(${target} PRIVATE ${ARGN})
        return()
    endif()
    get_property(all_levels GLOBAL PROPERTY _weft_all_levels)
    set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/weftDispatchObjects.cmake")

    foreach(source IN LISTS ARGN)
        get_filename_component(source "${source}" ABSOLUTE)
        get_filename_component(stem "${source}" NAME_WE)
        string(MD5 hash "${target} ${source}")
        string(SUBSTRING ${hash} 0 8 hash)
        string(MAKE_C_IDENTIFIER "weft_${stem}_${hash}" name)
        set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}/$<CONFIG>")

        set(outputs "${folder}/dispatch.cpp")
        set(inputs "")
        set(arguments "")
        foreach(level baseline ${levels})
            _weft_add_level(${name}_${level} ${target} "${source}" ${level})
            list(APPEND outputs "${folder}/${level}.o")
            list(APPEND inputs ${name}_${level} "$<TARGET_OBJECTS:${name}_${level}>")
            list(APPEND arguments "-DOBJECT_${level}=$<TARGET_OBJECTS:${name}_${level}>")
        endforeach()
        list(JOIN all_levels "," level_list)
        add_custom_command(OUTPUT ${outputs}
            COMMAND "${CMAKE_COMMAND}" -DNAME=${name} "-DSOURCE=${source}" "-DFOLDER=${folder}" -DLEVELS=${level_list}
                    "-DOBJCOPY=${CMAKE_OBJCOPY}" "-DREADELF=${CMAKE_READELF}" ${arguments} -P "${script}"
            DEPENDS ${inputs} "${script}" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/weftDispatch.cpp.in"
            COMMENT "Joining the builds of ${stem}" VERBATIM)
        target_sources(${target} PRIVATE ${outputs})
    endforeach()
endfunction()
