#pragma once

// The PrivateFolder of private_folder.hpp on Windows. It checks no owners: a folder there inherits the access list of
// its parent, and that of the user's cache folder admits no other user.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/core/platform/entropy.hpp>
#include <weft/core/platform/files.hpp>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {

class PrivateFolder {
public:
    enum class IfMissing : bool { give_up, create };

    struct File {
        std::string name;
        std::uint64_t bytes;
        std::filesystem::file_time_type used;
    };

    PrivateFolder(const std::string& path, IfMissing if_missing) : path_(utf8_path(path)) {
        if (if_missing == IfMissing::create)
            std::filesystem::create_directories(path_, ignored_);
    }

    [[nodiscard]] std::string read(const std::string& name, std::uint64_t most_bytes) const {
        const std::uintmax_t size = std::filesystem::file_size(path_ / name, ignored_);
        std::FILE* const file = path_.empty() || size > most_bytes ? nullptr : open_file(path_ / name, FileMode::read);
        if (file == nullptr)
            return {};
        std::string contents(size, '\0');
        contents.resize(std::fread(contents.data(), 1, size, file) == size ? size : 0);
        std::fclose(file);
        std::filesystem::last_write_time(path_ / name, std::filesystem::file_time_type::clock::now(), ignored_);
        return contents;
    }

    void write(const std::string& name, std::string_view contents) const {
        std::uint64_t suffix = 0;
        draw_entropy(suffix);
        const std::string draft = text(name, ".", suffix);
        std::FILE* const file = open_file(path_ / draft, FileMode::create_new);
        if (file == nullptr)
            return;
        const bool is_written = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
        if (std::fclose(file) == 0 && is_written)
            std::filesystem::rename(path_ / draft, path_ / name, ignored_);
        remove(draft);
    }

    void remove(const std::string& name) const { std::filesystem::remove(path_ / name, ignored_); }

    [[nodiscard]] std::vector<File> list(std::string_view prefix) const {
        std::vector<File> files;
        for (std::filesystem::directory_iterator item(path_, ignored_), end; item != end; item.increment(ignored_)) {
            std::error_code error;
            const File file{path_text(item->path().filename()), item->file_size(error),
                            item->last_write_time(ignored_)};
            if (!error && file.name.starts_with(prefix))
                files.push_back(file);
        }
        return files;
    }

private:
    std::filesystem::path path_;
    mutable std::error_code ignored_;
};

} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD
