#pragma once

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>
#include <weft/io/file.hpp>

#include <cstdint>

namespace weft {
inline namespace WEFT_ISA {

/// For .npy, .npz and safetensors files. A file beyond a limit is refused before the memory is allocated.
struct LoadArrayOptions {
    /// Whether complex numbers load as a real type, with their two parts along a new last axis.
    bool complex_as_pairs = false;
    /// The longest header, or list of an archive's contents.
    std::int64_t max_header_bytes = 100'000'000;
    /// The largest compressed array in an archive, once it is inflated.
    std::int64_t max_inflated_bytes = std::int64_t{1} << 32U;
    /// The deepest JSON in a safetensors header.
    int max_nesting = 16;
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

inline LoadArrayOptions check_options(const char* operation, const LoadArrayOptions& options) {
    if (options.max_header_bytes < 1 || options.max_inflated_bytes < 1 || options.max_nesting < 1)
        fail<ValueError>(operation, ": max_header_bytes, max_inflated_bytes and max_nesting must be positive, but are ",
                         options.max_header_bytes, ", ", options.max_inflated_bytes, " and ", options.max_nesting);
    return options;
}

inline void check_header_size(const File& file, const char* part, std::uint64_t size, const LoadArrayOptions& options) {
    if (size > static_cast<std::uint64_t>(options.max_header_bytes))
        file.fail("its ", part, " takes ", size, " bytes, and max_header_bytes is ", options.max_header_bytes);
}

} // namespace WEFT_ABI
} // namespace weft::detail
