# ONNX's node tests, read from where they are installed. docs/onnx.md describes them.

find_package(Protobuf)
find_path(WEFT_ONNX_INCLUDE_DIR onnx/onnx_pb.h)
find_library(WEFT_ONNX_PROTO onnx_proto)
find_path(WEFT_ONNX_CASES test_abs/model.onnx PATHS /usr/share/libonnx-testdata/data/node DOC "ONNX's node tests")
if(NOT (Protobuf_FOUND AND WEFT_ONNX_INCLUDE_DIR AND WEFT_ONNX_PROTO AND WEFT_ONNX_CASES AND weft_opencl_FOUND))
    message(FATAL_ERROR "ONNX's tests need the OpenCL headers, and on Debian libonnx-dev, libonnx-testdata and "
                        "libprotobuf-dev")
endif()

set(families elementwise reductions shapes products layers images)
list(TRANSFORM families APPEND .cpp OUTPUT_VARIABLE family_sources)

add_executable(weft_onnx ${family_sources} case.cpp main.cpp ../support/array.cpp ../support/numbers.cpp)
target_include_directories(weft_onnx PRIVATE ..)
target_include_directories(weft_onnx SYSTEM PRIVATE ${WEFT_ONNX_INCLUDE_DIR})
target_compile_definitions(weft_onnx PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
target_link_libraries(weft_onnx PRIVATE weft_programs weft::opencl ${WEFT_ONNX_PROTO} protobuf::libprotobuf)

# One batch shares the library's planners, which are most of the cost of compiling and of clang-tidy.
set_target_properties(weft_onnx PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                      UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
set_source_files_properties(${family_sources} case.cpp main.cpp PROPERTIES UNITY_GROUP runner)

foreach(family IN LISTS families ITEMS others)
    add_test(NAME onnx/${family} COMMAND weft_onnx ${WEFT_ONNX_CASES} ${CMAKE_CURRENT_SOURCE_DIR}/expected.txt ${family})
    set_tests_properties(onnx/${family} PROPERTIES TIMEOUT 600
        ENVIRONMENT "WEFT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernel_cache;POCL_WORK_GROUP_SPECIALIZATION=0")
endforeach()
