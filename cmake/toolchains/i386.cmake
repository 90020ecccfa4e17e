include(${CMAKE_CURRENT_LIST_DIR}/emulated.cmake)
set(CMAKE_SYSTEM_PROCESSOR i686)
set(CMAKE_CXX_COMPILER i686-linux-gnu-g++)
string(APPEND CMAKE_CXX_FLAGS_INIT " -msse2 -mfpmath=sse")
# One test has a shared library, so the programs are not static.
unset(CMAKE_EXE_LINKER_FLAGS_INIT)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-i386 -L /usr/i686-linux-gnu -E LD_LIBRARY_PATH=/usr/i686-linux-gnu/lib)
