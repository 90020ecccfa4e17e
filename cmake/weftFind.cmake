# Turns the table in weftDependencies.cmake into targets.
#
# CMake's own modules, such as FindPNG, would leave their variables and targets in the project of a user who has no use
# for them. These searches leave only cache entries that start with WEFT_.

set(weft_MISSING "")
set(weft_COMPONENTS "")

# _weft_dependency(NAME title debian_package HEADER file [SUFFIXES folder...] [LIBRARY name...] [TARGET target]
#                  [URL url SHA256 hash])
# Describes a dependency, without looking for it. If the user's project has TARGET, weft shares it.
function(_weft_dependency name)
    set_property(GLOBAL PROPERTY _weft_dependency_${name} ${ARGN})
endfunction()

macro(_weft_describe name)
    get_property(description GLOBAL PROPERTY _weft_dependency_${name})
    list(POP_FRONT description title package)
    cmake_parse_arguments(its "" "HEADER;TARGET;URL;SHA256" "SUFFIXES;LIBRARY" ${description})
endmacro()

# Looks for dependencies. Sets `includes`, `libraries`, and `missing` to a list in words of those that are absent.
function(_weft_find)
    set(includes "")
    set(libraries "")
    set(missing "")
    foreach(name IN LISTS ARGN)
        _weft_describe(${name})
        if(TARGET "${its_TARGET}")
            list(APPEND libraries ${its_TARGET})
            continue()
        endif()

        set(folder WEFT_${name}_INCLUDE_DIR)
        set(library WEFT_${name}_LIBRARY)
        set(remedy "install ${package} or its equivalent, or set ${folder}")
        _weft_use_installed_copy(${name} ${its_HEADER})
        find_path(${folder} ${its_HEADER} PATH_SUFFIXES ${its_SUFFIXES} DOC "The directory that holds ${its_HEADER}")
        mark_as_advanced(${folder})
        list(APPEND includes "${${folder}}")
        if(its_LIBRARY)
            find_library(${library} NAMES ${its_LIBRARY} NAMES_PER_DIR DOC "The library of ${title}")
            mark_as_advanced(${library})
            list(APPEND libraries "${${library}}")
            string(APPEND remedy " and ${library}")
        endif()
        if(its_URL)
            string(APPEND remedy ", or turn on WEFT_FETCH_DEPENDENCIES")
        endif()

        if(NOT ${folder} OR (its_LIBRARY AND NOT ${library}))
            list(APPEND missing "${title} (${remedy})")
        elseif(NOT EXISTS "${${folder}}/${its_HEADER}")
            list(APPEND missing "${title} (${folder} is ${${folder}}, which has no ${its_HEADER})")
        endif()
    endforeach()
    list(JOIN missing " and " missing)
    set(includes "${includes}" PARENT_SCOPE)
    set(libraries "${libraries}" PARENT_SCOPE)
    set(missing "${missing}" PARENT_SCOPE)
endfunction()

# The same, but if one is absent it may fetch all of them, since CLHPP and the C headers must be of one release.
macro(_weft_find_or_fetch)
    _weft_find(${ARGN})
    if(missing AND WEFT_FETCH_DEPENDENCIES)
        _weft_fetch(${ARGN})
        _weft_find(${ARGN})
        if(fetch_failure)
            set(missing "${fetch_failure}")
        endif()
    endif()
endmacro()

function(_weft_define target includes libraries)
    if(NOT TARGET ${target})
        # Under add_subdirectory the target must reach the parent project.
        add_library(${target} INTERFACE IMPORTED ${_weft_scope})
    endif()
    list(REMOVE_DUPLICATES includes)
    set_target_properties(${target} PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${includes}" INTERFACE_LINK_LIBRARIES "${libraries}")
endfunction()

# Defines weft::dependencies, which weft::weft links.
function(_weft_core)
    _weft_find_or_fetch(${ARGN})
    find_package(Threads QUIET)
    if(missing)
        set(weft_MISSING "weft needs ${missing}" PARENT_SCOPE)
    elseif(NOT Threads_FOUND)
        set(weft_MISSING "weft needs a threads library, and CMake found none" PARENT_SCOPE)
    else()
        list(APPEND libraries Threads::Threads ${CMAKE_DL_LIBS})
        _weft_define(weft::dependencies "${includes}" "${libraries}")
    endif()
endfunction()

# _weft_component(name DEPENDENCY... [LINK library...])
# Defines weft::<name> and sets weft_<name>_FOUND, unless find_package was asked for other components only.
function(_weft_component component)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
    set(weft_COMPONENTS ${weft_COMPONENTS} ${component} PARENT_SCOPE)
    if(weft_MISSING OR (weft_FIND_COMPONENTS AND NOT component IN_LIST weft_FIND_COMPONENTS))
        return()
    endif()

    _weft_find_or_fetch(${arg_UNPARSED_ARGUMENTS})
    if(missing)
        set(found FALSE)
        set(complaint "weft::${component} needs ${missing}")
        # CMake takes the complaint for the name of a target, and so prints it if anything links this one.
        _weft_define(weft::${component} "" "${complaint}")
        if(weft_FIND_REQUIRED_${component})
            set(weft_MISSING "${complaint}" PARENT_SCOPE)
        endif()
    else()
        set(found TRUE)
        list(PREPEND libraries weft::weft)
        list(APPEND libraries ${arg_LINK})
        _weft_define(weft::${component} "${includes}" "${libraries}")
    endif()

    set(weft_${component}_FOUND ${found} PARENT_SCOPE)
    if(_weft_scope)
        set(weft_${component}_FOUND ${found} CACHE INTERNAL "Whether weft::${component} has its dependencies")
    endif()
endfunction()
