# The vector code differs by instruction set, so its tests can be built for each one that this machine can run.
function(weft_add_simd_test name)
    set(target weft_test_simd_${name})
    add_executable(${target} ${simd_sources})
    weft_compile_together(${target})
    target_compile_options(${target} PRIVATE ${ARGN})
    target_link_libraries(${target} PRIVATE weft_test_support)
    weft_add_test(cpu/simd/${name} ${target})
endfunction()

# GCC fuses a multiply and an add only from -O2 on, and weft must prevent that.
weft_add_simd_test(native -O2)
if(NOT WEFT_TEST_EVERY_ISA)
    return()
endif()
weft_add_simd_test(portable -O0 -DWEFT_NO_SIMD)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND NOT CMAKE_CROSSCOMPILING)
    set(sse2_flags -march=x86-64 -mno-sse3)
    set(avx2_flags -march=x86-64 -mavx2 -mfma -mf16c -mno-avx512f)
    weft_add_simd_test(sse2 -O0 ${sse2_flags})
    target_sources(weft_test_simd_sse2 PRIVATE cpu/runtime/streaming.cpp)

    include(CheckCXXSourceRuns)
    check_cxx_source_runs([[int main() { return !(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")); }]]
                          WEFT_CPU_HAS_AVX2)
    if(WEFT_CPU_HAS_AVX2)
        weft_add_simd_test(avx2 -O0 ${avx2_flags})
        target_sources(weft_test_simd_avx2 PRIVATE cpu/runtime/streaming.cpp)
    endif()
endif()
