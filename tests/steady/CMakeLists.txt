# counting.cpp replaces functions of glibc, as a sanitizer does too.
if(NOT WEFT_HAS_GLIBC OR "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_DEBUG}" MATCHES "-fsanitize=" OR NOT weft_model_FOUND)
    message(STATUS "Leaving out the tests in steady/: they need glibc, weft::model, and no sanitizer")
    return()
endif()

add_executable(weft_test_steady counting.cpp loops.cpp)
target_compile_options(weft_test_steady PRIVATE -O0 -DWEFT_DEBUG_LOOPS)
target_compile_definitions(weft_test_steady PRIVATE WEFT_TEST_OPENCL)
target_link_libraries(weft_test_steady PRIVATE weft_test_support weft::model weft::opencl ${CMAKE_DL_LIBS})
weft_add_test(steady/loops weft_test_steady)
