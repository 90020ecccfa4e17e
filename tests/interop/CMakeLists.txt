# Each part is left out if its library is absent. CI installs them all, and sets WEFT_TEST_REQUIRE_INTEROP to be sure.

function(weft_leave_out part library)
    if("$ENV{WEFT_TEST_REQUIRE_INTEROP}")
        message(SEND_ERROR "The tests of ${part} are required, and ${library} was not found")
    else()
        message(STATUS "The tests of ${part} are left out, since ${library} was not found")
    endif()
endfunction()

# Eigen's decompositions would take several times as long to compile with any optimisation.
add_executable(weft_test_interop)
target_compile_options(weft_test_interop PRIVATE -O0)
target_link_libraries(weft_test_interop PRIVATE weft_test_support)
weft_compile_together(weft_test_interop)

function(weft_add_interop_test stem)
    target_sources(weft_test_interop PRIVATE ${stem}.cpp)
    target_link_libraries(weft_test_interop PRIVATE ${ARGN})
    weft_add_test(interop/${stem} weft_test_interop --order decl --filenames-as-tags "[#${stem}]")
endfunction()

weft_add_interop_test(span)

if(weft_eigen_FOUND)
    weft_add_interop_test(eigen weft::eigen)
    weft_add_interop_test(linalg weft::eigen)
else()
    weft_leave_out("Eigen and linalg" Eigen)
endif()

if(weft_opencv_FOUND)
    weft_add_interop_test(opencv weft::opencv)
else()
    weft_leave_out(cv::Mat OpenCV)
endif()

# Only the loader's development package has the name without a version.
find_library(WEFT_TEST_OPENCL_LIBRARY NAMES libOpenCL.so.1 OpenCL DOC "The OpenCL loader that the tests call directly")
if(WEFT_TEST_OPENCL_LIBRARY)
    target_compile_definitions(weft_test_interop PRIVATE WEFT_TEST_OPENCL)
    weft_add_interop_test(opencl weft::opencl ${WEFT_TEST_OPENCL_LIBRARY})
else()
    weft_leave_out("OpenCL handles" "the OpenCL loader")
endif()

if(NOT weft_dlpack_FOUND)
    weft_leave_out(DLPack dlpack.h)
    return()
endif()
weft_add_interop_test(dlpack weft::dlpack)

# The first Python on the path need not be the one for which the system installed NumPy.
set(WEFT_TEST_PYTHON "" CACHE FILEPATH "A Python that has NumPy 1.23 or later")
foreach(python ${WEFT_TEST_PYTHON} python3 /usr/bin/python3)
    execute_process(COMMAND ${python} -c "from numpy import from_dlpack" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(status EQUAL 0)
        add_library(weft_test_numpy MODULE numpy/module.cpp)
        target_include_directories(weft_test_numpy PRIVATE ..)
        target_compile_options(weft_test_numpy PRIVATE -O0 -DWEFT_NO_SIMD)
        target_link_libraries(weft_test_numpy PRIVATE weft::dlpack)
        weft_add_test(interop/numpy ${python} ${CMAKE_CURRENT_SOURCE_DIR}/numpy/exchange.py $<TARGET_FILE:weft_test_numpy>)
        return()
    elseif(WEFT_TEST_PYTHON)
        message(FATAL_ERROR "WEFT_TEST_PYTHON is ${python}, which cannot import NumPy 1.23 or later")
    endif()
endforeach()
weft_leave_out("DLPack with NumPy" NumPy)
