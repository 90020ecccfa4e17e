# 64-bit Windows, with Debian's MinGW. Its programs run under Wine.

set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
include(${CMAKE_CURRENT_LIST_DIR}/host_headers.cmake)

# Wine finds the compiler's own DLLs here.
foreach(weft_library libgcc_s_seh-1.dll libstdc++-6.dll libwinpthread-1.dll)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${weft_library} OUTPUT_VARIABLE weft_path
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    file(CREATE_LINK "${weft_path}" "${weft_host_root}/${weft_library}" SYMBOLIC)
endforeach()
set(CMAKE_CROSSCOMPILING_EMULATOR env LC_ALL=C.UTF-8 WINEDEBUG=-all "WINEPATH=${weft_host_root}" wine)
