#pragma once

// Open files, whose every failure is an IoError that names the operation, the path and the cause.

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>

namespace weft::detail::inline WEFT_ISA {

class File {
public:
    template <class... Parts>
    [[noreturn]] void fail(const Parts&... cause) const {
        detail::fail<IoError>(preamble_, cause...);
    }

    [[noreturn]] void fail_with_errno(int number = errno) const { fail(std::generic_category().message(number)); }

    [[nodiscard]] std::FILE* stream() const { return stream_.get(); }

protected:
    File(const char* operation, const char* verb, const std::filesystem::path& path)
        : preamble_(text(operation, ": cannot ", verb, " \"", path.string(), "\": ")) {}

    [[nodiscard]] bool try_open(const std::filesystem::path& path, const char* mode) {
        stream_.reset(std::fopen(path.c_str(), mode));
        return stream_ != nullptr;
    }

    void open(const std::filesystem::path& path, const char* mode) {
        if (!try_open(path, mode))
            fail_with_errno();
    }

    /// A full disk may not show until the last buffer is written, here.
    void close() {
        if (std::fclose(stream_.release()) != 0)
            fail_with_errno();
    }

    void check(const std::error_code& error) const {
        if (error)
            fail(error.message());
    }

private:
    struct Closer {
        void operator()(std::FILE* stream) const { std::fclose(stream); }
    };

    std::string preamble_;
    std::unique_ptr<std::FILE, Closer> stream_;
};

/// A regular file that is not empty. Its size is known, so what it claims can be checked before memory is allocated.
class InputFile : public File {
public:
    InputFile(const char* operation, const std::filesystem::path& path) : File(operation, "read", path) {
        std::error_code error;
        const std::filesystem::file_status status = std::filesystem::status(path, error);
        check(error);
        if (!std::filesystem::is_regular_file(status))
            fail(std::filesystem::is_directory(status) ? "it is a directory" : "it is not a regular file");
        open(path, "rb");
        remaining_ = std::filesystem::file_size(path, error);
        check(error);
        if (remaining_ == 0)
            fail("the file is empty");
    }

    /// The bytes not read yet.
    [[nodiscard]] std::uint64_t remaining() const { return remaining_; }

    void require(std::uint64_t bytes, const char* part) const {
        if (bytes > remaining_)
            fail("the file is truncated: ", bytes, " bytes are needed for ", part, ", but ", remaining_, " are left");
    }

    void read(void* into, std::size_t bytes) {
        if (bytes != 0 && std::fread(into, 1, bytes, stream()) != bytes) {
            if (std::ferror(stream()) != 0)
                fail_with_errno();
            fail("the file is truncated");
        }
        remaining_ -= bytes;
    }

    /// Appends the next `most` bytes to `bytes`, or all that are left.
    void append_to(std::string& bytes, std::uint64_t most) {
        const std::size_t start = bytes.size();
        bytes.resize(start + (most < remaining_ ? most : remaining_));
        read(bytes.data() + start, bytes.size() - start);
    }

private:
    std::uint64_t remaining_ = 0;
};

/// A file that takes its name only in `commit`, so that neither a failure nor a reader ever meets half of it.
class OutputFile : public File {
public:
    OutputFile(const char* operation, const std::filesystem::path& path) : File(operation, "write", path) {
        std::error_code ignored;
        const std::filesystem::file_status status = std::filesystem::status(path, ignored);
        if (std::filesystem::is_directory(status))
            fail("it is a directory");
        // Renaming would put a regular file in the place of a pipe or a device.
        if (std::filesystem::is_other(status)) {
            open(path, "wb");
            return;
        }
        // Nor does renaming respect a read-only file.
        if (std::filesystem::exists(status)) {
            open(path, "ab");
            close();
        }
        target_ = follow_links(path);
        open_temporary();
        if (std::filesystem::exists(status))
            std::filesystem::permissions(temporary_, status.permissions(), ignored);
    }

    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    ~OutputFile() {
        if (!temporary_.empty())
            std::remove(temporary_.c_str());
    }

    void write(const void* from, std::size_t bytes) const {
        if (bytes != 0 && std::fwrite(from, 1, bytes, stream()) != bytes)
            fail_with_errno();
    }

    void commit() {
        close();
        if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0)
            fail_with_errno();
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

    /// Mode "x" settles races between threads and between processes; the clock only makes them rare.
    void open_temporary() {
        for (std::int64_t number = std::chrono::steady_clock::now().time_since_epoch().count();; ++number) {
            temporary_ = target_.parent_path() / text(".weft-", number, ".tmp");
            if (try_open(temporary_, "wbx"))
                return;
            if (errno != EEXIST)
                fail_with_errno();
        }
    }

    std::filesystem::path target_;
    std::filesystem::path temporary_;
};

} // namespace weft::detail::inline WEFT_ISA
