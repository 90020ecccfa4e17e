#pragma once

// A safetensors file is a 64-bit length, that much JSON, and then the tensors' bytes with nothing between them.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>
#include <weft/io/array_options.hpp>
#include <weft/io/file.hpp>
#include <weft/io/safetensors_json.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

static_assert(std::endian::native == std::endian::little,
              "weft reads safetensors files on little-endian machines only");

/// The bound that the format's own library sets.
inline constexpr std::uint64_t max_safetensors_header = 100'000'000;

struct SafetensorsType {
    std::string_view code;
    const char* name;
    Index bits;
    std::optional<DType> type;
};

/// In the order in which the format's own library writes tensors: the widest first, so that all are aligned.
inline constexpr std::array<SafetensorsType, 22> safetensors_types{{
    {"U64", "uint64", 64, DType::u64},
    {"I64", "int64", 64, DType::i64},
    {"F64", "float64", 64, DType::f64},
    {"C64", "complex64", 64, DType::c64},
    {"F32", "float32", 32, DType::f32},
    {"U32", "uint32", 32, DType::u32},
    {"I32", "int32", 32, DType::i32},
    {"BF16", "bfloat16", 16, DType::bf16},
    {"F16", "float16", 16, DType::f16},
    {"U16", "uint16", 16, DType::u16},
    {"I16", "int16", 16, DType::i16},
    {"F8_E5M2FNUZ", "float8_e5m2fnuz", 8, {}},
    {"F8_E4M3FNUZ", "float8_e4m3fnuz", 8, {}},
    {"F8_E8M0", "float8_e8m0fnu", 8, {}},
    {"F8_E4M3", "float8_e4m3fn", 8, {}},
    {"F8_E5M2", "float8_e5m2", 8, {}},
    {"I8", "int8", 8, DType::i8},
    {"U8", "uint8", 8, DType::u8},
    {"F6_E3M2", "float6_e3m2fn", 6, {}},
    {"F6_E2M3", "float6_e2m3fn", 6, {}},
    {"F4", "float4_e2m1fn", 4, {}},
    {"BOOL", "bool", 8, DType::boolean},
}};

/// Null if the format has no such code.
inline const SafetensorsType* find_safetensors_type(std::string_view code) {
    for (const SafetensorsType& type : safetensors_types) {
        if (type.code == code)
            return &type;
    }
    return nullptr;
}

/// Says what a file is whose first bytes are no header's length. Most are what a failed download leaves.
[[noreturn]] inline void refuse_other_format(const File& file, std::string_view start, std::uint64_t length,
                                             std::int64_t limit) {
    refuse_lfs_pointer(file, start);
    if (start.starts_with("PK\3\4") || start.starts_with("\x80\2"))
        file.fail("it is a zip archive or a pickle, such as PyTorch's .bin and .pt, and not a safetensors file");
    const std::size_t first = start.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
    if (first != std::string_view::npos && start[first] == '<')
        file.fail("it is an HTML or XML page, not a safetensors file; the download may have failed");
    if (std::ranges::all_of(start,
                            [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\r' || c == '\t'; }))
        file.fail("it is not a safetensors file, but text that starts with ", excerpt(start));
    file.fail("it is not a safetensors file, or is damaged: it claims a header of ", length,
              " bytes, and max_header_bytes is ", limit);
}

inline void check_safetensors_entry(const File& file, const std::string& name, const SafetensorsEntry& entry) {
    const SafetensorsType* type = find_safetensors_type(entry.dtype);
    if (type == nullptr)
        file.fail(excerpt(name), " has the unknown dtype ", excerpt(entry.dtype));
    // No more than `check_shape` allows, so that no later product overflows.
    Index most_bits = 64;
    for (const Index extent : entry.shape) {
        if (extent != 0 && __builtin_mul_overflow(most_bits, extent, &most_bits))
            file.fail("the shape ", entry.shape, " of ", excerpt(name), " has too many elements");
    }
    const Index bits = element_count(entry.shape) * type->bits;
    if (bits % 8 != 0)
        file.fail(excerpt(name), " does not fill a whole number of bytes");
    if (entry.offsets.size() != 2 || entry.offsets[1] - entry.offsets[0] != bits / 8)
        file.fail(excerpt(name), " has the data_offsets ", entry.offsets, ", but ", type->name, " elements of shape ",
                  entry.shape, " take ", bits / 8, " bytes");
}

/// The tensors must cover the rest of the file exactly once.
inline void check_safetensors_offsets(const InputFile& file, const SafetensorsHeader& header) {
    std::vector<std::tuple<Index, Index, const std::string*>> spans;
    for (const auto& [name, entry] : header.entries) {
        check_safetensors_entry(file, name, entry);
        spans.emplace_back(entry.offsets[0], entry.offsets[1], &name);
    }
    std::ranges::sort(spans);
    Index covered = 0;
    const std::string* previous = nullptr;
    for (const auto& [begin, end, name] : spans) {
        if (previous != nullptr && begin < covered)
            file.fail(excerpt(*name), " overlaps ", excerpt(*previous));
        if (begin > covered)
            file.fail("the ", begin - covered, " bytes before ", excerpt(*name), " belong to no tensor");
        covered = end;
        previous = name;
    }
    const std::uint64_t bytes = static_cast<std::uint64_t>(covered);
    file.require(bytes, "the tensors");
    if (bytes < file.remaining())
        file.fail("the last ", file.remaining() - bytes, " bytes belong to no tensor");
}

/// Leaves the file at the first tensor, and certain to hold them all.
inline SafetensorsHeader read_safetensors_header(InputFile& file, const LoadArrayOptions& options) {
    std::uint64_t length = 0;
    file.require(sizeof(length), "the header's length");
    std::string start;
    file.append_to(start, 64);
    std::memcpy(&length, start.data(), sizeof(length));
    if (length > static_cast<std::uint64_t>(options.max_header_bytes))
        refuse_other_format(file, start, length, options.max_header_bytes);
    file.seek(sizeof(length));
    file.require(length, "the header");

    std::string json;
    file.append_to(json, length);
    // The parser would take a zero for the end.
    if (const std::size_t zero = json.find('\0'); zero != std::string::npos)
        file.fail("the header is not valid JSON, at its byte ", zero + 1);
    SafetensorsHeader header;
    SafetensorsParser parser(file, header, options.max_nesting);
    nlohmann::json::sax_parse(json, &parser);
    check_safetensors_offsets(file, header);
    return header;
}

} // namespace WEFT_ABI
} // namespace weft::detail
