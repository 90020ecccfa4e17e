# Runs PROGRAM several times, with its kernel cache in FOLDER.

function(run expected)
    execute_process(COMMAND ${CMAKE_COMMAND} -E env WEFT_CACHE_DIR=${FOLDER} ${ARGN} ${PROGRAM}
                    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
    if(NOT status EQUAL 0 OR NOT output MATCHES "${expected}")
        message(FATAL_ERROR "With \"${ARGN}\", expected \"${expected}\" and status 0, but got ${status}: ${output}")
    endif()
    set(output "${output}" PARENT_SCOPE)
endfunction()

file(REMOVE_RECURSE ${FOLDER})
file(MAKE_DIRECTORY ${FOLDER}/no_drivers)
run("^unavailable. OpenCL: no device was found" OCL_ICD_VENDORS=${FOLDER}/no_drivers --unset=OCL_ICD_FILENAMES)

run("value 7, built 1|^unavailable")
if(output MATCHES "^unavailable" AND NOT "$ENV{WEFT_TEST_REQUIRE_OPENCL}$ENV{WEFT_TEST_REQUIRE_GPU}" MATCHES 1)
    message("skipped: there is no OpenCL device")
    return()
endif()
run("value 7, built 0")

file(GLOB entries ${FOLDER}/weft-kernel-*)
foreach(entry IN LISTS entries)
    file(WRITE ${entry} "cut short")
endforeach()
run("value 7, built 1")
run("value 7, built 0")
run("value 7, built 1" WEFT_CACHE_DIR=)
run("no device matches \"no such device\"" "WEFT_OPENCL_DEVICE=no such device")
