# Android with the NDK that ANDROID_NDK names, and the host's copies of the dependencies that are only headers.

set(ANDROID_PLATFORM 24)
include("$ENV{ANDROID_NDK}/build/cmake/android.toolchain.cmake")
include(${CMAKE_CURRENT_LIST_DIR}/host_headers.cmake)
