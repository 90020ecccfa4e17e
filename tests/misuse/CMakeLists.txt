# Each `#if` in this file is a program that must not compile, and its comment is the message that it must give.
set(misuse ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${misuse})
set(check_syntax ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -DWEFT_NO_SIMD -DWEFT_COMPILED
                 -I${PROJECT_SOURCE_DIR}/include ${misuse})
weft_add_test(misuse/none ${check_syntax})
file(READ ${misuse} misuse_text)
string(REPLACE ";" "." misuse_text "${misuse_text}")
string(REGEX MATCHALL "if defined\\([A-Z0-9_]+\\) +// [^\n]+" misuse_cases "${misuse_text}")
foreach(line IN LISTS misuse_cases)
    string(REGEX MATCH "\\(([A-Z0-9_]+)\\) +// (.+)" line "${line}")
    string(TOLOWER misuse/${CMAKE_MATCH_1} name)
    weft_add_test(${name} ${check_syntax} -D${CMAKE_MATCH_1})
    set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*${CMAKE_MATCH_2}")
endforeach()

weft_add_test(misuse/habits ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER} -P ${CMAKE_CURRENT_SOURCE_DIR}/habits.cmake)

# These flags give a warning, also where weft is a system header, unless the user accepts them.
set(include_config ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -isystem ${PROJECT_SOURCE_DIR}/include
                   -include weft/core/config.hpp -x c++ /dev/null)
foreach(flag fast-math finite-math-only)
    weft_add_test(misuse/${flag} ${include_config} -f${flag})
    set_tests_properties(misuse/${flag} PROPERTIES PASS_REGULAR_EXPRESSION "warning: [^\n]*NaN and infinity are unreliable")
endforeach()
weft_add_test(misuse/fast-math_accepted ${include_config} -ffast-math -Werror -DWEFT_ALLOW_FAST_MATH)
