#pragma once

// Finds functions in shared libraries at run time.

#include <weft/core/config.hpp>

#include <string>

#include <dlfcn.h>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A shared library, which stays loaded until the process ends.
class SharedLibrary {
public:
    /// Looks where the system's loader does, unless the name has a slash.
    explicit SharedLibrary(const char* name) : handle_(dlopen(name, RTLD_NOW)) {}

    [[nodiscard]] bool is_loaded() const { return handle_ != nullptr; }

    /// The address of a function, or null.
    [[nodiscard]] void* find(const char* function) const { return is_loaded() ? dlsym(handle_, function) : nullptr; }

    /// The same, in the program and the libraries that it is linked to.
    static void* find_linked(const char* function) { return dlsym(RTLD_DEFAULT, function); }

    /// Why a library does not load, in the loader's words. Empty if it does.
    static std::string obstacle(const char* name) {
        const char* const error = SharedLibrary(name).is_loaded() ? nullptr : dlerror();
        return error != nullptr ? error : "";
    }

private:
    void* handle_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
