#pragma once

// Keeps a shared library that uses weft loaded until the process ends. The workers, the pools and the kernel caches
// belong to the process and refer to the code of whichever library came first, so `dlclose` must not unmap it.

#include <weft/core/config.hpp>
#include <weft/core/platform/windows.hpp>

#if defined(WEFT_WINDOWS)

namespace weft::detail {

inline const bool is_resident = [] {
    constexpr windows::Word pin_by_address = 1 | 4;
    windows::Handle module = nullptr;
    return windows::find_module(pin_by_address, &is_resident, &module) != 0;
}();

} // namespace weft::detail

#elif defined(WEFT_POSIX) && defined(__PIC__) && !defined(__PIE__) && __has_include(<dlfcn.h>)

#include <dlfcn.h>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Hidden, so that each library has its own.
[[gnu::visibility("hidden")]] inline bool keep_resident() noexcept {
    Dl_info library; // It runs before `main` on any processor, and clearing this would take vector instructions.
    return dladdr(reinterpret_cast<void*>(&keep_resident), &library) != 0 &&
           dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) != nullptr;
}

[[gnu::visibility("hidden")]] inline const bool is_resident = keep_resident();

} // namespace WEFT_ABI
} // namespace weft::detail

#endif
