# 64-bit Windows, with Debian's MinGW. Its programs run under Wine.

set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
include(${CMAKE_CURRENT_LIST_DIR}/host_headers.cmake)

# GNU's linker and archiver take many minutes over the 60,000 sections of an unoptimised test, and LLVM's a second.
find_program(CMAKE_AR llvm-ar REQUIRED)
find_program(CMAKE_RANLIB llvm-ranlib REQUIRED)
# Debian's compiler ignores -fuse-ld, but looks for the program that starts the linker in the folders of -B.
file(WRITE "${weft_host_root}/collect2" "#!/bin/sh\nexec ld.lld \"$@\"\n")
file(CHMOD "${weft_host_root}/collect2" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
foreach(weft_kind EXE SHARED)
    set(CMAKE_${weft_kind}_LINKER_FLAGS_INIT "-fno-use-linker-plugin -B${weft_host_root}")
endforeach()

# Wine finds the compiler's own DLLs here.
foreach(weft_library libgcc_s_seh-1.dll libstdc++-6.dll libwinpthread-1.dll)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${weft_library} OUTPUT_VARIABLE weft_path
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    file(CREATE_LINK "${weft_path}" "${weft_host_root}/${weft_library}" SYMBOLIC)
endforeach()
# Wine would prefer its own OpenCL.dll to the one beside a test.
set(CMAKE_CROSSCOMPILING_EMULATOR env LC_ALL=C.UTF-8 WINEDEBUG=-all WINEDLLOVERRIDES=opencl=n
                                  "WINEPATH=${weft_host_root}" wine)
