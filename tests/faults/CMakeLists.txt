# The injector replaces functions of glibc, as a sanitizer does too.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__GLIBC__ features.h WEFT_HAS_GLIBC)
if(NOT WEFT_HAS_GLIBC OR "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_DEBUG}" MATCHES "-fsanitize=")
    message(STATUS "Leaving out the tests in faults/: they need glibc, and no sanitizer")
    return()
endif()

add_library(weft_test_injector OBJECT injector.cpp)
target_include_directories(weft_test_injector PRIVATE ..)
target_compile_options(weft_test_injector PRIVATE -idirafter ${WEFT_OPENCL_INCLUDE_DIR})

# The workload takes far longer to optimise than to run.
set(tests driver each_call first_use frames host)
list(TRANSFORM tests APPEND .cpp OUTPUT_VARIABLE sources)
add_executable(weft_test_faults ${sources})
weft_compile_together(weft_test_faults)
set_target_properties(weft_test_faults PROPERTIES ENABLE_EXPORTS ON)
target_compile_options(weft_test_faults PRIVATE -O0)
target_compile_definitions(weft_test_faults PRIVATE WEFT_TEST_OPENCL)
target_link_libraries(weft_test_faults PRIVATE weft_test_injector weft_test_support weft::opencl)
foreach(name IN LISTS tests)
    weft_add_test(faults/${name} weft_test_faults --order decl --filenames-as-tags "[#${name}]")
endforeach()
