# Each folder in `suites` becomes one executable, and each of its files one ctest test, so a new file needs no change
# here.

option(WEFT_TEST_SUBSET "Build only the core CPU tests, for sanitizers and emulators" OFF)
option(WEFT_TEST_UNITY "Compile several test files together, so that they share the library's planners" ON)

set(suites core expr ops cpu image io opencl)
set(simd_sources cpu/simd/math.cpp cpu/simd/primitives.cpp cpu/simd/shuffles.cpp)
set(subset ${simd_sources} core/borrow.cpp core/half.cpp cpu/layouts.cpp cpu/rings.cpp expr/assign.cpp expr/rows.cpp
           expr/stencil.cpp image/edges.cpp ops/slice.cpp)

# Catch2 v3 is a library with a CMake package. Of v2 the header is enough, so a cross build can use the host's.
add_library(weft_test_catch INTERFACE)
if(NOT CMAKE_CROSSCOMPILING AND NOT WEFT_CATCH2_INCLUDE_DIR)
    find_package(Catch2 3 QUIET CONFIG)
endif()
if(TARGET Catch2::Catch2WithMain)
    target_compile_definitions(weft_test_catch INTERFACE WEFT_TEST_CATCH_V3)
    target_link_libraries(weft_test_catch INTERFACE Catch2::Catch2WithMain)
else()
    find_path(WEFT_CATCH2_INCLUDE_DIR catch2/catch.hpp CMAKE_FIND_ROOT_PATH_BOTH)
    if(NOT WEFT_CATCH2_INCLUDE_DIR)
        message(FATAL_ERROR "The tests need Catch2, version 2 or 3 (Debian and Ubuntu: catch2)")
    endif()
    # The header is copied, since the host's include folder would also hide a cross compiler's C library.
    configure_file(${WEFT_CATCH2_INCLUDE_DIR}/catch2/catch.hpp include/catch2/catch.hpp COPYONLY)
    add_library(weft_test_main STATIC support/main.cpp)
    target_include_directories(weft_test_main SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/include)
    target_compile_features(weft_test_main PRIVATE cxx_std_20)
    target_compile_options(weft_test_main PRIVATE -O0 -fno-sanitize=all)
    target_link_libraries(weft_test_catch INTERFACE weft_test_main)
endif()

# The reference code includes no weft, so executables for every instruction set share it.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(weft_test_support STATIC ${support_sources})
target_include_directories(weft_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(weft_test_support PUBLIC cxx_std_20)
target_compile_definitions(weft_test_support INTERFACE WEFT_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
                                                       WEFT_EXAMPLE_DATA_DIR="${PROJECT_SOURCE_DIR}/examples/data")
target_link_libraries(weft_test_support INTERFACE weft::weft weft_test_catch)

# GCC loses diagnostic pragmas in a precompiled header, and weft needs one for GCC 12's AVX-512 intrinsics.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(weft_test_support INTERFACE -Wno-maybe-uninitialized)
endif()

# PoCL would otherwise compile each kernel a second time for its work-group size, which nearly doubles the run.
set(environment WEFT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernel_cache POCL_WORK_GROUP_SPECIALIZATION=0)

function(weft_add_test name)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
    # Some tests ask for more memory than there is, and expect an exception.
    set_property(TEST ${name} PROPERTY ENVIRONMENT_MODIFICATION ASAN_OPTIONS=path_list_append:allocator_may_return_null=1)
endfunction()

function(weft_compile_together target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${WEFT_TEST_UNITY} UNITY_BUILD_BATCH_SIZE 6
                          UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
endfunction()

# An executable from files named relative to this folder. All of them share the first one's precompiled header.
function(weft_add_suite suite)
    set(target weft_test_${suite})
    add_executable(${target} ${ARGN})
    weft_compile_together(${target})
    target_link_libraries(${target} PRIVATE weft_test_support)
    if(NOT WEFT_TEST_SUBSET)
        target_compile_definitions(${target} PRIVATE WEFT_TEST_OPENCL)
        target_link_libraries(${target} PRIVATE weft::opencl)
    endif()
    if(suite STREQUAL "io" AND TARGET weft::image_io)
        target_link_libraries(${target} PRIVATE weft::image_io)
    endif()
    if(precompiled AND NOT suite STREQUAL "io")
        target_precompile_headers(${target} REUSE_FROM ${precompiled})
    else()
        target_precompile_headers(${target} PRIVATE support/backends.hpp)
    endif()
    if(NOT precompiled)
        set(precompiled ${target} PARENT_SCOPE)
    endif()
    foreach(source IN LISTS ARGN)
        get_filename_component(stem ${source} NAME_WE)
        string(REGEX REPLACE "\\.cpp$" "" name ${source})
        weft_add_test(${name} ${target} --filenames-as-tags "[#${stem}]")
    endforeach()
endfunction()

if(WEFT_TEST_SUBSET)
    weft_add_suite(subset ${subset})
    return()
endif()

set_source_files_properties(core/hygiene.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
# These test which names are found, so they must see no other file's.
set_source_files_properties(core/hygiene.cpp ops/math.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(suite IN LISTS suites)
    file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${suite}/*.cpp)
    if(sources)
        weft_add_suite(${suite} ${sources})
    endif()
endforeach()

# The vector code differs by instruction set, so its tests are built for each one that this machine can run.
function(weft_add_simd_test name)
    set(target weft_test_simd_${name})
    add_executable(${target} ${simd_sources})
    weft_compile_together(${target})
    target_compile_options(${target} PRIVATE ${ARGN})
    target_link_libraries(${target} PRIVATE weft_test_support)
    weft_add_test(cpu/simd/${name} ${target})
endfunction()

weft_add_simd_test(native)
weft_add_simd_test(portable -DWEFT_NO_SIMD)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND NOT CMAKE_CROSSCOMPILING)
    set(sse2_flags -march=x86-64 -mno-sse3)
    set(avx2_flags -march=x86-64 -mavx2 -mfma -mf16c -mno-avx512f)
    weft_add_simd_test(sse2 ${sse2_flags})

    include(CheckCXXSourceRuns)
    check_cxx_source_runs([[int main() { return !(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")); }]]
                          WEFT_CPU_HAS_AVX2)
    if(WEFT_CPU_HAS_AVX2)
        weft_add_simd_test(avx2 ${avx2_flags})

        add_executable(weft_test_mixed_isa cpu/mixed_isa/link.cpp)
        target_link_libraries(weft_test_mixed_isa PRIVATE weft_test_support)
        foreach(isa sse2 avx2)
            add_library(weft_test_unit_${isa} OBJECT cpu/mixed_isa/unit.cpp)
            target_compile_options(weft_test_unit_${isa} PRIVATE -O0 ${${isa}_flags} -DWEFT_TEST_UNIT=run_${isa})
            target_link_libraries(weft_test_unit_${isa} PRIVATE weft::weft)
            target_link_libraries(weft_test_mixed_isa PRIVATE weft_test_unit_${isa})
        endforeach()
        weft_add_test(cpu/mixed_isa weft_test_mixed_isa)
    endif()
endif()

# Each `#if` in this file is a program that must not compile, and its comment is the message that it must give.
set(misuse ${CMAKE_CURRENT_SOURCE_DIR}/misuse/misuse.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${misuse})
set(check_syntax ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -DWEFT_NO_SIMD -I${PROJECT_SOURCE_DIR}/include
                 -I${WEFT_CLHPP_INCLUDE_DIR} -I${WEFT_OPENCL_INCLUDE_DIR} ${misuse})
weft_add_test(misuse/none ${check_syntax})
file(READ ${misuse} misuse_text)
string(REPLACE ";" "." misuse_text "${misuse_text}")
string(REGEX MATCHALL "if defined\\([A-Z0-9_]+\\) +// [^\n]+" misuse_cases "${misuse_text}")
foreach(line IN LISTS misuse_cases)
    string(REGEX MATCH "\\(([A-Z0-9_]+)\\) +// (.+)" line "${line}")
    string(TOLOWER misuse/${CMAKE_MATCH_1} name)
    weft_add_test(${name} ${check_syntax} -D${CMAKE_MATCH_1})
    set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*${CMAKE_MATCH_2}")
endforeach()

weft_add_test(opencl/embedded ${CMAKE_COMMAND} -DCHECK=ON -P ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake)
add_subdirectory(opencl/process)
