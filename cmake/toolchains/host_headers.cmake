# For targets with another C library, which the host's include folder would hide. The dependencies that are only headers
# are linked into a folder of their own, and CMake searches no other.

set(weft_host_root "${CMAKE_BINARY_DIR}/host")
file(MAKE_DIRECTORY "${weft_host_root}/include")
foreach(weft_package CL flatbuffers nlohmann protozero xsimd)
    file(CREATE_LINK /usr/include/${weft_package} "${weft_host_root}/include/${weft_package}" SYMBOLIC)
endforeach()
list(APPEND CMAKE_FIND_ROOT_PATH "${weft_host_root}")
list(APPEND CMAKE_PREFIX_PATH "${weft_host_root}")
foreach(weft_kind INCLUDE LIBRARY PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${weft_kind} ONLY)
endforeach()
