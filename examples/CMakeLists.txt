if(NOT TARGET weft::opencl OR NOT TARGET weft::image_io)
    message(FATAL_ERROR "The examples need libpng, libjpeg, and the OpenCL C and C++ headers "
                        "(Debian and Ubuntu: libpng-dev libjpeg-dev opencl-c-headers opencl-clhpp-headers)")
endif()

add_executable(edges edges.cpp)
target_link_libraries(edges PRIVATE weft::opencl weft::image_io)

add_executable(reaction_diffusion reaction_diffusion.cpp)
target_link_libraries(reaction_diffusion PRIVATE weft::opencl weft::image_io)

add_executable(controller controller.cpp)
target_link_libraries(controller PRIVATE weft::opencl)

add_executable(filters filters.cpp)
target_link_libraries(filters PRIVATE weft::image_io)

add_executable(tracking tracking.cpp)
target_link_libraries(tracking PRIVATE weft::image_io)
