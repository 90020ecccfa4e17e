# The build step of weft_dispatch_sources. It edits the objects of one source so that they can be linked together, and
# writes the file that chooses among them.
#
#  - Each function that the source exports is renamed after its level. A stub takes its name, and jumps to the choice.
#  - Above the baseline, inline functions and virtual tables become local, the standard library's too. The linker would
#    otherwise hand them to other files, which would then crash on an older processor.
#  - Variables stay shared, and only the chosen build's static initialisers run.

cmake_policy(VERSION 3.22...4.1)

# Sets `exported` and `hidden` to the object's functions that are not inline, `code` to what must become local, and
# `variables` to the variables that it defines for other files.
macro(read_symbols object)
    execute_process(COMMAND "${READELF}" --syms --wide "${object}" OUTPUT_FILE "${FOLDER}/symbols.txt"
                    COMMAND_ERROR_IS_FATAL ANY)
    file(STRINGS "${FOLDER}/symbols.txt" lines REGEX " (GLOBAL|WEAK) .* [0-9]+ [^ ]+$")
    foreach(list exported hidden code variables)
        set(${list} "")
    endforeach()
    foreach(line IN LISTS lines)
        string(REGEX MATCH "[^ ]+$" symbol "${line}")
        if(line MATCHES " FUNC +GLOBAL +([A-Z]+)")
            list(APPEND exported ${symbol})
            if(CMAKE_MATCH_1 STREQUAL "HIDDEN")
                list(APPEND hidden ${symbol})
            endif()
        elseif(line MATCHES " FUNC +WEAK " OR symbol MATCHES "^_ZT[VTC]")
            list(APPEND code ${symbol})
        elseif(line MATCHES " GLOBAL ")
            list(APPEND variables ${symbol})
        endif()
    endforeach()
endmacro()

# Sets `key` to the symbol without the instruction set that some of weft's types have in their names.
macro(find_key symbol)
    string(REGEX REPLACE "[0-9]+isa_[a-z0-9]+(_fma)?(_f16c)?(_dot)?_types" "" key ${symbol})
endmacro()

file(MAKE_DIRECTORY "${FOLDER}")
string(REPLACE "," ";" LEVELS "baseline,${LEVELS}")
set(DECLARATIONS "")
set(BUILDS "")
set(STUBS "")

foreach(level IN LISTS LEVELS)
    # A level that was not built is served by the one below it.
    if(NOT OBJECT_${level})
        string(APPEND BUILDS "${build}")
        continue()
    endif()
    read_symbols("${OBJECT_${level}}")
    set(prefix ${NAME}_${level})
    set(options --rename-section .init_array=${prefix})

    if(level STREQUAL "baseline")
        list(LENGTH exported COUNT)
        if(COUNT EQUAL 0)
            message(FATAL_ERROR "weft_dispatch_sources: ${SOURCE} defines no function that another file could call")
        endif()
        set(number 0)
        foreach(symbol IN LISTS exported)
            find_key(${symbol})
            set(number_of_${key} ${number})
            if(symbol IN_LIST hidden)
                string(APPEND STUBS "__asm__(\".hidden ${symbol}\");\n")
            endif()
            string(APPEND STUBS "WEFT_STUB(\"${symbol}\", \"${number}\");\n")
            math(EXPR number "${number} + 1")
        endforeach()
    else()
        # An empty list would make objcopy fail.
        list(JOIN code "\n" text)
        file(WRITE "${FOLDER}/local.txt" "${prefix}\n${text}\n")
        list(JOIN variables "\n" text)
        file(WRITE "${FOLDER}/weak.txt" "${prefix}\n${text}\n")
        list(APPEND options "--localize-symbols=${FOLDER}/local.txt" "--weaken-symbols=${FOLDER}/weak.txt")
    endif()

    set(renames "")
    set(missing ${COUNT})
    foreach(symbol IN LISTS exported)
        find_key(${symbol})
        if(DEFINED number_of_${key})
            string(APPEND renames "${symbol} ${prefix}_${number_of_${key}}\n")
            math(EXPR missing "${missing} - 1")
        else()
            string(APPEND renames "${symbol} ${prefix}_${symbol}\n")
        endif()
    endforeach()
    if(NOT missing EQUAL 0)
        message(FATAL_ERROR "weft_dispatch_sources: the ${level} build of ${SOURCE} lacks ${missing} of its functions. "
                            "Make those static that take or return a lazy expression, or that depend on the flags.")
    endif()
    file(WRITE "${FOLDER}/renames.txt" "${renames}")
    execute_process(COMMAND "${OBJCOPY}" --remove-section=.group "--redefine-syms=${FOLDER}/renames.txt" ${options}
                            "${OBJECT_${level}}" "${FOLDER}/${level}.o" COMMAND_ERROR_IS_FATAL ANY)

    set(functions "")
    math(EXPR last "${COUNT} - 1")
    foreach(number RANGE ${last})
        string(APPEND DECLARATIONS "void ${prefix}_${number}();\n")
        string(APPEND functions "&${prefix}_${number}, ")
    endforeach()
    string(APPEND DECLARATIONS "[[gnu::weak]] extern const Function __start_${prefix}[], __stop_${prefix}[];\n")
    set(build "    {{${functions}}, __start_${prefix}, __stop_${prefix}},\n")
    string(APPEND BUILDS "${build}")
    if(level STREQUAL "baseline")
        set(BASELINE "${functions}")
    endif()
endforeach()

configure_file("${CMAKE_CURRENT_LIST_DIR}/weftDispatch.cpp.in" "${FOLDER}/dispatch.cpp" @ONLY)
file(TOUCH "${FOLDER}/dispatch.cpp")
