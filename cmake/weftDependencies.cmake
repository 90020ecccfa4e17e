# What weft depends on, and the optional parts that each dependency serves. The installed package runs this file too,
# so what a user gets depends on their machine and not on the one that installed weft.
#
# Sets weft_MISSING to a message if the core, or a component that find_package requires, cannot be used.

include("${CMAKE_CURRENT_LIST_DIR}/weftFetch.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/weftFind.cmake")

# xsimd's own package accepts only its own major version, and Debian's names a target that does not exist.
_weft_dependency(XSIMD "xsimd" libxsimd-dev HEADER xsimd/xsimd.hpp
    URL https://github.com/xtensor-stack/xsimd/archive/refs/tags/13.2.0.tar.gz
    SHA256 edd8cd3d548c185adc70321c53c36df41abe64c1fe2c67bc6d93c3ecda82447a)
_weft_dependency(CLHPP "the OpenCL C++ headers" opencl-clhpp-headers HEADER CL/opencl.hpp
    URL https://github.com/KhronosGroup/OpenCL-CLHPP/archive/refs/tags/v2023.02.06.tar.gz
    SHA256 2726106df611fb5cb65503a52df27988d80c0b8844c8f0901c6092ab43701e8c)
_weft_dependency(OPENCL "the OpenCL C headers" opencl-c-headers HEADER CL/cl.h
    URL https://github.com/KhronosGroup/OpenCL-Headers/archive/refs/tags/v2023.02.06.tar.gz
    SHA256 464d1b04a5e185739065b2d86e4cebf02c154c416d63e6067a5060d7c053c79a)
_weft_dependency(PNG "libpng" libpng-dev HEADER png.h SUFFIXES libpng16 LIBRARY png16 png TARGET PNG::PNG)
_weft_dependency(JPEG "libjpeg" libjpeg-dev HEADER jpeglib.h LIBRARY jpeg TARGET JPEG::JPEG)
_weft_dependency(TIFF "libtiff" libtiff-dev HEADER tiffio.h LIBRARY tiff TARGET TIFF::TIFF)
_weft_dependency(ZLIB "zlib" zlib1g-dev HEADER zlib.h LIBRARY z TARGET ZLIB::ZLIB)
_weft_dependency(ZIP "libzip" libzip-dev HEADER zip.h LIBRARY zip TARGET libzip::zip)
_weft_dependency(JSON "nlohmann/json" nlohmann-json3-dev HEADER nlohmann/json.hpp TARGET nlohmann_json::nlohmann_json)
_weft_dependency(EIGEN "Eigen" libeigen3-dev HEADER Eigen/Core SUFFIXES eigen3 TARGET Eigen3::Eigen)
_weft_dependency(OPENCV "OpenCV's core module" libopencv-core-dev HEADER opencv2/core.hpp SUFFIXES opencv5 opencv4
    LIBRARY opencv_core TARGET opencv_core)
_weft_dependency(DLPACK "DLPack" libdlpack-dev HEADER dlpack/dlpack.h TARGET dlpack::dlpack)
_weft_dependency(PROTOZERO "protozero" libprotozero-dev HEADER protozero/pbf_reader.hpp)
_weft_dependency(FLATBUFFERS "FlatBuffers" libflatbuffers-dev HEADER flatbuffers/flatbuffers.h)

_weft_core(XSIMD)

# libOpenCL is loaded at run time, so that programs start on a machine without it.
_weft_component(opencl CLHPP OPENCL LINK ${CMAKE_DL_LIBS})
# A static libpng needs zlib after it.
_weft_component(image_io PNG JPEG ZLIB)
_weft_component(tiff TIFF)
_weft_component(safetensors JSON)
_weft_component(npz ZIP)
_weft_component(eigen EIGEN)
_weft_component(opencv OPENCV)
_weft_component(dlpack DLPACK)
# weftModel.cmake adds the library.
_weft_component(model PROTOZERO FLATBUFFERS)
