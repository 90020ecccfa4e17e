#pragma once

// Compiled programs, kept between runs. The cache is disposable: whatever goes wrong with it costs a build, no more.
//
// An entry is a checksum of the rest, the size of the key, the key, and the driver's binary. The key holds the source,
// the options, the device and the driver, so a file with the right name is still never trusted for them.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/core/platform/environment.hpp>
#include <weft/core/platform/private_folder.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

WEFT_BEGIN_COLD

namespace weft::detail::driver {
inline namespace WEFT_ABI {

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
        const std::string caches = user_cache_folder();
        return trusted_path("WEFT_CACHE_DIR").value_or(caches.empty() ? "" : text(caches, "/weft"));
    }

    /// The binary saved under `key`, or an empty one.
    [[nodiscard]] Binary load(const std::string& key) const {
        const std::string entry =
            PrivateFolder(folder_, PrivateFolder::IfMissing::give_up).read(name_of(key), most_bytes_);
        const std::string header = field(key.size()) + key;
        if (entry.size() <= field_bytes + header.size() || entry.compare(field_bytes, header.size(), header) != 0 ||
            entry.compare(0, field_bytes, field(hash(std::string_view(entry).substr(field_bytes)))) != 0)
            return {};
        return {entry.begin() + static_cast<std::ptrdiff_t>(field_bytes + header.size()), entry.end()};
    }

    void save(const std::string& key, const Binary& binary) const {
        if (folder_.empty() || binary.empty())
            return;
        std::string entry = field(key.size()) + key;
        entry.append(binary.begin(), binary.end());
        entry.insert(0, field(hash(entry)));

        const PrivateFolder folder(folder_, PrivateFolder::IfMissing::create);
        const std::string name = name_of(key);
        folder.write(name, entry);
        evict(folder, name);
    }

    [[nodiscard]] bool is_enabled() const { return !folder_.empty(); }

private:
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

    /// Removes the least recently used entries until the rest fit. The temporary files of killed writers count as
    /// entries.
    void evict(const PrivateFolder& folder, const std::string& newest) const {
        using File = PrivateFolder::File;
        std::vector<File> files = folder.list(prefix);
        std::sort(files.begin(), files.end(), [&](const File& a, const File& b) {
            return std::pair(a.name == newest, a.used) > std::pair(b.name == newest, b.used);
        });
        std::uint64_t total = 0;
        for (const File& file : files) {
            total += file.bytes;
            if (total > most_bytes_)
                folder.remove(file.name);
        }
    }

    std::string folder_;
    std::uint64_t most_bytes_;
};

} // namespace WEFT_ABI
} // namespace weft::detail::driver

WEFT_END_COLD
