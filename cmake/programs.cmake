# How weft's own tests, examples and benchmarks are compiled. These are directory settings, so none reaches a user.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# To clang-cl, -Wall means every warning that it has.
add_compile_options($<IF:$<BOOL:${MSVC}>,/W4,-Wall> -Wextra -Wpedantic -Wshadow -Wconversion)
if(MSVC)
    add_compile_options(/bigobj /utf-8 -D_CRT_SECURE_NO_WARNINGS)
elseif(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    add_compile_options(-Wa,-mbig-obj)
endif()
if(WEFT_WARNINGS_AS_ERRORS)
    add_compile_options(-Werror)
endif()

# What the programs link, besides the optional parts.
add_library(weft_programs INTERFACE)
target_link_libraries(weft_programs INTERFACE $<IF:$<BOOL:${WEFT_USE_COMPILED}>,weft::compiled,weft::weft>)

if(WEFT_NATIVE)
    include(CheckCXXCompilerFlag)
    # On x86 -mcpu only tunes; elsewhere it is the flag that also selects the instructions.
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64|i.86)$")
        set(weft_native_flag -march=native)
    else()
        set(weft_native_flag -mcpu=native)
    endif()
    check_cxx_compiler_flag(${weft_native_flag} WEFT_HAS_NATIVE_FLAG)
    if(WEFT_HAS_NATIVE_FLAG)
        add_compile_options(${weft_native_flag})
    else()
        message(WARNING "The compiler refuses ${weft_native_flag}, so its default instruction set is used")
    endif()
endif()

# Where memory is ample, GCC collects its garbage later, which saves a seventh of its time on these templates.
cmake_host_system_information(RESULT weft_megabytes QUERY TOTAL_PHYSICAL_MEMORY)
cmake_host_system_information(RESULT weft_cores QUERY NUMBER_OF_LOGICAL_CORES)
math(EXPR weft_ample_megabytes "${weft_cores} * 10000")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND weft_megabytes GREATER weft_ample_megabytes)
    add_compile_options(--param=ggc-min-heapsize=1500000)
endif()

find_program(WEFT_CCACHE ccache DOC "The compiler cache; set to OFF to build without one")
if(WEFT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # Without this sloppiness ccache refuses every file that uses a precompiled header. Huge pages save time.
    set(CMAKE_CXX_COMPILER_LAUNCHER "${CMAKE_COMMAND}" -E env CCACHE_SLOPPINESS=pch_defines,time_macros
                                    GLIBC_TUNABLES=glibc.malloc.hugetlb=1 "${WEFT_CCACHE}")
    if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
        add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
    endif()
endif()
