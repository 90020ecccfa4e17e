# Finds what weft depends on, and defines the optional targets whose dependencies are present. The installed package
# runs this file too, so what a user gets depends on their machine and not on the one that installed weft.
#
# Sets weft_opencl_FOUND and weft_image_io_FOUND, and weft_MISSING to a message if a required dependency is absent.

set(weft_MISSING "")
set(weft_opencl_FOUND FALSE)
set(weft_image_io_FOUND FALSE)

# Under add_subdirectory the targets must reach the parent project.
if(PROJECT_NAME STREQUAL "weft")
    set(_weft_scope GLOBAL)
else()
    set(_weft_scope "")
endif()

# xsimd's own package accepts only its own major version, and Debian's names a target that does not exist.
find_path(WEFT_XSIMD_INCLUDE_DIR xsimd/xsimd.hpp DOC "The directory that holds xsimd/xsimd.hpp")
find_package(Threads QUIET)
if(NOT WEFT_XSIMD_INCLUDE_DIR)
    set(weft_MISSING "weft needs the xsimd headers: install libxsimd-dev or xsimd, or set WEFT_XSIMD_INCLUDE_DIR")
    return()
elseif(NOT Threads_FOUND)
    set(weft_MISSING "weft needs a threads library, and CMake found none")
    return()
endif()
if(NOT TARGET weft::dependencies)
    add_library(weft::dependencies INTERFACE IMPORTED ${_weft_scope})
    target_include_directories(weft::dependencies INTERFACE "${WEFT_XSIMD_INCLUDE_DIR}")
    target_link_libraries(weft::dependencies INTERFACE Threads::Threads)
endif()

# libOpenCL is loaded at run time, so that programs start on a machine without it.
find_path(WEFT_CLHPP_INCLUDE_DIR CL/opencl.hpp DOC "The directory that holds CL/opencl.hpp")
find_path(WEFT_OPENCL_INCLUDE_DIR CL/cl.h DOC "The directory that holds CL/cl.h")
if(WEFT_CLHPP_INCLUDE_DIR AND WEFT_OPENCL_INCLUDE_DIR)
    set(weft_opencl_FOUND TRUE)
    if(NOT TARGET weft::opencl)
        add_library(weft::opencl INTERFACE IMPORTED ${_weft_scope})
        target_include_directories(weft::opencl INTERFACE "${WEFT_CLHPP_INCLUDE_DIR}" "${WEFT_OPENCL_INCLUDE_DIR}")
        target_link_libraries(weft::opencl INTERFACE weft::weft ${CMAKE_DL_LIBS})
    endif()
endif()

find_package(PNG 1.6 QUIET)
find_package(JPEG QUIET)
if(PNG_FOUND AND JPEG_FOUND)
    set(weft_image_io_FOUND TRUE)
    if(NOT TARGET weft::image_io)
        add_library(weft::image_io INTERFACE IMPORTED ${_weft_scope})
        target_link_libraries(weft::image_io INTERFACE weft::weft PNG::PNG JPEG::JPEG)
    endif()
endif()

unset(_weft_scope)
