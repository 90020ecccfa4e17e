# One program, with a ctest test for each file. It is one translation unit and is not optimised, since compiling takes
# far longer than a quick run.

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
add_executable(weft_test_differential ${sources})
weft_compile_together(weft_test_differential)
set_target_properties(weft_test_differential PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)
set(WEFT_TEST_DIFFERENTIAL_FLAGS -O0 CACHE STRING "More flags for the differential test; -O2 suits long runs")
target_compile_options(weft_test_differential PRIVATE ${WEFT_TEST_DIFFERENTIAL_FLAGS})
target_compile_definitions(weft_test_differential PRIVATE NDEBUG)
target_link_libraries(weft_test_differential PRIVATE weft_test_support weft_programs)
if(NOT WEFT_TEST_SUBSET)
    target_compile_definitions(weft_test_differential PRIVATE WEFT_TEST_OPENCL)
    target_link_libraries(weft_test_differential PRIVATE weft::opencl)
endif()

if(CMAKE_CROSSCOMPILING)
    list(APPEND environment WEFT_TEST_SMALL=1 WEFT_TEST_ROUNDS=12)
endif()
foreach(source IN LISTS sources)
    get_filename_component(stem ${source} NAME_WE)
    weft_add_test(differential/${stem} weft_test_differential --order decl --filenames-as-tags "[#${stem}]")
endforeach()
