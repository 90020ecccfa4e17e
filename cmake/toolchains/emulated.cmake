# What the Linux cross toolchains share. Their programs run under QEMU, which proves results but not speed.
# No root path is set: xsimd and Catch2 v2 are headers only, so the host's copies serve.

set(CMAKE_SYSTEM_NAME Linux)
# GCC otherwise notes, at length, each call whose ABI changed in an earlier version.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
