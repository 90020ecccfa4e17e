#pragma once

// Open files, whose every failure is an IoError that names the operation, the path and the cause.

#include <weft/core/catching.hpp>
#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>
#include <weft/core/platform/files.hpp>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <system_error>

namespace weft::detail {
inline namespace WEFT_ABI {

/// No stream of deflate, which PNG and zip use, grows by more than this factor.
inline constexpr std::uint64_t best_deflate_ratio = 1032;

class File {
public:
    template <class... Parts>
    [[noreturn]] void fail(const Parts&... cause) const {
        detail::fail<IoError>(preamble_, cause...);
    }

    [[noreturn]] void fail_with_errno(int number = errno) const { fail(std::generic_category().message(number)); }

    /// Reports memory that runs out as a tensor's allocation would.
    [[noreturn]] void fail_without_memory() const { detail::fail<DeviceError>(preamble_, "out of memory"); }

    template <class Action>
    auto within_memory(const Action& action) const {
        return catching<std::bad_alloc>(action, [&](const std::bad_alloc&) { fail_without_memory(); });
    }

    /// Null for contents in memory.
    [[nodiscard]] std::FILE* stream() const { return stream_.get(); }

    /// Whether the system has refused to read or write.
    [[nodiscard]] bool has_failed() const { return stream() != nullptr && std::ferror(stream()) != 0; }

protected:
    File(const char* operation, const char* verb, std::string_view name)
        : preamble_(text(operation, ": cannot ", verb, " \"", name, "\": ")) {}

    /// A part of another file, which has no stream of its own.
    File(const File& whole, const std::string& part) : preamble_(text(whole.preamble_, "in ", part, ": ")) {}

    /// Takes what `fopen` or one of its kind returned.
    void adopt(std::FILE* opened) {
        if (opened == nullptr)
            fail_with_errno();
        stream_.reset(opened);
    }

    void open(const std::filesystem::path& path, FileMode mode) { adopt(open_file(path, mode)); }

    /// Closes the stream of a file that is not wanted.
    void discard() { stream_.reset(); }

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

/// A checkout made without Git LFS has a short text in the place of each large file.
inline void refuse_lfs_pointer(const File& file, std::string_view start) {
    if (start.starts_with("version https://git-lfs"))
        file.fail(R"(it is a Git LFS pointer; run "git lfs pull", or download the file itself)");
}

/// For a file whose first bytes are not those of the `wanted` format.
[[noreturn]] inline void refuse_format(const File& file, std::string_view start, const char* wanted) {
    refuse_lfs_pointer(file, start);
    file.fail("it is not ", wanted);
}

/// Bytes to be read in order. Their number is known, so what they claim can be checked before memory is allocated.
class ByteStream : public File {
public:
    /// The bytes not read yet.
    [[nodiscard]] std::uint64_t remaining() const { return size_ - position_; }

    [[nodiscard]] std::uint64_t position() const { return position_; }
    [[nodiscard]] std::uint64_t size() const { return size_; }

    void require(std::uint64_t bytes, const char* part) const {
        if (bytes > remaining())
            fail("the file is truncated: ", bytes, " bytes are needed for ", part, ", but ", remaining(), " are left");
    }

    void read(void* into, std::size_t bytes) {
        if (bytes > remaining())
            fail("the file is truncated");
        if (bytes != 0)
            fetch(into, bytes);
        position_ += bytes;
    }

    /// Appends the next `most` bytes to `bytes`, or all that are left.
    void append_to(std::string& bytes, std::uint64_t most) {
        const std::size_t start = bytes.size();
        const std::uint64_t count = most < remaining() ? most : remaining();
        if (count > bytes.max_size() - start)
            fail("its ", count, " bytes do not fit the address space");
        within_memory([&] { bytes.resize(start + static_cast<std::size_t>(count)); });
        read(bytes.data() + start, bytes.size() - start);
    }

protected:
    using File::File;
    ~ByteStream() = default;

    virtual void fetch(void* into, std::size_t bytes) = 0;

    void set_position(std::uint64_t position) { position_ = position; }

    void set_size(std::uint64_t size) {
        if (size == 0)
            fail("the file is empty");
        size_ = size;
    }

private:
    std::uint64_t size_ = 0;
    std::uint64_t position_ = 0;
};

/// The contents of a file. They must outlive their reader.
struct FileContents {
    std::string_view bytes;
};

enum class EmptyFile : std::uint8_t { refused, allowed };

/// A regular file. Every parser reads from one of these, so each also runs on bytes in memory.
class InputFile final : public ByteStream {
public:
    InputFile(const char* operation, const std::filesystem::path& path, EmptyFile empty = EmptyFile::refused)
        : ByteStream(operation, "read", path_text(path)) {
        std::error_code error;
        const std::filesystem::file_status status = std::filesystem::status(path, error);
        check(error);
        if (!std::filesystem::is_regular_file(status))
            fail(std::filesystem::is_directory(status) ? "it is a directory" : "it is not a regular file");
        open(path, FileMode::read);
        // The size is asked of the stream, since another file may take the name at any time.
        const std::int64_t end = seek_file(stream(), 0, SEEK_END);
        if (end < 0)
            fail_with_errno();
        // The files of /proc claim to be empty, and are not.
        if (end != 0 || empty == EmptyFile::refused || std::fgetc(stream()) != EOF)
            set_size(static_cast<std::uint64_t>(end));
        seek(0);
    }

    InputFile(const char* operation, FileContents contents)
        : ByteStream(operation, "read", "(memory)"), contents_(contents.bytes) {
        set_size(contents_.size());
    }

    void seek(std::uint64_t position) {
        if (position > size())
            fail("the file is truncated: it refers to byte ", position, ", but has only ", size());
        if (!try_seek(position))
            fail_with_errno();
    }

    // For the callbacks of C libraries, through which no exception may pass. A failure sets `errno`.

    bool try_seek(std::uint64_t position) noexcept {
        set_position(position);
        return stream() == nullptr || seek_file(stream(), position) >= 0;
    }

    /// Reads up to `bytes` within the size, and returns how many it has read, or -1.
    std::int64_t try_read(void* into, std::size_t bytes) noexcept {
        bytes = copy(into, bytes < remaining() ? bytes : static_cast<std::size_t>(remaining()));
        set_position(position() + bytes);
        return has_failed() ? -1 : static_cast<std::int64_t>(bytes);
    }

private:
    void fetch(void* into, std::size_t bytes) override {
        if (copy(into, bytes) == bytes)
            return;
        if (has_failed())
            fail_with_errno();
        fail("the file is truncated");
    }

    std::size_t copy(void* into, std::size_t bytes) const noexcept {
        if (stream() != nullptr)
            return std::fread(into, 1, bytes, stream());
        std::memcpy(into, contents_.data() + position(), bytes);
        return bytes;
    }

    std::string_view contents_; // if there is no stream
};

} // namespace WEFT_ABI
} // namespace weft::detail
