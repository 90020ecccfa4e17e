# Reads the manual's pages. Their text is never treated as a list, since it is full of semicolons and brackets.

get_filename_component(weft_root ${CMAKE_CURRENT_LIST_DIR}/../.. ABSOLUTE)
set(weft_page_patterns ${weft_root}/README.md ${weft_root}/docs/*.md ${weft_root}/docs/*/*.md)

# Calls `visit(page kind name line text)` for each part of a page:
#
#   prose         the text between two fenced blocks
#   definitions   the start of a `cpp` block that opens with an #include, a class or a function, up to its last
#                 unindented closing brace
#   statements    a `cpp` block, or the rest of one
#   output        a `text` or `opencl` block that follows a `cpp` block directly
#   other         any other block, with its opening fence
#
# A snippet is named after the heading above it: `views`, then `views_2`, and `intro` below the title. Its folder is named
# after the page's file, so no two pages may have the same name.
function(weft_read_page page visit)
    file(READ ${page} rest)
    set(rest "\n${rest}")
    set(line 0)
    set(heading intro)
    set(count 0)
    set(language "")
    while(TRUE)
        string(FIND "${rest}" "\n```" end)
        string(SUBSTRING "${rest}" 0 ${end} prose)
        cmake_language(CALL ${visit} ${page} prose "" ${line} "${prose}")
        if(end EQUAL -1)
            break()
        endif()
        if(prose MATCHES ".*\n##+ ([^\n]+)")
            string(TOLOWER "${CMAKE_MATCH_1}" heading)
            string(REGEX REPLACE "[^a-z0-9]+" "_" heading "${heading}")
            string(REGEX REPLACE "^_|_$" "" heading "${heading}")
            set(count 0)
        endif()
        set(follows_snippet FALSE)
        if(language STREQUAL "cpp" AND prose MATCHES "^\n*$")
            set(follows_snippet TRUE)
        endif()

        weft_skip(rest line ${end})
        string(REGEX MATCH "^\n```([^\n]*)\n" fence "${rest}")
        set(language "${CMAKE_MATCH_1}")
        string(LENGTH "${fence}" end)
        weft_skip(rest line ${end})
        string(FIND "\n${rest}" "\n```" end)
        if(end EQUAL -1)
            message(FATAL_ERROR "${page}:${line}: this block is not closed")
        endif()
        string(SUBSTRING "${rest}" 0 ${end} block)

        if(language STREQUAL "cpp")
            math(EXPR count "${count} + 1")
            set(name ${heading})
            if(count GREATER 1)
                set(name ${heading}_${count})
            endif()
            weft_read_snippet(${page} ${visit} ${name} ${line} "${block}")
        elseif(follows_snippet AND language MATCHES "^(text|opencl|)$")
            cmake_language(CALL ${visit} ${page} output ${name} ${line} "${block}")
        else()
            cmake_language(CALL ${visit} ${page} other "" ${line} "```${language}\n${block}")
        endif()
        math(EXPR end "${end} + 3")
        weft_skip(rest line ${end})
    endwhile()
endfunction()

function(weft_read_snippet page visit name line code)
    if(code MATCHES "^(//[^\n]*\n)*(#include|template|class|struct|[^ (=\n][^(=\n]* [a-z_0-9]+\\([^\n]*\\) {\n)")
        if(code MATCHES ".*\n};?\n")
            cmake_language(CALL ${visit} ${page} definitions ${name} ${line} "${CMAKE_MATCH_0}")
            string(LENGTH "${CMAKE_MATCH_0}" end)
            weft_skip(code line ${end})
        endif()
    endif()
    if(NOT code STREQUAL "")
        cmake_language(CALL ${visit} ${page} statements ${name} ${line} "${code}")
    endif()
endfunction()

# Drops characters from the start of a text, and advances the number of its first line.
function(weft_skip text_variable line_variable length)
    string(SUBSTRING "${${text_variable}}" 0 ${length} skipped)
    string(SUBSTRING "${${text_variable}}" ${length} -1 remainder)
    string(REGEX REPLACE "[^\n]+" "" newlines "${skipped}")
    string(LENGTH "${newlines}" lines)
    math(EXPR lines "${${line_variable}} + ${lines}")
    set(${text_variable} "${remainder}" PARENT_SCOPE)
    set(${line_variable} ${lines} PARENT_SCOPE)
endfunction()

# What a test includes to get one part of a snippet. It is empty for the parts of a page that are not compiled.
function(weft_snippet_file result page kind name)
    get_filename_component(stem ${page} NAME_WE)
    string(TOLOWER ${stem} stem)
    if(kind STREQUAL "statements")
        set(${result} ${stem}/${name}.inc PARENT_SCOPE)
    elseif(kind MATCHES "^(definitions|output)$")
        set(${result} ${stem}/${name}.${kind}.inc PARENT_SCOPE)
    else()
        set(${result} "" PARENT_SCOPE)
    endif()
endfunction()
