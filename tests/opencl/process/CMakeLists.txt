# The program's own CLHPP needs the OpenCL library at link time. The other suites show that weft's does not.
find_library(WEFT_TEST_OPENCL_LIBRARY NAMES libOpenCL.so.1 OpenCL)
if(NOT WEFT_TEST_OPENCL_LIBRARY)
    message(STATUS "Leaving out the test opencl/process: there is no OpenCL library")
    return()
endif()

add_executable(weft_test_process program.cpp)
target_compile_options(weft_test_process PRIVATE -O0)
target_link_libraries(weft_test_process PRIVATE weft::opencl ${WEFT_TEST_OPENCL_LIBRARY})

# GCC's unique symbols would keep the library loaded whatever weft does.
add_library(weft_test_plugin MODULE plugin.cpp)
target_compile_options(weft_test_plugin PRIVATE -O0 -DWEFT_NO_SIMD $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
target_link_libraries(weft_test_plugin PRIVATE weft::opencl)
add_executable(weft_test_loader loader.cpp)
target_link_libraries(weft_test_loader PRIVATE ${CMAKE_DL_LIBS})

weft_add_test(opencl/process ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:weft_test_process>
              -DLOADER=$<TARGET_FILE:weft_test_loader> -DPLUGIN=$<TARGET_FILE:weft_test_plugin>
              -DLIBRARY=${WEFT_TEST_OPENCL_LIBRARY} -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/kernel_cache
              -P ${CMAKE_CURRENT_SOURCE_DIR}/run.cmake)

weft_add_test(opencl/own_clhpp_first ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -Wall -Werror -DWEFT_NO_SIMD
              -DWEFT_TEST_OWN_CLHPP_FIRST -I${PROJECT_SOURCE_DIR}/include -idirafter ${WEFT_CLHPP_INCLUDE_DIR}
              -idirafter ${WEFT_OPENCL_INCLUDE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/program.cpp)
