# Compiles habits.cpp once with COMPILER, and checks its errors.
set(habits ${CMAKE_CURRENT_LIST_DIR}/habits.cpp)
execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${COMPILER} -std=c++20 -fsyntax-only -DWEFT_NO_SIMD
                        -DWEFT_COMPILED -I${CMAKE_CURRENT_LIST_DIR}/../../include ${habits}
                ERROR_VARIABLE output)
file(READ ${habits} source)
string(REPLACE ";" "," source "${source}")
string(REPLACE ";" "," output "${output}")
string(REGEX REPLACE "[][]" "" output "${output}")
string(REGEX MATCHALL "// error: [^\n]+" expected "${source}")
string(REGEX MATCHALL ": error: [^\n]+" errors "${output}")

foreach(comment IN LISTS expected)
    string(REPLACE "// error: " "" advice "${comment}")
    string(FIND "${errors}" "${advice}" place)
    if(place EQUAL -1)
        message(FATAL_ERROR "No error says \"${advice}\":\n${output}")
    endif()
endforeach()

list(LENGTH expected habit_count)
list(LENGTH errors error_count)
string(REGEX MATCHALL "\n" lines "${output}")
list(LENGTH lines line_count)
math(EXPR most_lines "20 * ${habit_count}")
if(NOT error_count EQUAL habit_count OR line_count GREATER most_lines)
    message(FATAL_ERROR "${habit_count} habits gave ${error_count} errors in ${line_count} lines:\n${output}")
endif()
