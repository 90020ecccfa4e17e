# A 32-bit Cortex-A with NEON and no operating system. Its programs run on QEMU's board `virt`, whose memory starts at
# 1 GiB, and must define `reset`, as tests/platforms/start_cortex_a.cpp does.

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR armv7)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
include(${CMAKE_CURRENT_LIST_DIR}/host_headers.cmake)

set(CMAKE_CXX_FLAGS_INIT "-mthumb -march=armv7-a+simd -mfloat-abi=hard -fno-exceptions -fno-rtti")
string(APPEND CMAKE_CXX_FLAGS_INIT " -ffunction-sections -fdata-sections -Wno-psabi")
set(CMAKE_EXE_LINKER_FLAGS_INIT "--specs=rdimon.specs -Wl,--gc-sections,--entry=reset,-Ttext-segment=0x40200000")
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-system-arm -machine virt -cpu cortex-a7 -nodefaults -display none -semihosting
                                  -kernel)
