#pragma once

// What reading a file, and replacing one safely, need beyond the C++ library. Failures set `errno`.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <tuple>

#if defined(WEFT_WINDOWS)
#include <fcntl.h>
#include <io.h>
#include <share.h>
#include <sys/stat.h>
#elif defined(WEFT_POSIX)
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {

/// A path for a message. On Windows it is UTF-8, since the user's code page may lack some of its letters.
inline std::string path_text(const std::filesystem::path& path) {
#if defined(WEFT_WINDOWS)
    const std::u8string utf8 = path.u8string();
    return {utf8.begin(), utf8.end()};
#else
    return path.native();
#endif
}

inline std::filesystem::path utf8_path(std::string_view name) {
#if defined(WEFT_WINDOWS)
    return std::u8string(name.begin(), name.end());
#else
    return name;
#endif
}

enum class FileMode : std::uint8_t { read, write, append, create_new };

/// A binary stream, which programs that this one starts do not inherit. Null on failure.
inline std::FILE* open_file(const std::filesystem::path& path, FileMode mode) {
    const char* const letters = mode == FileMode::read ? "rb" : mode == FileMode::append ? "ab" : "wb";
#if defined(WEFT_WINDOWS)
    const int access = mode == FileMode::read     ? _O_RDONLY
                       : mode == FileMode::write  ? _O_WRONLY | _O_CREAT | _O_TRUNC
                       : mode == FileMode::append ? _O_WRONLY | _O_CREAT | _O_APPEND
                                                  : _O_WRONLY | _O_CREAT | _O_EXCL;
    int descriptor = -1;
    if (_wsopen_s(&descriptor, path.c_str(), access | _O_BINARY | _O_NOINHERIT, _SH_DENYNO, _S_IREAD | _S_IWRITE) != 0)
        return nullptr;
    std::FILE* const stream = _fdopen(descriptor, letters);
    if (stream == nullptr)
        _close(descriptor);
    return stream;
#else
    std::string flags = text(letters, mode == FileMode::create_new ? "x" : "");
#if defined(WEFT_POSIX)
    flags += 'e';
#endif
#if defined(__GLIBC__)
    return fopen64(path.c_str(), flags.c_str()); // a 32-bit program is otherwise refused files beyond 2 GiB
#else
    return std::fopen(path.c_str(), flags.c_str());
#endif
#endif
}

/// Moves to a position from `SEEK_SET` or `SEEK_END`, and returns the new position, or -1.
inline std::int64_t seek_file(std::FILE* stream, std::uint64_t position, int origin = SEEK_SET) {
    const std::int64_t offset = static_cast<std::int64_t>(position);
#if defined(WEFT_WINDOWS)
    return _fseeki64(stream, offset, origin) != 0 ? -1 : origin == SEEK_SET ? offset : _ftelli64(stream);
#elif defined(__GLIBC__) || defined(__ANDROID__)
    return fseeko64(stream, offset, origin) != 0 ? -1 : origin == SEEK_SET ? offset : ftello64(stream);
#elif defined(WEFT_POSIX)
    return fseeko(stream, offset, origin) != 0 ? -1 : origin == SEEK_SET ? offset : ftello(stream);
#else
    return std::fseek(stream, static_cast<long>(offset), origin) != 0 ? -1 : std::ftell(stream);
#endif
}

/// A new file without a name, of which nothing is left if the process is killed. Null unless the system is Linux and
/// the folder's file system has such files.
inline std::FILE* open_nameless_file([[maybe_unused]] const std::filesystem::path& folder) {
#if defined(O_TMPFILE)
    if (const int descriptor = ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC | O_LARGEFILE, 0666);
        descriptor >= 0) {
        if (std::FILE* opened = fdopen(descriptor, "wb"))
            return opened;
        ::close(descriptor);
    }
#endif
    return nullptr;
}

/// Gives a nameless file a name that is not taken.
inline bool link_nameless_file([[maybe_unused]] std::FILE* stream, [[maybe_unused]] const std::filesystem::path& name) {
#if defined(O_TMPFILE)
    const std::string handle = text("/proc/self/fd/", fileno(stream));
    return ::linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
#else
    errno = ENOSYS;
    return false;
#endif
}

/// Gives an open file the permissions and owners of another, if that exists. Only root may give a file to another user,
/// and others only to a group of theirs, so each step may fail. On Windows a file keeps those that its folder gives it.
inline void copy_file_access([[maybe_unused]] const std::filesystem::path& from, [[maybe_unused]] std::FILE* to) {
#if defined(WEFT_POSIX)
    struct stat earlier{};
    if (::stat(from.c_str(), &earlier) != 0)
        return;
    const int descriptor = fileno(to);
    std::ignore = fchown(descriptor, static_cast<uid_t>(-1), earlier.st_gid);
    fchmod(descriptor, earlier.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
    std::ignore = fchown(descriptor, earlier.st_uid, static_cast<gid_t>(-1));
#endif
}

} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD
