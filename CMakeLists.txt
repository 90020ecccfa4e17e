cmake_minimum_required(VERSION 3.22...4.1)
project(weft VERSION 0.1.0 DESCRIPTION "Tensor expressions, fused on CPU and GPU" LANGUAGES CXX)

option(WEFT_BUILD_TESTS "Build the tests (needs Catch2 v2 or v3)" OFF)
option(WEFT_BUILD_EXAMPLES "Build the examples (needs libpng, libjpeg and the OpenCL headers)" OFF)
option(WEFT_BUILD_BENCHMARKS "Build the benchmarks (needs Google Benchmark)" OFF)
option(WEFT_NATIVE "Build tests, examples and benchmarks with this machine's vector instructions" OFF)
option(WEFT_WARNINGS_AS_ERRORS "Stop at a warning in tests, examples and benchmarks" OFF)
option(WEFT_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)

include(cmake/weftDependencies.cmake)
if(weft_MISSING)
    message(FATAL_ERROR "${weft_MISSING}")
endif()

add_library(weft INTERFACE)
add_library(weft::weft ALIAS weft)
target_include_directories(weft INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(weft INTERFACE cxx_std_20)
target_link_libraries(weft INTERFACE weft::dependencies)

if(WEFT_INSTALL)
    include(cmake/install.cmake)
endif()

if(WEFT_BUILD_TESTS OR WEFT_BUILD_EXAMPLES OR WEFT_BUILD_BENCHMARKS)
    include(cmake/programs.cmake)
endif()
if(WEFT_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(WEFT_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()
if(WEFT_BUILD_BENCHMARKS)
    add_subdirectory(benchmarks)
endif()
