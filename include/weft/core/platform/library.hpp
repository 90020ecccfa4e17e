#pragma once

// Finds functions in shared libraries at run time.

#include <weft/core/config.hpp>

#include <array>
#include <string>

#if defined(WEFT_WINDOWS)
#include <weft/core/platform/files.hpp>
#include <weft/core/platform/windows.hpp>
#elif defined(WEFT_POSIX)
#include <dlfcn.h>
#else
#error "weft finds OpenCL in a shared library, which bare metal does not have"
#endif

namespace weft::detail {
inline namespace WEFT_ABI {

#if defined(WEFT_WINDOWS)

inline constexpr std::array opencl_libraries{"OpenCL.dll"};

class SharedLibrary {
public:
    /// A name without a folder is looked for beside the program and in the system's folders, but not in the current
    /// one.
    explicit SharedLibrary(const char* name) {
        constexpr windows::Word default_folders = 0x1000;
        constexpr windows::Word own_folder = 0x100;
        std::filesystem::path path = utf8_path(name);
        std::error_code ignored;
        if (path.has_parent_path())
            path = std::filesystem::absolute(path, ignored).make_preferred();
        handle_ = windows::load_library(path.c_str(), nullptr, default_folders | (path.is_absolute() ? own_folder : 0));
        error_ = windows::last_error();
    }

    [[nodiscard]] bool is_loaded() const { return handle_ != nullptr; }

    [[nodiscard]] void* find(const char* function) const {
        return is_loaded() ? windows::find_export(handle_, function) : nullptr;
    }

    /// A DLL that the program is linked to is found by its name.
    static void* find_linked(const char* /*function*/) { return nullptr; }

    static std::string obstacle(const char* name) {
        const SharedLibrary library(name);
        return library.is_loaded() ? "" : std::system_category().message(static_cast<int>(library.error_));
    }

private:
    windows::Handle handle_;
    windows::Word error_;
};

#elif defined(WEFT_POSIX)

/// Android's library has no version in its name. Elsewhere that name is a link for developers, which may lead to a
/// loader that sees other devices, so it comes late. On some phones only the vendor's own library has the functions.
inline constexpr std::array opencl_libraries{"libOpenCL.so.1", "/System/Library/Frameworks/OpenCL.framework/OpenCL",
                                             "libOpenCL.so", "libGLES_mali.so", "libPVROCL.so"};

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

#endif

} // namespace WEFT_ABI
} // namespace weft::detail
