# One executable holds the targets of the parsers, and one that of models. The script `run` builds and starts them.

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    message(FATAL_ERROR "WEFT_BUILD_FUZZERS needs Clang, for libFuzzer")
endif()

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_executable(weft_fuzz parsers.cpp)
target_compile_definitions(weft_fuzz PRIVATE WEFT_NO_SIMD _GLIBCXX_ASSERTIONS)
target_compile_options(weft_fuzz PRIVATE -O1 -gline-tables-only ${sanitizers})
target_link_options(weft_fuzz PRIVATE ${sanitizers})
target_link_libraries(weft_fuzz PRIVATE weft::npz weft::safetensors)

# The script gives the sanitizers' flags to the whole build, so that they reach the libraries too.
if(weft_model_FOUND)
    add_executable(weft_fuzz_models EXCLUDE_FROM_ALL models.cpp)
    target_include_directories(weft_fuzz_models PRIVATE ${PROJECT_SOURCE_DIR}/src)
    _weft_configure_library(weft_fuzz_models ${WEFT_MODEL_OPTIMISATION})
    target_link_options(weft_fuzz_models PRIVATE -fsanitize=fuzzer)
    target_link_libraries(weft_fuzz_models PRIVATE weft::model)
endif()
