# races.cpp needs ThreadSanitizer, so .ci/stages/threads builds it.

find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    add_executable(weft_test_openmp_cores openmp_cores.cpp)
    target_link_libraries(weft_test_openmp_cores PRIVATE weft::weft OpenMP::OpenMP_CXX)
    weft_add_test(threads/openmp_cores weft_test_openmp_cores)
endif()

find_package(TBB QUIET CONFIG)
if(OpenMP_CXX_FOUND AND TBB_FOUND)
    add_executable(weft_test_executors executors.cpp)
    target_compile_options(weft_test_executors PRIVATE -O0)
    target_link_libraries(weft_test_executors PRIVATE weft_test_support weft_programs OpenMP::OpenMP_CXX TBB::tbb)
    weft_add_test(threads/executors weft_test_executors)
else()
    weft_leave_out("executors" "OpenMP or oneTBB")
endif()
