#pragma once

// Names the files that people hand to the wrong loader, so that the message can say what they have.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/io/file.hpp>

#include <cstddef>
#include <initializer_list>
#include <string_view>

namespace weft::detail {
inline namespace WEFT_ABI {

/// What a file that starts with these bytes is, or null.
inline const char* foreign_format(std::string_view start) {
    struct Signature {
        std::size_t offset;
        std::string_view bytes;
        const char* name;
    };
    for (const Signature& signature : std::initializer_list<Signature>{
             {0, "\x93NUMPY", "a .npy file"},
             {0, "PK\3\4", "a zip archive, such as .npz, .xlsx or .ods"},
             {0, "\xd0\xcf\x11\xe0", "an Office file, such as .xls"},
             {0, "\x1f\x8b", "compressed with gzip"},
             {0, "%PDF-", "a PDF document"},
             {0, "version https://git-lfs", "a Git LFS pointer"},
             {0, "<!DOCTYPE", "an HTML or XML page"},
             {0, "<!doctype", "an HTML or XML page"},
             {0, "<html", "an HTML or XML page"},
             {0, "<?xml", "an HTML or XML page"},
             {0, "\x89PNG\r\n", "a PNG picture"},
             {0, "\xff\xd8\xff", "a JPEG picture"},
             {0, "GIF87a", "a GIF picture"},
             {0, "GIF89a", "a GIF picture"},
             {0, {"II*\0", 4}, "a TIFF picture"},
             {0, {"MM\0*", 4}, "a TIFF picture"},
             {0, "P7\nWIDTH", "a PAM picture"},
             {8, "WEBPVP8", "a WebP picture"},
             {4, "ftyphei", "a HEIC picture"},
             {4, "ftypavif", "an AVIF picture"},
         }) {
        if (start.size() >= signature.offset && start.substr(signature.offset).starts_with(signature.bytes))
            return signature.name;
    }
    const bool is_bmp = start.size() > 9 && start.starts_with("BM") && start[9] == '\0';
    return is_bmp ? "a BMP picture" : nullptr;
}

[[noreturn]] inline void refuse_foreign(const File& file, std::string_view start, const char* wanted) {
    const char* other = foreign_format(start);
    file.fail("it is ", other != nullptr ? text(other, ", and ") : "", "not ", wanted);
}

} // namespace WEFT_ABI
} // namespace weft::detail
