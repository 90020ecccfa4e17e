#pragma once

// Writes zip archives with libzip, which takes the zip64 form wherever a size needs it.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/io/output_file.hpp>
#include <weft/io/zip_source.hpp>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

#include <zip.h>

namespace weft::detail {
inline namespace WEFT_ABI {

class ZipWriter final : ZipSource {
public:
    explicit ZipWriter(const OutputFile& file) : file_(&file) {
        ZipError error;
        archive_ = open(ZIP_CREATE | ZIP_TRUNCATE, error);
        if (archive_ == nullptr)
            refuse_zip(file, &error, "libzip failed: ");
    }

    /// A member that holds `head` and then `body`, both of which must last until `finish`. Its name is UTF-8.
    void add(const std::string& name, std::string_view head, std::string_view body, bool compress) {
        const auto fragment = [](std::string_view bytes) {
            return zip_buffer_fragment_t{reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())), bytes.size()};
        };
        const std::array fragments{fragment(head), fragment(body)};
        zip_t* archive = archive_.get();
        zip_source_t* contents = zip_source_buffer_fragment(archive, fragments.data(), body.empty() ? 1 : 2, 0);
        check(contents != nullptr);
        const zip_int64_t added = zip_file_add(archive, name.c_str(), contents, ZIP_FL_ENC_GUESS);
        if (added < 0)
            zip_source_free(contents);
        check(added >= 0);

        // The level and the date, 1 January 1980, are NumPy's. With a fixed date, equal arrays give equal files.
        constexpr zip_uint32_t level = 6;
        constexpr zip_uint16_t date = 0x21;
        constexpr zip_uint32_t mode = 0100644;
        const zip_uint64_t index = static_cast<zip_uint64_t>(added);
        check(zip_set_file_compression(archive, index, compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE, level) == 0);
        check(zip_file_set_dostime(archive, index, 0, date, 0) == 0);
        check(zip_file_set_external_attributes(archive, index, 0, ZIP_OPSYS_UNIX, mode << 16U) == 0);
    }

    void finish() {
        // libzip writes no archive without members. NumPy's is an end record whose fields are all zero.
        if (zip_get_num_entries(archive_.get(), 0) == 0)
            return file_->write(std::string("PK\5\6").append(18, '\0'));
        check(zip_close(archive_.get()) == 0);
        [[maybe_unused]] const zip_t* freed_by_close = archive_.release();
        file_->write(held_);
    }

private:
    void check(bool succeeded) const {
        if (!succeeded)
            refuse_zip(*file_, zip_get_error(archive_.get()), "libzip failed: ");
    }

    zip_int64_t serve(zip_source_cmd_t command, void* data, zip_uint64_t length) override {
        const std::size_t count = static_cast<std::size_t>(length);
        switch (command) {
        case ZIP_SOURCE_SUPPORTS:
            return ZIP_SOURCE_SUPPORTS_WRITABLE;
        case ZIP_SOURCE_TELL_WRITE:
            return static_cast<zip_int64_t>(position_);
        case ZIP_SOURCE_SEEK_WRITE:
            if (!seek(position_, size_, data, length))
                return -1;
            if (!file_->is_direct() && seek_file(file_->stream(), position_) < 0)
                return failure(ZIP_ER_WRITE, errno);
            return 0;
        case ZIP_SOURCE_WRITE:
            if (file_->is_direct())
                held_.replace(static_cast<std::size_t>(position_), count, static_cast<const char*>(data), count);
            else if (count != 0 && std::fwrite(data, 1, count, file_->stream()) != count)
                return failure(ZIP_ER_WRITE, errno);
            position_ += length;
            size_ = local::max(size_, position_);
            return static_cast<zip_int64_t>(length);
        default:
            // There is no earlier archive to read, and the output file does its own commit and rollback.
            return 0;
        }
    }

    const OutputFile* file_;
    std::uint64_t position_ = 0;
    std::uint64_t size_ = 0;
    /// libzip goes back to complete each member's header, so an archive for a pipe is gathered here first.
    std::string held_;
    ZipArchive archive_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
