#pragma once

// Open files, whose every failure is an IoError that names the operation, the path and the cause.

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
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
        try {
            return action();
        } catch (const std::bad_alloc&) {
            fail_without_memory();
        }
    }

    [[nodiscard]] std::FILE* stream() const { return stream_.get(); }

protected:
    File(const char* operation, const char* verb, const std::filesystem::path& path)
        : preamble_(text(operation, ": cannot ", verb, " \"", path.string(), "\": ")) {}

    /// A part of another file, which has no stream of its own.
    File(const File& whole, const std::string& part) : preamble_(text(whole.preamble_, "in ", part, ": ")) {}

    /// Takes what `fopen` or one of its kind returned.
    void adopt(std::FILE* opened) {
        if (opened == nullptr)
            fail_with_errno();
        stream_.reset(opened);
    }

    /// Mode "e" keeps the file from programs that this one starts.
    void open(const std::filesystem::path& path, const char* mode) {
        adopt(std::fopen(path.c_str(), text(mode, "e").c_str()));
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
        : ByteStream(operation, "read", path) {
        std::error_code error;
        const std::filesystem::file_status status = std::filesystem::status(path, error);
        check(error);
        if (!std::filesystem::is_regular_file(status))
            fail(std::filesystem::is_directory(status) ? "it is a directory" : "it is not a regular file");
        open(path, "rb");
        // The size is asked of the stream, since another file may take the name at any time.
        const off_t end = fseeko(stream(), 0, SEEK_END) == 0 ? ftello(stream()) : -1;
        if (end < 0)
            fail_with_errno();
        // The files of /proc claim to be empty, and are not.
        if (end != 0 || empty == EmptyFile::refused || std::fgetc(stream()) != EOF)
            set_size(static_cast<std::uint64_t>(end));
        seek(0);
    }

    InputFile(const char* operation, FileContents contents) : ByteStream(operation, "read", "(memory)") {
        set_size(contents.bytes.size());
        adopt(fmemopen(const_cast<char*>(contents.bytes.data()), contents.bytes.size(), "rb"));
    }

    void seek(std::uint64_t position) {
        if (position > size())
            fail("the file is truncated: it refers to byte ", position, ", but has only ", size());
        if (fseeko(stream(), static_cast<off_t>(position), SEEK_SET) != 0)
            fail_with_errno();
        set_position(position);
    }

private:
    void fetch(void* into, std::size_t bytes) override {
        if (std::fread(into, 1, bytes, stream()) == bytes)
            return;
        if (std::ferror(stream()) != 0)
            fail_with_errno();
        fail("the file is truncated");
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
