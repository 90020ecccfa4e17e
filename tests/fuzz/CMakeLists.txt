# One executable holds every target; the script `run` builds and starts it.

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    message(FATAL_ERROR "WEFT_BUILD_FUZZERS needs Clang, for libFuzzer")
endif()

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_executable(weft_fuzz parsers.cpp)
target_compile_definitions(weft_fuzz PRIVATE WEFT_NO_SIMD _GLIBCXX_ASSERTIONS)
target_compile_options(weft_fuzz PRIVATE -O1 -gline-tables-only ${sanitizers})
target_link_options(weft_fuzz PRIVATE ${sanitizers})
target_link_libraries(weft_fuzz PRIVATE weft::npz weft::safetensors)
