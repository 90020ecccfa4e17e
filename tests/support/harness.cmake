# What every test program is built with: Catch2, the plain references, and the functions that register a test.

# The plain references index their vectors with 64-bit numbers.
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
    add_compile_options(-Wno-conversion)
endif()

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
    _weft_compile_options(weft_test_main -O0 -fno-sanitize=all)
    target_link_libraries(weft_test_catch INTERFACE weft_test_main)
endif()

# One translation unit, so that the files share their headers and the library's planners and loops, which are most of
# the cost of each.
function(weft_compile_together target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${WEFT_TEST_UNITY} UNITY_BUILD_BATCH_SIZE 0
                          UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
endfunction()

# The reference code includes no weft, so executables for every instruction set share it.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(weft_test_support STATIC ${support_sources})
weft_compile_together(weft_test_support)
target_include_directories(weft_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(weft_test_support PUBLIC cxx_std_20)
# Its loops would otherwise take longer than the code under test. Each operation must still round by itself.
_weft_compile_options(weft_test_support -O2 -ffp-contract=off -fno-sanitize=all)
target_compile_definitions(weft_test_support INTERFACE WEFT_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
                                                       WEFT_EXAMPLE_DATA_DIR="${PROJECT_SOURCE_DIR}/examples/data")
target_link_libraries(weft_test_support INTERFACE weft::weft weft_test_catch)
# support/disguise.hpp defines some of OpenCL's functions, which weft looks up at run time.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT WEFT_TEST_SUBSET)
    target_link_options(weft_test_support INTERFACE "LINKER:--export-dynamic-symbol=cl[A-Z]*")
endif()

# GCC loses diagnostic pragmas in a precompiled header, and weft needs one for GCC 12's AVX-512 intrinsics.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(weft_test_support INTERFACE -Wno-maybe-uninitialized)
endif()

# PoCL would otherwise compile each kernel a second time for its work-group size, which nearly doubles the run.
set(environment WEFT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernel_cache POCL_WORK_GROUP_SPECIALIZATION=0)

function(weft_add_test name)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600 LABELS "${label}")
    # Some tests ask for more memory than there is, and expect an exception.
    set_property(TEST ${name} PROPERTY ENVIRONMENT_MODIFICATION ASAN_OPTIONS=path_list_append:allocator_may_return_null=1)
endfunction()
