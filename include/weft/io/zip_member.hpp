#pragma once

#include <weft/core/config.hpp>
#include <weft/io/array_options.hpp>
#include <weft/io/file.hpp>
#include <weft/io/unicode.hpp>
#include <weft/io/zip_directory.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include <zlib.h>

namespace weft::detail {
inline namespace WEFT_ABI {

/// zlib counts in 32 bits.
inline constexpr std::size_t most_zlib_bytes = std::size_t{1} << 30U;

/// One member of an archive, inflated straight into the reader's memory. It moves the archive's position.
class ZipMember final : public ByteStream {
public:
    ZipMember(InputFile& archive, const ZipEntry& entry, const LoadArrayOptions& options)
        : ByteStream(archive, excerpt(entry.name)), archive_(&archive), entry_(&entry),
          packed_left_(entry.packed_size) {
        if ((entry.flags & 1U) != 0)
            fail("it is encrypted");
        if (entry.method != zip_stored && !deflated())
            fail("it is compressed by method ", entry.method, ", and only deflate, which NumPy uses, is known");
        skip_header();
        archive.require(entry.packed_size, "a member of the archive");
        if (deflated() ? entry.size / best_deflate_ratio > entry.packed_size : entry.size != entry.packed_size)
            fail("the archive is corrupt: ", entry.packed_size, " bytes cannot hold the ", entry.size, " it claims");
        set_size(entry.size);
        if (!deflated())
            return;
        if (entry.size > static_cast<std::uint64_t>(options.max_inflated_bytes))
            fail("it inflates to ", entry.size, " bytes, and max_inflated_bytes is ", options.max_inflated_bytes);
        if (const int status = inflateInit2(&stream_, -MAX_WBITS); status != Z_OK)
            fail("zlib did not start: ", zError(status));
    }

    ZipMember(const ZipMember&) = delete;
    ZipMember& operator=(const ZipMember&) = delete;

    ~ZipMember() {
        if (deflated())
            inflateEnd(&stream_);
    }

    /// Reads what is left, so that the checksum can be compared.
    void verify() {
        for (std::string rest; remaining() != 0; rest.clear())
            append_to(rest, packed_.size());
        if (checksum_ != entry_->checksum)
            fail("the archive is corrupt: the checksum is wrong");
    }

private:
    [[nodiscard]] bool deflated() const { return entry_->method == zip_deflated; }

    void skip_header() {
        constexpr std::size_t fixed_size = 30;
        const std::string header = read_at(*archive_, entry_->offset, fixed_size + entry_->name.size());
        ZipFields fields(*this, header);
        fields.expect(zip_member_signature);
        fields.bytes(22);
        const std::uint64_t name_size = fields.number(2);
        const std::uint64_t extras_size = fields.number(2);
        if (fields.bytes(name_size) != entry_->name)
            fail("the archive is corrupt: the member has another name than in the list of contents");
        archive_->seek(archive_->position() + extras_size);
    }

    void fetch(void* into, std::size_t bytes) override {
        for (std::size_t done = 0; done < bytes; done += most_zlib_bytes) {
            Bytef* part = static_cast<Bytef*>(into) + done;
            const uInt count = static_cast<uInt>(std::min(bytes - done, most_zlib_bytes));
            if (deflated())
                inflate_into(part, count);
            else
                archive_->read(part, count);
            checksum_ = crc32(checksum_, part, count);
        }
    }

    void inflate_into(Bytef* into, uInt count) {
        stream_.next_out = into;
        stream_.avail_out = count;
        while (stream_.avail_out != 0) {
            if (stream_.avail_in == 0) {
                stream_.next_in = packed_.data();
                stream_.avail_in = static_cast<uInt>(std::min<std::uint64_t>(packed_left_, packed_.size()));
                archive_->read(packed_.data(), stream_.avail_in);
                packed_left_ -= stream_.avail_in;
            }
            const int status = inflate(&stream_, Z_NO_FLUSH);
            if (status == Z_MEM_ERROR)
                fail("zlib is out of memory");
            if (status != Z_OK && (status != Z_STREAM_END || stream_.avail_out != 0))
                fail("the archive is corrupt: ", stream_.msg != nullptr ? stream_.msg : "the data ends early");
        }
    }

    InputFile* archive_;
    const ZipEntry* entry_;
    std::uint64_t packed_left_;
    uLong checksum_ = 0;
    z_stream stream_{};
    std::array<Bytef, 16384> packed_{};
};

} // namespace WEFT_ABI
} // namespace weft::detail
