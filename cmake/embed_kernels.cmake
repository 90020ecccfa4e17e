# Copies each kernels_cl/NAME.cl into the header include/weft/opencl/embedded/NAME.hpp, so that users need no build step.
#     cmake -P cmake/embed_kernels.cmake               writes the headers
#     cmake -DCHECK=ON -P cmake/embed_kernels.cmake    fails if one is stale

get_filename_component(root ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)
file(GLOB kernels ${root}/kernels_cl/*.cl)
foreach(kernel IN LISTS kernels)
    get_filename_component(name ${kernel} NAME_WE)
    file(READ ${kernel} source)
    set(header ${root}/include/weft/opencl/embedded/${name}.hpp)
    set(wanted "#pragma once

// Generated from kernels_cl/${name}.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* ${name}_cl = R\"cl(
${source})cl\";

} // namespace weft::detail::embedded
")
    set(found "")
    if(EXISTS ${header})
        file(READ ${header} found)
    endif()
    if(found STREQUAL wanted)
        continue()
    elseif(CHECK)
        message(FATAL_ERROR "${header} is stale: run cmake -P cmake/embed_kernels.cmake")
    endif()
    file(WRITE ${header} "${wanted}")
endforeach()
