# cmake -DSNIPPETS=FOLDER -P tests/docs/extract.cmake
#
# Copies each of the manual's snippets to a file of its own under SNIPPETS. Configuring the tests does this too.

cmake_minimum_required(VERSION 3.22...4.1)
include(${CMAKE_CURRENT_LIST_DIR}/markdown.cmake)
get_filename_component(SNIPPETS ${SNIPPETS} ABSOLUTE)

# Only a changed snippet is written, so that editing prose compiles nothing.
function(weft_write_snippet page kind name line text)
    weft_snippet_file(snippet ${page} ${kind} "${name}")
    if(NOT snippet)
        return()
    endif()
    if(kind STREQUAL "output")
        set(text "R\"weft_output(${text})weft_output\"\n")
    endif()
    set(content "#line ${line} \"${page}\"\n${text}")
    file(CONFIGURE OUTPUT ${SNIPPETS}/${snippet} CONTENT "@content@" @ONLY)
    set_property(GLOBAL APPEND PROPERTY weft_snippets ${SNIPPETS}/${snippet})
endfunction()

file(GLOB pages ${weft_page_patterns})
foreach(page IN LISTS pages)
    weft_read_page(${page} weft_write_snippet)
endforeach()

# A snippet that has left its page must not go on compiling.
get_property(snippets GLOBAL PROPERTY weft_snippets)
file(GLOB stale ${SNIPPETS}/*/*.inc)
list(REMOVE_ITEM stale ${snippets})
if(stale)
    file(REMOVE ${stale})
endif()
