# find_package(weft [COMPONENTS name...]) defines weft::weft, and weft::<name> for each component that is named, or for
# all of them if none is. A missing dependency is an error only if its component is required or linked.

cmake_policy(VERSION 3.22...4.1)

set(_weft_scope "")
# Models run on OpenCL too, wherever its headers are.
if("model" IN_LIST weft_FIND_COMPONENTS)
    list(APPEND weft_FIND_COMPONENTS opencl)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/weftDependencies.cmake")
list(APPEND weft_COMPONENTS compiled)

foreach(_weft_name IN LISTS weft_FIND_COMPONENTS)
    if(weft_FIND_REQUIRED_${_weft_name} AND NOT _weft_name IN_LIST weft_COMPONENTS)
        string(REPLACE ";" ", " weft_MISSING "weft has no component ${_weft_name}, only ${weft_COMPONENTS}")
    endif()
endforeach()

if(weft_MISSING)
    set(weft_FOUND FALSE)
    set(weft_NOT_FOUND_MESSAGE "${weft_MISSING}")
else()
    include("${CMAKE_CURRENT_LIST_DIR}/weftTargets.cmake")
    set(_weft_sources "${CMAKE_CURRENT_LIST_DIR}/../../weft/src")
    include("${CMAKE_CURRENT_LIST_DIR}/weftCompiled.cmake")
    include("${CMAKE_CURRENT_LIST_DIR}/weftModel.cmake")
endif()
