# Runs PROGRAM several times, and LOADER on PLUGIN, with their kernel cache in FOLDER. LIBRARY is OpenCL's.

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
file(CHMOD ${FOLDER} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
run("^unavailable. OpenCL: no device was found" OCL_ICD_VENDORS=${FOLDER}/no_drivers --unset=OCL_ICD_FILENAMES)

function(run_plugin expected)
    set(PROGRAM ${LOADER} ${PLUGIN})
    run("^${expected}\n${expected}\n$" ${ARGN})
endfunction()
run_plugin("CPU 7, OpenCL: no device was found in [^\n]*absent.so, which WEFT_OPENCL_LIBRARY names[^\n]*"
           WEFT_OPENCL_LIBRARY=${FOLDER}/absent.so)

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

# Eight processes fill one empty cache at once, and then a ninth finds it whole.
file(GLOB entries ${FOLDER}/weft-kernel-*)
file(REMOVE ${entries})
file(WRITE ${FOLDER}/together.sh [[for i in 1 2 3 4 5 6 7 8; do ("$1" || echo failed) & done; wait]])
string(REPEAT "value 7, built [01]\n" 8 eight_results)
set(alone ${PROGRAM})
set(PROGRAM sh ${FOLDER}/together.sh ${alone})
run("^${eight_results}$")
set(PROGRAM ${alone})
run("value 7, built 0")

run_plugin("CPU 7, device 7")

# As on Android, only the name without a version loads: an empty file ends the loader's search.
file(WRITE ${FOLDER}/android/libOpenCL.so.1 "")
file(CREATE_LINK ${LIBRARY} ${FOLDER}/android/libOpenCL.so SYMBOLIC)
run_plugin("CPU 7, device 7" LD_LIBRARY_PATH=${FOLDER}/android)
run_plugin("CPU 7, device 7" WEFT_OPENCL_LIBRARY=${LIBRARY})
run_plugin("CPU 7, device 7" LD_PRELOAD=${PLUGIN})
