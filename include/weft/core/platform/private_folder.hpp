#pragma once

// A folder for files that nobody but the user may have written, such as executable code.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#if defined(WEFT_WINDOWS)
#include <weft/core/platform/windows_folder.hpp>
#else

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {

/// Files are reached through the folder once it is open, so the folder that was checked is the one that is used.
/// Whatever fails gives no data, and no error.
class PrivateFolder {
public:
    enum class IfMissing : bool { give_up, create };

    struct File {
        std::string name;
        std::uint64_t bytes;
        std::time_t used; ///< when it was last read or written
    };

    /// Opens `path`, which is no link and does not end in a slash. If others can write there, it opens the subfolder
    /// `weft-user-UID`.
    PrivateFolder(const std::string& path, IfMissing if_missing) {
        for (std::size_t end = 0; if_missing == IfMissing::create && end != std::string::npos;)
            mkdir(path.substr(0, end = path.find('/', end + 1)).c_str(), S_IRWXU);
        Descriptor named(open(path.c_str(), folder_flags));
        if (named.number < 0 || named.is_private()) {
            std::swap(folder_.number, named.number);
            return;
        }
        const std::string name = text("weft-user-", geteuid());
        if (if_missing == IfMissing::create)
            mkdirat(named.number, name.c_str(), S_IRWXU);
        Descriptor own(openat(named.number, name.c_str(), folder_flags));
        if (own.is_private())
            std::swap(folder_.number, own.number);
    }

    /// The contents of a private, regular file of at most so many bytes, which is then marked as used.
    [[nodiscard]] std::string read(const std::string& name, std::uint64_t most_bytes) const {
        const Descriptor file(openat(folder_.number, name.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
        struct stat status{};
        if (!file.is_private() || fstat(file.number, &status) != 0 || !S_ISREG(status.st_mode) ||
            static_cast<std::uint64_t>(status.st_size) > most_bytes)
            return {};
        std::string contents(static_cast<std::size_t>(status.st_size), '\0');
        if (::read(file.number, contents.data(), contents.size()) != status.st_size)
            return {};
        futimens(file.number, nullptr);
        return contents;
    }

    /// Readers see the whole file or none of it, since it is written under a longer name first.
    void write(const std::string& name, std::string_view contents) const {
        std::timespec now{};
        clock_gettime(CLOCK_REALTIME, &now);
        const std::string draft = text(name, ".", getpid(), ".", now.tv_nsec);
        const Descriptor file(
            openat(folder_.number, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
        if (file.number < 0)
            return;
        if (::write(file.number, contents.data(), contents.size()) != static_cast<ssize_t>(contents.size()) ||
            renameat(folder_.number, draft.c_str(), folder_.number, name.c_str()) != 0)
            remove(draft);
    }

    void remove(const std::string& name) const { unlinkat(folder_.number, name.c_str(), 0); }

    /// The files whose names start with `prefix`.
    [[nodiscard]] std::vector<File> list(std::string_view prefix) const {
        Descriptor again(openat(folder_.number, ".", folder_flags));
        const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(again.number), &closedir);
        if (listing == nullptr)
            return {};
        again.number = -1; // the listing closes it
        std::vector<File> files;
        while (const dirent* item = readdir(listing.get())) {
            struct stat status{};
            if (std::string_view(item->d_name).starts_with(prefix) &&
                fstatat(folder_.number, item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
                files.push_back({item->d_name, static_cast<std::uint64_t>(status.st_size), status.st_mtime});
        }
        return files;
    }

private:
    struct Descriptor {
        int number;

        explicit Descriptor(int opened) : number(opened) {}
        Descriptor(const Descriptor&) = delete;
        Descriptor& operator=(const Descriptor&) = delete;
        ~Descriptor() {
            if (number >= 0)
                close(number);
        }

        [[nodiscard]] bool is_private() const {
            struct stat status{};
            return fstat(number, &status) == 0 && status.st_uid == geteuid() &&
                   (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
        }
    };

    static constexpr int folder_flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW;

    Descriptor folder_{-1};
};

} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD

#endif
