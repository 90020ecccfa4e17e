# Each benchmark is built only if the libraries that it compares with are found.

find_package(benchmark REQUIRED)

add_library(bench_limits STATIC limits.cpp)
target_link_libraries(bench_limits PRIVATE weft::weft benchmark::benchmark)

# The scoreboard reads this, to name what is absent.
set(left_out ${CMAKE_CURRENT_BINARY_DIR}/left_out.txt)
file(WRITE ${left_out} "")

function(weft_add_benchmark name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "NEEDS;INCLUDE;LINK")
    set(absent "")
    foreach(need IN LISTS arg_NEEDS)
        if(NOT ${need})
            string(APPEND absent " ${need}")
        endif()
    endforeach()
    if(absent)
        message(STATUS "Leaving out the benchmark ${name}, for want of${absent}")
        file(APPEND ${left_out} "${name}${absent}\n")
        return()
    endif()
    add_executable(bench_${name} ${name}.cpp)
    target_include_directories(bench_${name} SYSTEM PRIVATE ${arg_INCLUDE})
    target_link_libraries(bench_${name} PRIVATE bench_limits weft::weft benchmark::benchmark ${arg_LINK})
endfunction()

# Debian ships OpenCV's CMake package only with all of its modules, so the two in use are found by name.
find_path(WEFT_OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv5 opencv4)
find_library(WEFT_OPENCV_CORE opencv_core)
find_library(WEFT_OPENCV_IMGPROC opencv_imgproc)
foreach(name edges vision image_cliffs)
    weft_add_benchmark(${name} NEEDS WEFT_OPENCV_INCLUDE_DIR WEFT_OPENCV_CORE WEFT_OPENCV_IMGPROC weft_image_io_FOUND
                       INCLUDE ${WEFT_OPENCV_INCLUDE_DIR} LINK weft::image_io ${WEFT_OPENCV_IMGPROC} ${WEFT_OPENCV_CORE})
    if(TARGET bench_${name})
        # An OpenCV in a prefix of its own may need the newer C++ library that lies beside it.
        get_filename_component(opencv_folder ${WEFT_OPENCV_CORE} DIRECTORY)
        target_link_directories(bench_${name} PRIVATE ${opencv_folder})
        target_compile_definitions(bench_${name} PRIVATE WEFT_PHOTOGRAPH="${PROJECT_SOURCE_DIR}/examples/data/coffee.png")
    endif()
endforeach()

# FAST and Lucas-Kanade are timed only where OpenCV 5 has these modules.
find_library(WEFT_OPENCV_FEATURES opencv_features)
find_library(WEFT_OPENCV_VIDEO opencv_video)
if(TARGET bench_vision AND WEFT_OPENCV_FEATURES AND WEFT_OPENCV_VIDEO)
    target_link_libraries(bench_vision PRIVATE ${WEFT_OPENCV_FEATURES} ${WEFT_OPENCV_VIDEO})
    target_compile_definitions(bench_vision PRIVATE WEFT_BENCH_OPENCV_FEATURES)
endif()

find_path(WEFT_EIGEN_INCLUDE_DIR Eigen/Core PATH_SUFFIXES eigen3)
find_path(WEFT_XTENSOR_INCLUDE_DIR NAMES xtensor/containers/xarray.hpp xtensor/xarray.hpp)
weft_add_benchmark(expressions NEEDS WEFT_EIGEN_INCLUDE_DIR WEFT_XTENSOR_INCLUDE_DIR
                   INCLUDE ${WEFT_XTENSOR_INCLUDE_DIR} ${WEFT_EIGEN_INCLUDE_DIR})

foreach(name cliffs complex small)
    weft_add_benchmark(${name} NEEDS WEFT_EIGEN_INCLUDE_DIR INCLUDE ${WEFT_EIGEN_INCLUDE_DIR})
endforeach()

find_path(WEFT_EIGEN_TENSOR_INCLUDE_DIR unsupported/Eigen/CXX11/Tensor PATH_SUFFIXES eigen3)
weft_add_benchmark(table NEEDS WEFT_EIGEN_TENSOR_INCLUDE_DIR WEFT_XTENSOR_INCLUDE_DIR
                   INCLUDE ${WEFT_XTENSOR_INCLUDE_DIR} ${WEFT_EIGEN_TENSOR_INCLUDE_DIR})
if(TARGET bench_table)
    target_sources(bench_table PRIVATE table/by_hand.cpp table/with_eigen.cpp table/with_xtensor.cpp)
endif()

# Older versions of xtensor rely on a rule that Clang 19 turned off by default.
foreach(target bench_expressions bench_table)
    if(TARGET ${target} AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^19")
        target_compile_options(${target} PRIVATE -fno-relaxed-template-template-args -Wno-deprecated)
    endif()
endforeach()

find_path(WEFT_ONEDNN_INCLUDE_DIR dnnl.hpp)
find_library(WEFT_ONEDNN_LIBRARY dnnl)
find_library(WEFT_OPENBLAS_LIBRARY openblas)
find_package(OpenMP QUIET COMPONENTS CXX)
weft_add_benchmark(products NEEDS WEFT_ONEDNN_INCLUDE_DIR WEFT_ONEDNN_LIBRARY WEFT_OPENBLAS_LIBRARY OpenMP_CXX_FOUND
                   INCLUDE ${WEFT_ONEDNN_INCLUDE_DIR}
                   LINK ${WEFT_ONEDNN_LIBRARY} ${WEFT_OPENBLAS_LIBRARY} OpenMP::OpenMP_CXX)
if(TARGET bench_products)
    get_filename_component(onednn_folder ${WEFT_ONEDNN_LIBRARY} DIRECTORY)
    target_link_directories(bench_products PRIVATE ${onednn_folder})
endif()

find_path(WEFT_ORT_INCLUDE_DIR onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(WEFT_ORT_LIBRARY onnxruntime)
weft_add_benchmark(networks NEEDS WEFT_ORT_INCLUDE_DIR WEFT_ORT_LIBRARY weft_model_FOUND weft_safetensors_FOUND
                   INCLUDE ${WEFT_ORT_INCLUDE_DIR} LINK weft::model weft::safetensors ${WEFT_ORT_LIBRARY})
if(TARGET bench_networks)
    # As for OpenCV, a newer C++ library may lie beside it.
    get_filename_component(ort_folder ${WEFT_ORT_LIBRARY} DIRECTORY)
    target_link_directories(bench_networks PRIVATE ${ort_folder})
endif()

# detect.py runs this in turn with OpenCV and ONNX Runtime.
weft_add_benchmark(detect NEEDS weft_model_FOUND LINK weft::model)

weft_add_benchmark(chain)
weft_add_benchmark(indexing)

foreach(name accuracy gpu_frames gpu_limits gpu_products gpu_sorts gpu_table gpu_vision)
    weft_add_benchmark(${name} NEEDS weft_opencl_FOUND LINK weft::opencl)
endforeach()
weft_add_benchmark(gpu_networks NEEDS weft_opencl_FOUND weft_model_FOUND LINK weft::model weft::opencl)

weft_add_benchmark(convolution_error NEEDS weft_opencl_FOUND LINK weft::opencl)
if(TARGET bench_convolution_error)
    target_sources(bench_convolution_error PRIVATE ../tests/support/array.cpp ../tests/support/products.cpp)
    target_include_directories(bench_convolution_error PRIVATE ../tests)
endif()

find_package(CUDAToolkit QUIET)
weft_add_benchmark(gpu NEEDS CUDA_nppif_LIBRARY weft_opencl_FOUND
                   LINK weft::opencl CUDA::cudart CUDA::nppc CUDA::nppial CUDA::nppicc CUDA::nppif CUDA::nppitc)

# photograph.py loads this, and times it beside OpenCV and Halide from PyPI.
add_library(bench_photograph MODULE photograph.cpp)
set_target_properties(bench_photograph PROPERTIES PREFIX "" SUFFIX "")
target_link_libraries(bench_photograph PRIVATE weft::weft)

# sorting.py loads this, and times it beside NumPy and PyTorch.
add_library(bench_sorting MODULE sorting.cpp)
target_link_libraries(bench_sorting PRIVATE weft::weft)
# Clang warns about the inside of std::stable_sort in libstdc++ 12.
target_compile_options(bench_sorting PRIVATE -Wno-deprecated-declarations)
if(weft_opencl_FOUND)
    target_link_libraries(bench_sorting PRIVATE weft::opencl)
    target_compile_definitions(bench_sorting PRIVATE WEFT_BENCH_OPENCL)
endif()

# fourier.py loads this, and times it beside SciPy and PyTorch.
add_library(bench_fourier MODULE fourier.cpp)
target_link_libraries(bench_fourier PRIVATE weft::weft)
find_path(WEFT_FFTW_INCLUDE_DIR fftw3.h)
find_library(WEFT_FFTW_DOUBLE fftw3)
find_library(WEFT_FFTW_FLOAT fftw3f)
if(WEFT_FFTW_INCLUDE_DIR AND WEFT_FFTW_DOUBLE AND WEFT_FFTW_FLOAT)
    target_include_directories(bench_fourier SYSTEM PRIVATE ${WEFT_FFTW_INCLUDE_DIR})
    target_link_libraries(bench_fourier PRIVATE ${WEFT_FFTW_DOUBLE} ${WEFT_FFTW_FLOAT})
    target_compile_definitions(bench_fourier PRIVATE WEFT_BENCH_FFTW)
endif()
if(weft_opencl_FOUND)
    target_link_libraries(bench_fourier PRIVATE weft::opencl)
    target_compile_definitions(bench_fourier PRIVATE WEFT_BENCH_OPENCL)
endif()
