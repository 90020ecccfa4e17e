#pragma once

// What the user's environment says about files.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>

#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>

#if defined(WEFT_WINDOWS)
#include <weft/core/platform/files.hpp>
#elif defined(WEFT_POSIX)
#include <unistd.h>
#endif

namespace weft::detail {
inline namespace WEFT_ABI {

/// The path in an environment variable, which on Windows is UTF-8. Nothing if it is not set, or in a set-user-ID
/// program, which has its caller's environment: that must not choose the code that it runs.
inline std::optional<std::string> trusted_path(const char* variable) {
#if defined(WEFT_WINDOWS)
    const wchar_t* const value = _wgetenv(std::wstring(variable, variable + std::strlen(variable)).c_str());
    return value != nullptr ? std::optional(path_text(value)) : std::nullopt;
#else
#if defined(WEFT_POSIX)
    if (getuid() != geteuid() || getgid() != getegid())
        return std::nullopt;
#endif
    const char* const value = std::getenv(variable);
    return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
#endif
}

/// Where programs keep what they can make again. Empty if the environment does not say.
inline std::string user_cache_folder() {
#if defined(WEFT_WINDOWS)
    return trusted_path("LOCALAPPDATA").value_or("");
#else
    if (std::string caches = trusted_path("XDG_CACHE_HOME").value_or(""); caches.starts_with('/'))
        return caches;
    const std::string home = trusted_path("HOME").value_or("");
#if defined(__APPLE__)
    return home.starts_with('/') ? text(home, "/Library/Caches") : "";
#else
    return home.starts_with('/') ? text(home, "/.cache") : "";
#endif
#endif
}

} // namespace WEFT_ABI
} // namespace weft::detail
