#pragma once

// What the programs without an operating system share.

#include <weft/weft.hpp>

#include <cstdio>
#include <cstdlib>
#include <cstring>

// On bare metal the data has a section of its own, so that it is not counted as code.
#if defined(WEFT_BARE_METAL)
#define EMBEDDED [[gnu::section(".embedded")]]
#else
#define EMBEDDED
#endif
#include <embedded.hpp>

namespace firmware {

inline void require(bool holds, const char* claim) {
    if (!holds) {
        std::printf("It is not true that %s.\n", claim);
        std::exit(EXIT_FAILURE);
    }
}

/// The elements of a `.npy` file of version 1.
template <class T>
const T* elements_of(const unsigned char* file) {
    return reinterpret_cast<const T*>(file + 10 + file[8] + 256 * file[9]);
}

inline weft::ErrorKind expected_kind;
inline const char* expected_words = nullptr;

/// No program goes on after an error, so the expected one is its way to succeed.
[[noreturn]] inline void handle_error(weft::ErrorKind kind, const char* message) {
    std::printf("The handler got: %s\n", message);
    const bool is_expected =
        expected_words != nullptr && kind == expected_kind && std::strstr(message, expected_words) != nullptr;
    std::exit(is_expected ? EXIT_SUCCESS : EXIT_FAILURE);
}

inline void expect_error(weft::ErrorKind kind, const char* words) {
    expected_kind = kind;
    expected_words = words;
}

} // namespace firmware
