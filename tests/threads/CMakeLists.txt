# races.cpp needs ThreadSanitizer, so .ci/stages/threads builds it.

find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    add_executable(weft_test_openmp_cores openmp_cores.cpp)
    target_link_libraries(weft_test_openmp_cores PRIVATE weft::weft OpenMP::OpenMP_CXX)
    weft_add_test(threads/openmp_cores weft_test_openmp_cores)
endif()
