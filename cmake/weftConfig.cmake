# find_package(weft [COMPONENTS opencl image_io]) defines weft::weft, and also weft::opencl and weft::image_io where
# their dependencies are found. Naming a component turns its absence into an error.

include("${CMAKE_CURRENT_LIST_DIR}/weftDependencies.cmake")

set(_weft_needs_opencl "the OpenCL C and C++ headers (opencl-c-headers and opencl-clhpp-headers)")
set(_weft_needs_image_io "libpng and libjpeg (libpng-dev and libjpeg-dev)")
foreach(_weft_component IN LISTS weft_FIND_COMPONENTS)
    if(weft_MISSING OR weft_${_weft_component}_FOUND OR NOT weft_FIND_REQUIRED_${_weft_component})
        continue()
    elseif(DEFINED _weft_needs_${_weft_component})
        set(weft_MISSING "weft::${_weft_component} needs ${_weft_needs_${_weft_component}}")
    else()
        set(weft_MISSING "weft has the components opencl and image_io, but not ${_weft_component}")
    endif()
endforeach()
unset(_weft_needs_opencl)
unset(_weft_needs_image_io)

if(weft_MISSING)
    set(weft_FOUND FALSE)
    set(weft_NOT_FOUND_MESSAGE "${weft_MISSING}")
else()
    include("${CMAKE_CURRENT_LIST_DIR}/weftTargets.cmake")
endif()
