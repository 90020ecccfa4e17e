# Defines weft::compiled from the sources in `_weft_sources`. The user's project builds it, and only if something links
# it, so it has their compiler and standard library, and an installed weft still serves any architecture.

include("${CMAKE_CURRENT_LIST_DIR}/weftDispatch.cmake")

# Private options in GCC's spelling, which clang-cl takes after a prefix.
function(_weft_compile_options target)
    if(MSVC)
        list(TRANSFORM ARGN PREPEND "/clang:")
    endif()
    target_compile_options(${target} PRIVATE ${ARGN})
    # An unoptimised file can have more sections than an object of Windows holds by default.
    if(MSVC OR (MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU"))
        target_compile_options(${target} PRIVATE "$<IF:$<BOOL:${MSVC}>,/bigobj,-Wa$<COMMA>-mbig-obj>")
    endif()
endfunction()

# The settings of a target that is built from weft's own sources.
function(_weft_configure_library target optimisation)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF
                          CXX_SCAN_FOR_MODULES OFF UNITY_BUILD OFF VISIBILITY_INLINES_HIDDEN ON)
    # These follow the flags of the build type, and so overrule them.
    _weft_compile_options(${target} ${optimisation} -fno-fast-math -fno-lto)
    # Loops pass between files with other flags, whose types have other names. That sanitizer would report each call.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
    _weft_dispatch_levels()
    if("avx2" IN_LIST levels)
        target_compile_options(${target} PRIVATE -march=x86-64)
    endif()
endfunction()

function(_weft_define_compiled)
    add_library(weft_compiled STATIC EXCLUDE_FROM_ALL)
    add_library(weft::compiled ALIAS weft_compiled)
    target_link_libraries(weft_compiled PUBLIC weft::weft)
    target_compile_definitions(weft_compiled INTERFACE WEFT_COMPILED PRIVATE WEFT_BUILDING_CORE)
    _weft_configure_library(weft_compiled -O2)

    list(TRANSFORM _weft_parts PREPEND "${_weft_sources}/")
    weft_dispatch_sources(weft_compiled ${_weft_parts})
    if(weft_opencl_FOUND)
        target_sources(weft_compiled PRIVATE "${_weft_sources}/opencl.cpp")
        target_link_libraries(weft_compiled PRIVATE weft::opencl)
    endif()
endfunction()

if(NOT TARGET weft_compiled)
    set(_weft_parts engine.cpp fourier.cpp images.cpp products.cpp sorts.cpp)
    _weft_define_compiled()
endif()
set(weft_compiled_FOUND TRUE)
