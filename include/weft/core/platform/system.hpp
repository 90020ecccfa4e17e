#pragma once

// Which system this file is compiled for. Only core/platform/ includes a system's headers, and each of its files serves
// all three kinds: POSIX, Windows, and bare metal, which has only the C and C++ libraries.

#if defined(_WIN32)
#define WEFT_WINDOWS
#elif defined(__unix__) || defined(__APPLE__) || defined(__HAIKU__)
#define WEFT_POSIX
#else
#define WEFT_BARE_METAL
#if !defined(WEFT_NO_THREADS)
#define WEFT_NO_THREADS
#endif
#endif

#if !defined(__GNUC__) && !defined(__clang__)
#error "weft needs the vector types of GCC or Clang: with Visual Studio, choose the clang-cl toolset"
#elif defined(WEFT_WINDOWS) && !defined(_WIN64)
#error "weft needs 64-bit Windows"
#elif defined(__i386__) && !defined(__SSE2_MATH__)
#error "weft needs IEEE arithmetic, which the x87 does not have: compile with -msse2 -mfpmath=sse"
#elif defined(__ANDROID_API__) && __ANDROID_API__ < 24
#error "weft needs Android's API level 24 or later"
#elif defined(__ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__) && __ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__ < 130300
#error "weft needs a deployment target of macOS 13.3 or later, for std::to_chars"
#endif

#if defined(__cpp_exceptions)
#define WEFT_EXCEPTIONS 1
#endif

// Bare metal has no storage for threads.
#if defined(WEFT_NO_THREADS)
#define WEFT_THREAD_LOCAL
#else
#define WEFT_THREAD_LOCAL thread_local
#endif
