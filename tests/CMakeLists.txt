# Each folder in `suites` becomes one executable, and each file in it or in its subfolders one ctest test, so a new file
# needs no change here. The name of a file is its Catch2 tag, so names must differ within a suite.

option(WEFT_TEST_SUBSET "Build only the core CPU tests, for sanitizers and emulators" OFF)
option(WEFT_TEST_EVERY_ISA "Also build the tests of the vector code for older instruction sets and for none" OFF)
option(WEFT_TEST_UNITY "Compile several test files together, so that they share the library's planners" ON)

set(suites core expr ops cpu image nn io opencl model)
set(simd_sources cpu/simd/math.cpp cpu/simd/primitives.cpp cpu/simd/products.cpp cpu/simd/shuffles.cpp)
set(subset ${simd_sources} core/borrow.cpp core/exact_number.cpp core/half.cpp cpu/map/layouts.cpp expr/assign.cpp
           image/edges.cpp nn/quantized.cpp)

include(support/harness.cmake)

# CI installs libzip, and sets WEFT_TEST_REQUIRE_NPZ to be sure.
add_library(weft_test_npz INTERFACE)
if(weft_npz_FOUND)
    target_compile_definitions(weft_test_npz INTERFACE WEFT_TEST_NPZ)
    target_link_libraries(weft_test_npz INTERFACE weft::npz)
elseif("$ENV{WEFT_TEST_REQUIRE_NPZ}")
    message(SEND_ERROR "The tests of .npz archives are required, and libzip was not found")
elseif(NOT WEFT_TEST_SUBSET)
    message(STATUS "The tests of .npz archives are left out, since libzip was not found")
endif()

if(NOT weft_tiff_FOUND AND NOT WEFT_TEST_SUBSET)
    if("$ENV{WEFT_TEST_REQUIRE_TIFF}")
        message(SEND_ERROR "The tests of TIFF files are required, and libtiff was not found")
    endif()
    message(STATUS "The tests of TIFF files are left out, since libtiff was not found")
endif()

if(NOT weft_model_FOUND AND NOT WEFT_TEST_SUBSET)
    if("$ENV{WEFT_TEST_REQUIRE_MODEL}")
        message(SEND_ERROR "The tests of models are required, and protozero or FlatBuffers was not found")
    endif()
    message(STATUS "The tests of models are left out, since protozero or FlatBuffers was not found")
endif()

# An executable from files named relative to this folder. Those with the same flags share a precompiled header.
function(weft_add_suite suite)
    set(target weft_test_${suite})
    add_executable(${target} ${ARGN})
    weft_compile_together(${target})
    target_link_libraries(${target} PRIVATE weft_test_support weft_programs)
    if(NOT WEFT_TEST_SUBSET)
        target_compile_definitions(${target} PRIVATE WEFT_TEST_OPENCL)
        target_link_libraries(${target} PRIVATE weft::opencl)
    endif()
    # The core is optimised. Optimising these files too would double the time that they take to compile.
    if(WEFT_USE_COMPILED)
        target_compile_options(${target} PRIVATE -O0 -DWEFT_DEBUG_LOOPS)
    endif()
    if(suite STREQUAL "io")
        target_link_libraries(${target} PRIVATE weft::safetensors weft_test_npz
                                                $<$<BOOL:${weft_image_io_FOUND}>:weft::image_io>
                                                $<$<BOOL:${weft_tiff_FOUND}>:weft::tiff>)
    endif()
    if(suite STREQUAL "model")
        target_link_libraries(${target} PRIVATE weft::model)
    endif()
    if(suite STREQUAL "core")
        target_precompile_headers(${target} PRIVATE support/backends.hpp)
    elseif(NOT suite MATCHES "^(io|model|subset)$")
        target_precompile_headers(${target} REUSE_FROM weft_test_core)
    endif()
    foreach(source IN LISTS ARGN)
        get_filename_component(stem ${source} NAME_WE)
        string(REGEX REPLACE "\\.cpp$" "" name ${source})
        weft_add_test(${name} ${target} --order decl --filenames-as-tags "[#${stem}]")
    endforeach()
endfunction()

if(WEFT_TEST_SUBSET)
    add_subdirectory(differential)
    weft_add_suite(subset ${subset})
    if(CMAKE_CROSSCOMPILING AND CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
        add_executable(weft_test_dot_product cpu/simd/products.cpp)
        target_compile_options(weft_test_dot_product PRIVATE -march=armv8.2-a+dotprod)
        target_link_libraries(weft_test_dot_product PRIVATE weft_test_support)
        weft_add_test(cpu/simd/dot_product weft_test_dot_product)
    endif()
    return()
endif()

set_source_files_properties(core/hygiene.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
# These test which names are found, so they must see no other file's.
set_source_files_properties(core/hygiene.cpp ops/math.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(suite IN LISTS suites)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${suite}/*.cpp)
    # These folders are built with flags of their own.
    list(FILTER sources EXCLUDE REGEX "^(core/flags|cpu/(flags|dispatch|simd)|opencl/process)/")
    if(NOT weft_tiff_FOUND)
        list(REMOVE_ITEM sources io/tiff.cpp)
    endif()
    if(NOT weft_npz_FOUND)
        list(REMOVE_ITEM sources io/npz.cpp)
    endif()
    if(sources AND (weft_model_FOUND OR NOT suite STREQUAL "model"))
        weft_add_suite(${suite} ${sources})
    endif()
endforeach()

weft_add_test(opencl/embedded ${CMAKE_COMMAND} -DCHECK=ON -P ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake)

# The target `main_tests` builds the tests so far. The rest have the label `extended`.
add_custom_target(main_tests)
get_property(targets DIRECTORY PROPERTY BUILDSYSTEM_TARGETS)
list(FILTER targets INCLUDE REGEX "^weft_test_")
add_dependencies(main_tests ${targets})

set(label extended)
weft_add_suite(layers layers/arm_layers.cpp layers/suppression.cpp)
include(cpu/instruction_sets.cmake)
foreach(folder docs interop differential opencl/process misuse gdb core/flags cpu/dispatch cpu/flags faults steady threads)
    add_subdirectory(${folder})
endforeach()
