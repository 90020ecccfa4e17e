# Programs that are built with flags which change what the compiler may assume.

add_library(weft_test_fast_math_checks OBJECT fast_math.cpp)
target_link_libraries(weft_test_fast_math_checks PUBLIC weft_test_support)

function(weft_add_fast_math_test name)
    set(target weft_test_fast_math_${name})
    add_executable(${target} fast_math_unit.cpp)
    target_compile_options(${target} PRIVATE -O2 ${ARGN})
    target_compile_definitions(${target} PRIVATE WEFT_ALLOW_FAST_MATH)
    target_link_libraries(${target} PRIVATE weft_test_fast_math_checks)
    weft_add_test(cpu/flags/fast_math_${name} ${target})
endfunction()

weft_add_fast_math_test(native -ffast-math)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND NOT CMAKE_CROSSCOMPILING)
    # SSE2 has no instruction for rounding or for a fused multiply-add, and Clang has no macro for this flag.
    weft_add_fast_math_test(sse2 -funsafe-math-optimizations -march=x86-64 -mno-sse3)

    include(CheckCXXSourceCompiles)
    set(CMAKE_REQUIRED_FLAGS -fsanitize=address)
    check_cxx_source_compiles("int main() {}" WEFT_HAS_ADDRESS_SANITIZER)
    if(WEFT_HAS_ADDRESS_SANITIZER AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
        add_executable(weft_test_sanitized sanitized.cpp)
        target_compile_options(weft_test_sanitized PRIVATE -O1 -march=native -fsanitize=address -fstack-protector-strong)
        target_link_options(weft_test_sanitized PRIVATE -fsanitize=address)
        target_link_libraries(weft_test_sanitized PRIVATE weft::weft)
        weft_add_test(cpu/flags/sanitized weft_test_sanitized)
    endif()
endif()
