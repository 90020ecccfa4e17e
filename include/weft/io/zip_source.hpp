#pragma once

// Lets libzip work on a file that weft has opened, so that archives are opened and replaced as every other file is.

#include <weft/core/catching.hpp>
#include <weft/core/config.hpp>
#include <weft/io/file.hpp>

#include <cstdint>
#include <memory>
#include <new>

#include <zip.h>

namespace weft::detail {
inline namespace WEFT_ABI {

struct ZipError : zip_error_t {
    ZipError() : zip_error_t{} { zip_error_init(this); }
    ZipError(const ZipError&) = delete;
    ZipError& operator=(const ZipError&) = delete;
    ~ZipError() { zip_error_fini(this); }
};

/// Throws the error of the operating system if there is one, and otherwise libzip's after `context`.
[[noreturn]] inline void refuse_zip(const File& file, zip_error_t* error, const char* context) {
    if (zip_error_code_zip(error) == ZIP_ER_MEMORY)
        file.fail_without_memory();
    if (zip_error_code_zip(error) == ZIP_ER_READ || zip_error_code_zip(error) == ZIP_ER_WRITE)
        file.fail_with_errno(zip_error_code_system(error));
    file.fail(context, zip_error_strerror(error));
}

struct ZipDiscarder {
    void operator()(zip_t* archive) const { zip_discard(archive); }
};

using ZipArchive = std::unique_ptr<zip_t, ZipDiscarder>;

/// Answers the commands of `zip_source_function`. It must outlive the archive that it opens.
class ZipSource {
public:
    ZipSource() = default;
    ZipSource(const ZipSource&) = delete;
    ZipSource& operator=(const ZipSource&) = delete;

protected:
    ~ZipSource() = default;

    /// Called from C, so it throws nothing but `bad_alloc`, which is caught on the way.
    virtual zip_int64_t serve(zip_source_cmd_t command, void* data, zip_uint64_t length) = 0;

    /// Null on failure.
    ZipArchive open(int flags, ZipError& error) {
        zip_source_t* source = zip_source_function_create(&callback, this, &error);
        ZipArchive archive(source != nullptr ? zip_open_from_source(source, flags, &error) : nullptr);
        if (archive == nullptr)
            zip_source_free(source);
        return archive;
    }

    zip_int64_t failure(int code, int system_code) {
        zip_error_set(&error_, code, system_code);
        return -1;
    }

    /// Moves a position as the arguments of a command to seek say, unless that leaves a file of this size.
    bool seek(std::uint64_t& position, std::uint64_t size, void* data, zip_uint64_t length) {
        const zip_int64_t target = zip_source_seek_compute_offset(position, size, data, length, &error_);
        if (target >= 0)
            position = static_cast<std::uint64_t>(target);
        return target >= 0;
    }

private:
    static zip_int64_t callback(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
        ZipSource& source = *static_cast<ZipSource*>(self);
        if (command == ZIP_SOURCE_ERROR)
            return zip_error_to_data(&source.error_, data, length);
        // These come as the archive is discarded, when the derived class may be gone.
        if (command == ZIP_SOURCE_CLOSE || command == ZIP_SOURCE_FREE)
            return 0;
        return catching<std::bad_alloc>([&] { return source.serve(command, data, length); },
                                        [&](const std::bad_alloc&) { return source.failure(ZIP_ER_MEMORY, 0); });
    }

    ZipError error_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
