# A user's project. .ci/stages/package copies it out of the checkout, with examples/edges.cpp and tests/cpu/dispatch.
cmake_minimum_required(VERSION 3.22...4.1)
project(consumer LANGUAGES CXX)

# -DWAY says how to get weft, -DFROM where it is, and -DPARTS which of its optional parts to link.
if(WAY STREQUAL "find_package")
    find_package(weft 0.1 REQUIRED COMPONENTS ${PARTS} PATHS "${FROM}" NO_DEFAULT_PATH)
elseif(WAY STREQUAL "add_subdirectory")
    add_subdirectory("${FROM}" weft)
elseif(WAY STREQUAL "FetchContent")
    include(FetchContent)
    FetchContent_Declare(weft GIT_REPOSITORY "${FROM}" GIT_TAG main)
    FetchContent_MakeAvailable(weft)
else()
    message(FATAL_ERROR "WAY must be find_package, add_subdirectory or FetchContent")
endif()

list(TRANSFORM PARTS PREPEND weft::)
add_executable(app edges.cpp)
target_link_libraries(app PRIVATE weft::weft ${PARTS})

if(weft::compiled IN_LIST PARTS)
    add_executable(dispatching main.cpp)
    target_link_libraries(dispatching PRIVATE weft::compiled)
    weft_dispatch_sources(dispatching each_level.cpp)
endif()

if(weft::model IN_LIST PARTS)
    add_executable(run_model run_model.cpp)
    target_link_libraries(run_model PRIVATE weft::model)
endif()

# Nothing of weft's may reach a target that does not link it.
add_library(bystander OBJECT EXCLUDE_FROM_ALL edges.cpp)
