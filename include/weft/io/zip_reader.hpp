#pragma once

// Reads zip archives with libzip, within weft's limits.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/io/array_options.hpp>
#include <weft/io/file.hpp>
#include <weft/io/unicode.hpp>
#include <weft/io/zip_source.hpp>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <zip.h>

namespace weft::detail {
inline namespace WEFT_ABI {

/// An open archive. Only one thread at a time may use it or its members.
class ZipReader final : ZipSource {
public:
    ZipReader(InputFile& file, const LoadArrayOptions& options) : file_(&file) {
        std::string start;
        file.append_to(start, 64);
        if (!start.starts_with("PK"))
            refuse_format(file, start, "a .npz archive");

        // To open an archive, libzip reads its list of contents, and searches its last 64 KiB for where that starts.
        constexpr std::uint64_t search_bytes = 1U << 17U;
        allowance_ = static_cast<std::uint64_t>(options.max_header_bytes) + search_bytes;
        ZipError error;
        archive_ = open(ZIP_RDONLY, error);
        if (allowance_ == 0)
            file.fail("its list of contents takes more than max_header_bytes, which is ", options.max_header_bytes);
        if (archive_ == nullptr && zip_error_code_zip(&error) == ZIP_ER_NOZIP)
            file.fail("the file is truncated or corrupt: the list of contents at the end of the archive is missing");
        if (archive_ == nullptr)
            refuse_zip(file, &error, "the archive is corrupt: ");
        allowance_ = UINT64_MAX;

        constexpr std::uint64_t bytes_before_name = 46;
        std::uint64_t list_bytes = 0;
        members_.resize(static_cast<std::size_t>(zip_get_num_entries(archive_.get(), 0)));
        for (std::size_t index = 0; index < members_.size(); ++index) {
            if (zip_stat_index(archive_.get(), index, ZIP_FL_ENC_RAW, &members_[index]) != 0)
                refuse_zip(file, zip_get_error(archive_.get()), "the archive is corrupt: ");
            list_bytes += bytes_before_name + std::strlen(members_[index].name);
        }
        check_header_size(file, "list of contents", list_bytes, options);
    }

    [[nodiscard]] const std::vector<zip_stat_t>& members() const { return members_; }
    [[nodiscard]] const InputFile& file() const { return *file_; }
    [[nodiscard]] zip_t* archive() const { return archive_.get(); }

private:
    /// libzip refuses a control character in a name that is flagged as UTF-8, and weft 0.1 flagged every name. Names
    /// are read as bytes, so the flag is hidden wherever an entry of the list of contents starts as 0.1 wrote it.
    static void clear_utf8_flags(std::span<char> bytes) {
        constexpr std::string_view entry("PK\1\2\x2d\3\x2d\0\0\x08", 10);
        const std::string_view all(bytes.data(), bytes.size());
        for (std::size_t at = all.find(entry); at != std::string_view::npos; at = all.find(entry, at + 1))
            bytes[at + entry.size() - 1] = 0;
    }

    zip_int64_t serve(zip_source_cmd_t command, void* data, zip_uint64_t length) override {
        switch (command) {
        case ZIP_SOURCE_SUPPORTS:
            return ZIP_SOURCE_SUPPORTS_SEEKABLE;
        case ZIP_SOURCE_STAT:
            static_cast<zip_stat_t*>(data)->size = file_->size();
            static_cast<zip_stat_t*>(data)->valid |= ZIP_STAT_SIZE;
            return 0;
        case ZIP_SOURCE_TELL:
            return static_cast<zip_int64_t>(position_);
        case ZIP_SOURCE_SEEK:
            if (!seek(position_, file_->size(), data, length))
                return -1;
            return file_->try_seek(position_) ? 0 : failure(ZIP_ER_SEEK, errno);
        case ZIP_SOURCE_READ: {
            allowance_ -= local::min<std::uint64_t>(allowance_, length);
            if (allowance_ == 0)
                return failure(ZIP_ER_READ, EFBIG);
            const std::int64_t count = file_->try_read(data, static_cast<std::size_t>(length));
            if (count < 0)
                return failure(ZIP_ER_READ, errno);
            position_ += static_cast<std::uint64_t>(count);
            if (archive_ == nullptr)
                clear_utf8_flags({static_cast<char*>(data), static_cast<std::size_t>(count)});
            return count;
        }
        default:
            return 0;
        }
    }

    InputFile* file_;
    std::uint64_t position_ = 0;
    /// The bytes that libzip may still read.
    std::uint64_t allowance_ = 0;
    ZipArchive archive_;
    std::vector<zip_stat_t> members_;
};

/// One member of an archive, inflated straight into the reader's memory.
class ZipMember final : public ByteStream {
public:
    ZipMember(const ZipReader& reader, const zip_stat_t& member, const LoadArrayOptions& options)
        : ByteStream(reader.file(), excerpt(member.name)) {
        const bool deflated = member.comp_method == ZIP_CM_DEFLATE;
        if (member.encryption_method != ZIP_EM_NONE)
            fail("it is encrypted");
        if (member.comp_method != ZIP_CM_STORE && !deflated)
            fail("it is compressed by method ", member.comp_method, ", and only deflate, which NumPy uses, is read");
        if (member.comp_size > reader.file().size())
            fail("the file is truncated: it has ", reader.file().size(), " bytes, and this member ", member.comp_size);
        if (deflated ? member.size / best_deflate_ratio > member.comp_size : member.size != member.comp_size)
            fail("the archive is corrupt: ", member.comp_size, " bytes cannot hold the ", member.size, " it claims");
        if (deflated && member.size > static_cast<std::uint64_t>(options.max_inflated_bytes))
            fail("it inflates to ", member.size, " bytes, and max_inflated_bytes is ", options.max_inflated_bytes);
        set_size(member.size);
        member_.reset(zip_fopen_index(reader.archive(), member.index, 0));
        if (member_ == nullptr)
            refuse_zip(*this, zip_get_error(reader.archive()), "the archive is corrupt: ");
    }

    /// Reads to the end, where libzip compares the checksum.
    void verify() {
        for (std::string rest; remaining() != 0; rest.clear())
            append_to(rest, 16384);
        if (char extra = 0; read_some(&extra, 1) != 0)
            fail("the archive is corrupt: the member is longer than it claims");
    }

private:
    struct Closer {
        void operator()(zip_file_t* member) const { zip_fclose(member); }
    };

    std::size_t read_some(char* into, std::size_t most) {
        // zlib counts in 32 bits.
        const zip_int64_t count = zip_fread(member_.get(), into, local::min(most, std::size_t{1} << 30U));
        if (count < 0)
            refuse_zip(*this, zip_file_get_error(member_.get()), "the archive is corrupt: ");
        return static_cast<std::size_t>(count);
    }

    void fetch(void* into, std::size_t bytes) override {
        for (std::size_t done = 0, count = 0; done < bytes; done += count) {
            count = read_some(static_cast<char*>(into) + done, bytes - done);
            if (count == 0)
                fail("the archive is corrupt: the data ends early");
        }
    }

    std::unique_ptr<zip_file_t, Closer> member_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
