#pragma once

#include <weft/core/config.hpp>
#include <weft/io/file.hpp>
#include <weft/io/output_file.hpp>
#include <weft/io/zip_directory.hpp>
#include <weft/io/zip_member.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <zlib.h>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Collects a deflate stream in blocks.
class Deflater {
public:
    explicit Deflater(const File& file) {
        const int status = deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
        if (status != Z_OK)
            file.fail("zlib did not start: ", zError(status));
    }

    Deflater(const Deflater&) = delete;
    Deflater& operator=(const Deflater&) = delete;
    ~Deflater() { deflateEnd(&stream_); }

    void add(std::string_view bytes) {
        for (std::size_t done = 0; done < bytes.size(); done += most_zlib_bytes)
            run(bytes.substr(done, most_zlib_bytes), Z_NO_FLUSH);
    }

    std::vector<std::string> finish() {
        run({}, Z_FINISH);
        blocks_.back().resize(block_size - stream_.avail_out);
        return std::move(blocks_);
    }

private:
    static constexpr uInt block_size = 65536;

    void run(std::string_view bytes, int flush) {
        stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
        stream_.avail_in = static_cast<uInt>(bytes.size());
        do {
            if (stream_.avail_out == 0) {
                stream_.next_out = reinterpret_cast<Bytef*>(blocks_.emplace_back(block_size, '\0').data());
                stream_.avail_out = block_size;
            }
            deflate(&stream_, flush);
        } while (stream_.avail_out == 0);
    }

    z_stream stream_{};
    std::vector<std::string> blocks_;
};

/// Writes in one pass, so a pipe will do. Sizes always take the zip64 form, so large archives need no code of their
/// own.
class ZipWriter {
public:
    explicit ZipWriter(const OutputFile& file) : file_(&file) {}

    /// A member that holds the parts, one after another. Its name is UTF-8, of at most 65535 bytes.
    void add(const std::string& name, std::initializer_list<std::string_view> parts, bool compress) {
        ZipEntry entry{
            .name = name, .flags = utf8_flag, .method = compress ? zip_deflated : zip_stored, .offset = written_};
        uLong checksum = 0;
        for (const std::string_view part : parts) {
            entry.size += part.size();
            if (!part.empty())
                checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(part.data()), part.size());
        }
        entry.checksum = checksum;
        if (!compress)
            return write_member(entry, parts);
        Deflater deflater(*file_);
        for (const std::string_view part : parts)
            deflater.add(part);
        write_member(entry, deflater.finish());
    }

    void finish() {
        const std::uint64_t start = written_;
        write({}, directory_);
        // NumPy recognises an empty archive only if it starts with the short form of the end.
        if (count_ != 0) {
            const std::uint64_t end = written_;
            write(zip64_end_signature, fields({{44, 8},
                                               {version, 2},
                                               {version, 2},
                                               {0, 8},
                                               {count_, 8},
                                               {count_, 8},
                                               {directory_.size(), 8},
                                               {start, 8}}));
            write(zip64_locator_signature, fields({{0, 4}, {end, 8}, {1, 4}}));
        }
        const std::uint64_t count = std::min<std::uint64_t>(count_, 0xffff);
        const std::uint64_t size = std::min<std::uint64_t>(directory_.size(), zip64_marker);
        write(zip_end_signature,
              fields({{0, 4}, {count, 2}, {count, 2}, {size, 4}, {std::min(start, zip64_marker), 4}, {0, 2}}));
    }

private:
    static constexpr std::uint64_t version = 45;
    static constexpr std::uint64_t utf8_flag = 0x800;
    /// 1 January 1980, as NumPy writes it, so that equal arrays give equal files.
    static constexpr std::uint64_t date = 0x21;

    struct Field {
        std::uint64_t value;
        std::size_t size;
    };

    static std::string fields(std::initializer_list<Field> list) {
        std::string bytes;
        for (const Field& field : list) {
            for (std::size_t place = 0; place < field.size; ++place)
                bytes += static_cast<char>(field.value >> (8 * place));
        }
        return bytes;
    }

    template <class Parts>
    void write_member(ZipEntry entry, const Parts& parts) {
        for (const std::string_view part : parts)
            entry.packed_size += part.size();
        const std::string shared = fields({{version, 2},
                                           {entry.flags, 2},
                                           {entry.method, 2},
                                           {0, 2},
                                           {date, 2},
                                           {entry.checksum, 4},
                                           {zip64_marker, 4},
                                           {zip64_marker, 4},
                                           {entry.name.size(), 2}});
        const std::string sizes = fields({{entry.size, 8}, {entry.packed_size, 8}});
        write(zip_member_signature,
              text(shared, fields({{20, 2}}), entry.name, fields({{zip64_field, 2}, {16, 2}}), sizes));
        for (const std::string_view part : parts)
            write({}, part);
        // Made on Unix, whose names unzip takes as they are, as a file that all may read.
        constexpr std::uint64_t made_by = 0x300 + version;
        constexpr std::uint64_t mode = 0100644;
        directory_ += text(zip_entry_signature, fields({{made_by, 2}}), shared,
                           fields({{28, 2}, {0, 8}, {mode, 2}, {zip64_marker, 4}}), entry.name,
                           fields({{zip64_field, 2}, {24, 2}}), sizes, fields({{entry.offset, 8}}));
        ++count_;
    }

    void write(std::string_view signature, std::string_view bytes) {
        file_->write(signature);
        file_->write(bytes);
        written_ += signature.size() + bytes.size();
    }

    const OutputFile* file_;
    std::uint64_t written_ = 0;
    std::uint64_t count_ = 0;
    std::string directory_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
