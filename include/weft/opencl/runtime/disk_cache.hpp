#pragma once

// Compiled programs, kept between runs. The cache is disposable: whatever goes wrong with it costs a build, no more.
//
// An entry is a checksum of the rest, the size of the key, the key, and the driver's binary. The key holds the source,
// the options, the device and the driver, so a file with the right name is still never trusted for them.

#include <weft/core/message.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace weft::detail::driver {

class DiskCache {
public:
    using Binary = std::vector<unsigned char>;

    /// An empty folder name turns the cache off.
    explicit DiskCache(std::string folder, std::uint64_t most_bytes = std::uint64_t{256} << 20U)
        : folder_(std::move(folder)), most_bytes_(most_bytes) {
        // After a slash, a link would be followed.
        while (folder_.size() > 1 && (folder_.ends_with('/') || folder_.ends_with("/.")))
            folder_.pop_back();
    }

    /// `WEFT_CACHE_DIR`, or else `weft` in the user's cache folder. A set-user-ID program cannot trust either.
    static std::string default_folder() {
        if (getuid() != geteuid() || getgid() != getegid())
            return "";
        if (const char* chosen = std::getenv("WEFT_CACHE_DIR"))
            return chosen;
        const char* caches = std::getenv("XDG_CACHE_HOME");
        if (caches != nullptr && *caches == '/')
            return text(caches, "/weft");
        const char* home = std::getenv("HOME");
        return home != nullptr && *home == '/' ? text(home, "/.cache/weft") : "";
    }

    /// The binary saved under `key`, or an empty one.
    [[nodiscard]] Binary load(const std::string& key) const {
        const std::string entry = read(open_folder(), name_of(key));
        const std::string header = field(key.size()) + key;
        if (entry.size() <= field_bytes + header.size() || entry.compare(field_bytes, header.size(), header) != 0 ||
            entry.compare(0, field_bytes, field(hash(std::string_view(entry).substr(field_bytes)))) != 0)
            return {};
        return {entry.begin() + static_cast<std::ptrdiff_t>(field_bytes + header.size()), entry.end()};
    }

    /// Readers see a whole entry or none, since it is written under another name first.
    void save(const std::string& key, const Binary& binary) const {
        if (folder_.empty() || binary.empty())
            return;
        for (std::size_t end = 0; end != std::string::npos;)
            mkdir(folder_.substr(0, end = folder_.find('/', end + 1)).c_str(), S_IRWXU);
        const Descriptor folder = open_folder();
        if (!is_private(folder))
            return;
        std::string entry = field(key.size()) + key;
        entry.append(binary.begin(), binary.end());
        entry.insert(0, field(hash(entry)));

        std::timespec now{};
        clock_gettime(CLOCK_REALTIME, &now);
        const std::string name = name_of(key);
        const std::string draft = text(name, ".", getpid(), ".", now.tv_nsec);
        const Descriptor file(
            openat(folder.number, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
        if (file.number < 0)
            return;
        if (write(file.number, entry.data(), entry.size()) != static_cast<ssize_t>(entry.size()) ||
            renameat(folder.number, draft.c_str(), folder.number, name.c_str()) != 0)
            unlinkat(folder.number, draft.c_str(), 0);
        evict(folder, name);
    }

    [[nodiscard]] bool is_enabled() const { return !folder_.empty(); }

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
    };

    static constexpr std::size_t field_bytes = sizeof(std::uint64_t);
    static constexpr std::string_view prefix = "weft-kernel-";

    static std::string field(std::uint64_t number) { return {reinterpret_cast<const char*>(&number), field_bytes}; }

    /// 64-bit FNV-1a.
    static std::uint64_t hash(std::string_view bytes) {
        std::uint64_t state = 0xcbf29ce484222325U;
        for (const char byte : bytes)
            state = (state ^ static_cast<unsigned char>(byte)) * 0x100000001b3U;
        return state;
    }

    static std::string name_of(const std::string& key) { return text(prefix, hash(key)); }

    /// Entries are reached through the folder once it is open, so the folder that was checked is the one that is used.
    [[nodiscard]] Descriptor open_folder() const {
        return Descriptor(open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW));
    }

    /// An entry is executable code, so nobody else may be able to write it or its folder.
    static bool is_private(const Descriptor& file) {
        struct stat status{};
        return fstat(file.number, &status) == 0 && status.st_uid == geteuid() &&
               (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
    }

    [[nodiscard]] std::string read(const Descriptor& folder, const std::string& name) const {
        if (!is_private(folder))
            return {};
        const Descriptor file(openat(folder.number, name.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
        struct stat status{};
        if (!is_private(file) || fstat(file.number, &status) != 0 || !S_ISREG(status.st_mode) ||
            static_cast<std::uint64_t>(status.st_size) > most_bytes_)
            return {};
        std::string entry(static_cast<std::size_t>(status.st_size), '\0');
        if (::read(file.number, entry.data(), entry.size()) != status.st_size)
            return {};
        futimens(file.number, nullptr); // marks it as recently used
        return entry;
    }

    /// Removes the least recently used entries until the rest fit. The drafts of killed writers count as entries.
    void evict(const Descriptor& folder, const std::string& newest) const {
        struct File {
            std::time_t used;
            std::uint64_t bytes;
            std::string name;
        };
        std::vector<File> files;
        const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder_.c_str()), &closedir);
        while (const dirent* item = listing == nullptr ? nullptr : readdir(listing.get())) {
            struct stat status{};
            if (std::string_view(item->d_name).starts_with(prefix) &&
                fstatat(folder.number, item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
                files.push_back({item->d_name == newest ? std::numeric_limits<std::time_t>::max() : status.st_mtime,
                                 static_cast<std::uint64_t>(status.st_size), item->d_name});
        }
        std::sort(files.begin(), files.end(), [](const File& a, const File& b) { return a.used > b.used; });
        std::uint64_t total = 0;
        for (const File& file : files) {
            total += file.bytes;
            if (total > most_bytes_)
                unlinkat(folder.number, file.name.c_str(), 0);
        }
    }

    std::string folder_;
    std::uint64_t most_bytes_;
};

} // namespace weft::detail::driver
