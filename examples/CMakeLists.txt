if(NOT weft_opencl_FOUND OR NOT weft_image_io_FOUND)
    message(FATAL_ERROR "The examples need libpng, libjpeg, and the OpenCL C and C++ headers "
                        "(Debian and Ubuntu: libpng-dev libjpeg-dev opencl-c-headers opencl-clhpp-headers)")
endif()

link_libraries(weft_programs)

add_executable(edges edges.cpp)
target_link_libraries(edges PRIVATE weft::opencl weft::image_io)

add_executable(reaction_diffusion reaction_diffusion.cpp)
target_link_libraries(reaction_diffusion PRIVATE weft::opencl weft::image_io)

add_executable(controller controller.cpp)
target_link_libraries(controller PRIVATE weft::opencl)

add_executable(filters filters.cpp)
target_link_libraries(filters PRIVATE weft::image_io)

add_executable(manual_pictures manual_pictures.cpp)
target_link_libraries(manual_pictures PRIVATE weft::image_io)

add_executable(tracking tracking.cpp)
target_link_libraries(tracking PRIVATE weft::image_io)

add_executable(spectrogram spectrogram.cpp)
target_link_libraries(spectrogram PRIVATE weft::image_io)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
    add_executable(reaction_diffusion_mpi reaction_diffusion_mpi.cpp)
    target_link_libraries(reaction_diffusion_mpi PRIVATE MPI::MPI_CXX)
else()
    message(STATUS "Leaving out reaction_diffusion_mpi, which needs MPI (Debian and Ubuntu: libopenmpi-dev openmpi-bin)")
endif()

if(weft_model_FOUND)
    add_executable(detect detect.cpp)
    target_link_libraries(detect PRIVATE weft::model weft::opencl weft::image_io)
else()
    message(STATUS "Leaving out detect, which needs protozero and FlatBuffers "
                   "(Debian and Ubuntu: libprotozero-dev libflatbuffers-dev)")
endif()

find_package(CURL QUIET)
if(NOT weft_model_FOUND OR NOT weft_safetensors_FOUND OR NOT CURL_FOUND)
    message(STATUS "Leaving out classify and encode, which need protozero, FlatBuffers, nlohmann/json and libcurl "
                   "(Debian and Ubuntu: libprotozero-dev libflatbuffers-dev nlohmann-json3-dev libcurl4-openssl-dev)")
    return()
endif()

add_executable(classify classify.cpp)
target_link_libraries(classify PRIVATE weft::model weft::opencl weft::image_io weft::safetensors CURL::libcurl)

add_executable(encode encode.cpp)
target_link_libraries(encode PRIVATE weft::model weft::opencl CURL::libcurl)

# These are for `.ci/run models`.
add_executable(check_models EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/models/check.cpp)
target_link_libraries(check_models PRIVATE weft::opencl weft::image_io weft::safetensors)

add_executable(download EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/models/download.cpp)
target_link_libraries(download PRIVATE CURL::libcurl)
