find_program(WEFT_GDB gdb)
if(WEFT_GDB)
    execute_process(COMMAND ${WEFT_GDB} -batch -nx -ex "python import gdb.printing" RESULT_VARIABLE lacks_python ERROR_QUIET)
endif()
if(NOT WEFT_GDB OR lacks_python OR CMAKE_CROSSCOMPILING)
    message(STATUS "The test of the pretty-printers is left out, since no gdb with Python was found")
    return()
endif()

add_executable(weft_test_gdb program.cpp)
target_link_libraries(weft_test_gdb PRIVATE weft_programs)
target_compile_options(weft_test_gdb PRIVATE -O0 -g -Wno-unused-variable -Wno-unused-but-set-variable)
weft_add_test(gdb/printers ${CMAKE_COMMAND} -DGDB=${WEFT_GDB} -DPRINTERS=${PROJECT_SOURCE_DIR}/cmake/weft_gdb.py
              -DPROGRAM=$<TARGET_FILE:weft_test_gdb> -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
