#pragma once

// What replacing a file safely needs beyond the C++ library.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>

#include <cstdio>
#include <string>
#include <tuple>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {

/// A new file without a name, of which nothing is left if the process is killed. Null unless the system is Linux and
/// the folder's file system has such files.
inline std::FILE* open_nameless_file([[maybe_unused]] const char* folder) {
#if defined(O_TMPFILE)
    if (const int descriptor = ::open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666); descriptor >= 0) {
        if (std::FILE* opened = fdopen(descriptor, "wb"))
            return opened;
        ::close(descriptor);
    }
#endif
    return nullptr;
}

/// Gives a nameless file a name that is not taken. Sets `errno` on failure.
inline bool link_nameless_file(std::FILE* stream, const char* name) {
    const std::string handle = text("/proc/self/fd/", fileno(stream));
    return ::linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

/// Gives an open file the permissions and owners of another, if that exists. Only root may give a file to another user,
/// and others only to a group of theirs, so each step may fail.
inline void copy_file_access(const char* from, std::FILE* to) {
    struct stat earlier{};
    if (::stat(from, &earlier) != 0)
        return;
    const int descriptor = fileno(to);
    std::ignore = fchown(descriptor, static_cast<uid_t>(-1), earlier.st_gid);
    fchmod(descriptor, earlier.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
    std::ignore = fchown(descriptor, earlier.st_uid, static_cast<gid_t>(-1));
}

} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD
