# A project of its own, since it chooses each file's flags: what a binary for any processor and a debug build cost.
cmake_minimum_required(VERSION 3.22...4.1)
project(shipping LANGUAGES CXX)

find_package(benchmark REQUIRED)
add_subdirectory(../.. weft)

add_executable(bench_shipping main.cpp)
target_link_libraries(bench_shipping PRIVATE benchmark::benchmark weft::compiled)

function(add_build name library)
    add_library(${name} STATIC ${ARGN})
    target_compile_definitions(${name} PRIVATE WEFT_BENCH_BUILD=${name})
    target_link_libraries(${name} PRIVATE ${library})
    target_link_libraries(bench_shipping PRIVATE ${name})
endfunction()

add_build(native weft::weft workloads.cpp edge_chain.cpp)
target_compile_options(native PRIVATE -O2 -march=native)

add_build(portable weft::compiled workloads.cpp)
target_compile_options(portable PRIVATE -O2)
weft_dispatch_sources(portable edge_chain.cpp)

add_build(unoptimised weft::compiled workloads.cpp edge_chain.cpp)
target_compile_options(unoptimised PRIVATE -O0 -march=native)
