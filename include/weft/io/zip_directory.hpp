#pragma once

// A zip archive ends with a list of its members. Only that list is trusted for sizes and checksums: an archive that was
// written to a pipe has none in the header before each member.

#include <weft/core/config.hpp>
#include <weft/io/array_options.hpp>
#include <weft/io/file.hpp>
#include <weft/io/foreign.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

inline constexpr std::string_view zip_member_signature = "PK\3\4";
inline constexpr std::string_view zip_entry_signature = "PK\1\2";
inline constexpr std::string_view zip_end_signature = "PK\5\6";
inline constexpr std::string_view zip64_end_signature = "PK\6\6";
inline constexpr std::string_view zip64_locator_signature = "PK\6\7";

/// In a field of 32 bits, this says that the number is in the zip64 field.
inline constexpr std::uint64_t zip64_marker = 0xffffffff;
inline constexpr std::uint64_t zip64_field = 1;
inline constexpr std::uint64_t zip_stored = 0;
inline constexpr std::uint64_t zip_deflated = 8;

struct ZipEntry {
    std::string name;
    std::uint64_t flags = 0;
    std::uint64_t method = zip_stored;
    std::uint64_t checksum = 0;
    std::uint64_t packed_size = 0;
    std::uint64_t size = 0;
    std::uint64_t offset = 0; ///< of the header before the member
};

/// Takes little-endian fields from the front of some bytes.
class ZipFields {
public:
    ZipFields(const File& file, std::string_view bytes) : file_(&file), rest_(bytes) {}

    [[nodiscard]] std::size_t remaining() const { return rest_.size(); }

    std::string_view bytes(std::uint64_t count) {
        if (count > rest_.size())
            file_->fail("the archive is corrupt: a record is cut short");
        const std::string_view taken = rest_.substr(0, static_cast<std::size_t>(count));
        rest_.remove_prefix(taken.size());
        return taken;
    }

    std::uint64_t number(std::size_t size) {
        const std::string_view digits = bytes(size);
        std::uint64_t value = 0;
        for (std::size_t place = 0; place < size; ++place)
            value |= std::uint64_t{static_cast<unsigned char>(digits[place])} << (8 * place);
        return value;
    }

    void expect(std::string_view signature) {
        if (bytes(signature.size()) != signature)
            file_->fail("the archive is corrupt: a record is not where it is said to be");
    }

private:
    const File* file_;
    std::string_view rest_;
};

inline std::string read_at(InputFile& file, std::uint64_t position, std::uint64_t most) {
    std::string bytes;
    file.seek(position);
    file.append_to(bytes, most);
    return bytes;
}

struct ZipEnd {
    std::uint64_t entries = 0;
    std::uint64_t directory_size = 0;
    std::uint64_t directory_offset = 0;
};

/// The fields from the numbers of the disks on, which are all wider in the zip64 form.
inline ZipEnd parse_zip_end(const File& file, ZipFields fields, bool is_zip64) {
    if (fields.number(is_zip64 ? 8 : 4) != 0)
        file.fail("it is one part of a split archive");
    fields.bytes(is_zip64 ? 8 : 2);
    return {fields.number(is_zip64 ? 8 : 2), fields.number(is_zip64 ? 8 : 4), fields.number(is_zip64 ? 8 : 4)};
}

inline ZipEnd read_zip_end(InputFile& file) {
    const std::string start = read_at(file, 0, 64);
    if (!start.starts_with("PK"))
        refuse_foreign(file, start, "a .npz archive");

    constexpr std::size_t end_size = 22;
    constexpr std::size_t locator_size = 20;
    constexpr std::uint64_t most = locator_size + end_size + 0xffff; // with the longest comment
    const std::string tail = read_at(file, file.size() - std::min(file.size(), most), most);
    const std::size_t end =
        tail.size() < end_size ? std::string::npos : tail.rfind(zip_end_signature, tail.size() - end_size);
    if (end == std::string::npos)
        file.fail("the file is truncated: the list of contents at the end of the archive is missing");

    const std::string_view locator = std::string_view(tail).substr(end - std::min(end, locator_size));
    if (end < locator_size || !locator.starts_with(zip64_locator_signature))
        return parse_zip_end(file, {file, std::string_view(tail).substr(end + 4)}, false);
    const std::string record = read_at(file, ZipFields(file, locator.substr(8)).number(8), 56);
    ZipFields fields(file, record);
    fields.expect(zip64_end_signature);
    fields.bytes(12); // its size, and versions
    return parse_zip_end(file, fields, true);
}

inline ZipEntry parse_zip_entry(const File& file, ZipFields& fields) {
    ZipEntry entry;
    fields.expect(zip_entry_signature);
    fields.bytes(4); // versions
    entry.flags = fields.number(2);
    entry.method = fields.number(2);
    fields.bytes(4); // time and date
    entry.checksum = fields.number(4);
    entry.packed_size = fields.number(4);
    entry.size = fields.number(4);
    const std::uint64_t name_size = fields.number(2);
    const std::uint64_t extras_size = fields.number(2);
    const std::uint64_t comment_size = fields.number(2);
    fields.bytes(8); // disk and attributes
    entry.offset = fields.number(4);
    entry.name = fields.bytes(name_size);

    for (ZipFields extras(file, fields.bytes(extras_size)); extras.remaining() >= 4;) {
        const std::uint64_t kind = extras.number(2);
        ZipFields extra(file, extras.bytes(extras.number(2)));
        for (std::uint64_t* number : {&entry.size, &entry.packed_size, &entry.offset}) {
            if (kind == zip64_field && *number == zip64_marker)
                *number = extra.number(8);
        }
    }
    fields.bytes(comment_size);
    return entry;
}

inline std::vector<ZipEntry> read_zip_directory(InputFile& file, const LoadArrayOptions& options) {
    const ZipEnd end = read_zip_end(file);
    file.seek(end.directory_offset);
    file.require(end.directory_size, "the list of contents");
    check_header_size(file, "list of contents", end.directory_size, options);
    const std::string directory = read_at(file, end.directory_offset, end.directory_size);

    std::vector<ZipEntry> entries;
    for (ZipFields fields(file, directory); fields.remaining() != 0;)
        entries.push_back(parse_zip_entry(file, fields));
    if (entries.size() != end.entries)
        file.fail("the archive is corrupt: it claims ", end.entries, " members, but lists ", entries.size());
    return entries;
}

} // namespace WEFT_ABI
} // namespace weft::detail
