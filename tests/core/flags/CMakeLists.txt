# An unoptimised, header-only program for the oldest processors, and an optimised library for this one. With
# the core, GCC optimises its loops even at -O0.
# .ci/stages/linking links the same files in other ways, and runs them on an emulated processor.

add_library(weft_test_other_unit STATIC unit.cpp)
target_compile_definitions(weft_test_other_unit PRIVATE WEFT_TEST_UNIT=other)
target_compile_options(weft_test_other_unit PRIVATE $<IF:$<BOOL:${WEFT_USE_COMPILED}>,-O0,-O1>)
target_link_libraries(weft_test_other_unit PRIVATE weft_programs)

add_executable(weft_test_mixed_flags link.cpp unit.cpp)
weft_compile_together(weft_test_mixed_flags)
target_compile_definitions(weft_test_mixed_flags PRIVATE WEFT_TEST_UNIT=plain)
target_compile_options(weft_test_mixed_flags PRIVATE -O0)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    target_compile_options(weft_test_mixed_flags PRIVATE -march=x86-64)
endif()
target_link_libraries(weft_test_mixed_flags PRIVATE weft::weft weft_test_other_unit)
weft_add_test(core/flags weft_test_mixed_flags both)
