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

# The libraries are built with the sanitizers too, and unoptimised, which takes a fifth of the time.
if(weft_model_FOUND AND NOT WEFT_BUILD_TESTS)
    add_executable(weft_fuzz_models EXCLUDE_FROM_ALL models.cpp)
    target_include_directories(weft_fuzz_models PRIVATE ${PROJECT_SOURCE_DIR}/src)
    foreach(target weft_compiled weft_model_cpu weft_model weft_fuzz_models)
        target_compile_definitions(${target} PRIVATE WEFT_NO_SIMD _GLIBCXX_ASSERTIONS)
        # The libraries' own flags then turn one check off.
        target_compile_options(${target} BEFORE PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
        target_compile_options(${target} PRIVATE -O0 -gline-tables-only)
    endforeach()
    target_compile_options(weft_model PRIVATE -fsanitize=fuzzer-no-link)
    target_link_options(weft_fuzz_models PRIVATE ${sanitizers})
    target_link_libraries(weft_fuzz_models PRIVATE weft::model)
endif()
