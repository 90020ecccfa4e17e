#pragma once

// A bitmap font for the printable characters of ASCII.

#include <weft/core/config.hpp>

#include <array>
#include <cstdint>
#include <string_view>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A glyph has 8 rows of 5 pixels, the last row below the baseline. Each row is a byte, from the highest down, and
/// its leftmost pixel is bit 4.
struct BitmapFont {
    static constexpr int rows = 8;
    static constexpr int columns = 5;
    static constexpr int advance = 6;
    static constexpr int line_height = 10;

    /// From the space on. The last stands for every other character.
    static constexpr std::array<std::uint64_t, 96> glyphs{
        0x0000000000000000, 0x0404040404000400, 0x0a0a000000000000, 0x000a1f0a0a1f0a00, 0x040f140e051e0400,
        0x191a0204080b1300, 0x0814140815120d00, 0x0404000000000000, 0x0204040404040200, 0x0804040404040800,
        0x00150e1f0e150000, 0x0004041f04040000, 0x0000000000040408, 0x0000000e00000000, 0x0000000000000400,
        0x0102020408081000, 0x0e11111511110e00, 0x040c140404041f00, 0x0e11010608101f00, 0x1e01010e01011e00,
        0x101212121f020200, 0x1f10101e01011e00, 0x0e10101e11110e00, 0x1f01020204040400, 0x0e11110e11110e00,
        0x0e11110f01010e00, 0x0000040000040000, 0x0000040000040408, 0x0003041804030000, 0x00001f001f000000,
        0x0018040304180000, 0x0e11010604000400, 0x0e11171517100f00, 0x040a11111f111100, 0x1c12121e11111e00,
        0x0f10101010100f00, 0x1e11111111111e00, 0x1f10101c10101f00, 0x1f10101c10101000, 0x0f10101311110f00,
        0x1111111f11111100, 0x0e04040404040e00, 0x0301010111110e00, 0x1111121c12111100, 0x1010101010101f00,
        0x111b151111111100, 0x1119191513131100, 0x0e11111111110e00, 0x1e1111111e101000, 0x0e11111111150e03,
        0x1e1111111e121100, 0x0f10100e01011e00, 0x1f04040404040400, 0x1111111111110e00, 0x1111110a0a040400,
        0x11111111151b1100, 0x11110a040a111100, 0x11110a0404040400, 0x1f01020408101f00, 0x0604040404040600,
        0x1008080402020100, 0x0c04040404040c00, 0x040a110000000000, 0x000000000000001f, 0x0804000000000000,
        0x00000f1111130d00, 0x10101e1111111e00, 0x00000f1010100f00, 0x01010f1111110f00, 0x00000e111f100f00,
        0x03040f0404040400, 0x00000f11110f010e, 0x10101e1111111100, 0x04000c0404040600, 0x020006020202020c,
        0x101011121c121100, 0x0c04040404040300, 0x00001e1515151500, 0x00001e1111111100, 0x00000e1111110e00,
        0x00001e11111e1010, 0x00000f11110f0101, 0x00000b0c08080800, 0x00000f100e011e00, 0x08081e0808080700,
        0x0000111111110f00, 0x000011110a0a0400, 0x0000111515150a00, 0x0000110a040a1100, 0x00001111110f010e,
        0x00001f0204081f00, 0x0304041804040300, 0x0404040404040404, 0x1804040304041800, 0x0000000d12000000,
        0x1f11111111111f00};

    /// Calls `draw(glyph, column, line)` for each character of UTF-8 text.
    template <class Draw>
    static void lay_out(std::string_view words, const Draw& draw) {
        std::int64_t column = 0;
        std::int64_t line = 0;
        for (const char letter : words) {
            const unsigned code = static_cast<unsigned char>(letter);
            if (letter == '\n') {
                column = 0;
                ++line;
            } else if ((code & 0xc0U) != 0x80) {
                draw(glyphs[code >= ' ' && code <= '~' ? code - ' ' : glyphs.size() - 1], column++, line);
            }
        }
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
