# Cross-compiles for 64-bit Arm and runs the results under QEMU, which proves NEON's results but not its speed.
# No root path is set: xsimd and Catch2 v2 are headers only, so the host's copies serve.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
# GCC otherwise notes, at length, each call whose ABI changed in version 10.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)
