#pragma once

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/core/platform/files.hpp>
#include <weft/io/file.hpp>

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {

/// A file that takes its name only in `commit`, so that neither a failure nor a reader ever meets half of it.
class OutputFile : public File {
public:
    OutputFile(const char* operation, const std::filesystem::path& path) : File(operation, "write", path_text(path)) {
        std::error_code ignored;
        const std::filesystem::file_status status = std::filesystem::status(path, ignored);
        if (std::filesystem::is_directory(status))
            fail("it is a directory");
        // Renaming would put a regular file in the place of a pipe or a device.
        if (std::filesystem::is_other(status)) {
            open(path, FileMode::write);
            return;
        }
        // Nor does renaming respect a read-only file.
        if (std::filesystem::exists(status)) {
            open(path, FileMode::append);
            close();
        }
        target_ = follow_links(path);
        nameless_ = open_nameless();
        if (!nameless_)
            open_temporary();
        copy_file_access(target_, stream());
    }

    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    /// Windows cannot remove a file that is open.
    ~OutputFile() {
        discard();
        remove_temporary();
    }

    /// Whether this is a pipe or a device, which is written in place and may be unable to seek.
    [[nodiscard]] bool is_direct() const { return target_.empty(); }

    void write(const void* from, std::size_t bytes) const {
        if (bytes != 0 && std::fwrite(from, 1, bytes, stream()) != bytes)
            fail_with_errno();
    }

    void write(std::string_view bytes) const { write(bytes.data(), bytes.size()); }

    void commit() {
        if (nameless_ && (std::fflush(stream()) != 0 || !link_temporary()))
            fail_with_errno();
        close();
        std::error_code error;
        if (!temporary_.empty())
            std::filesystem::rename(temporary_, target_, error);
        check(error);
        temporary_.clear();
    }

private:
    /// Unlike `canonical`, this also follows a link to a file that does not exist yet.
    [[nodiscard]] std::filesystem::path follow_links(std::filesystem::path path) const {
        std::error_code error;
        for (int links = 0; std::filesystem::is_symlink(path, error); ++links) {
            if (links == 40)
                fail_with_errno(ELOOP);
            path = path.parent_path() / std::filesystem::read_symlink(path, error);
            check(error);
        }
        return path;
    }

    /// Some sandboxes forbid the link that names a nameless file, so that is tried on an empty file first.
    bool open_nameless() {
        const auto create = [&] {
            std::FILE* opened = open_nameless_file(target_.parent_path() / ".");
            if (opened != nullptr)
                adopt(opened);
            return opened != nullptr;
        };
        if (!create() || !link_temporary())
            return false;
        remove_temporary();
        return create();
    }

    /// A link cannot replace a file, so it too takes a temporary name.
    bool link_temporary() {
        return create_temporary([&] { return link_nameless_file(stream(), temporary_); });
    }

    void open_temporary() {
        std::FILE* opened = nullptr;
        create_temporary([&] { return (opened = open_file(temporary_, FileMode::create_new)) != nullptr; });
        adopt(opened);
    }

    /// `create` fails if a name is taken, which settles races between threads and between processes. The clock only
    /// makes them rare.
    template <class Create>
    bool create_temporary(const Create& create) {
        for (std::int64_t number = std::chrono::steady_clock::now().time_since_epoch().count();; ++number) {
            temporary_ = target_.parent_path() / text(".weft-", number, ".tmp");
            if (create())
                return true;
            temporary_.clear();
            if (errno != EEXIST)
                return false;
        }
    }

    void remove_temporary() {
        std::error_code ignored;
        if (!temporary_.empty())
            std::filesystem::remove(temporary_, ignored);
        temporary_.clear();
    }

    std::filesystem::path target_;
    std::filesystem::path temporary_;
    bool nameless_ = false;
};

} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD
