#pragma once

// Winograd's minimal filtering along one axis: a tile of outputs is `output ((filter g) * (input d))`, for taps `g` and
// a span of pixels `d`. Two dimensions are one such form down and another across.

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>

#include <array>
#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {

/// F(tile, taps), from interpolation at infinity and at as many of 0, 1, -1, 2, -2, 1/2 and -1/2 as it needs.
struct WinogradForm {
    static constexpr std::size_t longest_span = 8;
    using Matrix = std::array<std::array<double, longest_span>, longest_span>;

    std::size_t tile;
    std::size_t taps;
    std::size_t span = tile + taps - 1;
    Matrix input{};  ///< span x span
    Matrix filter{}; ///< span x taps
    Matrix output{}; ///< tile x span

    constexpr WinogradForm(std::size_t outputs, std::size_t weights) : tile(outputs), taps(weights) {
        constexpr std::array<double, longest_span - 1> points{0, 1, -1, 2, -2, 0.5, -0.5};
        const std::size_t last = span - 1;
        for (std::size_t j = 0; j < span; ++j) {
            double scale = 1;
            input[j][0] = 1;
            for (std::size_t other = 0; other < last; ++other) {
                if (other == j)
                    continue;
                for (std::size_t k = span; k-- > 0;)
                    input[j][k] = (k > 0 ? input[j][k - 1] : 0) - points[other] * input[j][k];
                scale *= j < last ? points[j] - points[other] : 1;
            }
            double power = 1;
            for (std::size_t k = 0; j < last && k < span; ++k, power *= points[j]) {
                filter[j][k] = k < taps ? power / scale : 0;
                output[k][j] = k < tile ? power : 0;
            }
        }
        filter[last][taps - 1] = 1;
        output[tile - 1][last] = 1;
    }
};

/// The transforms mix all the pixels of a tile, so a NaN, an infinity, an overflow or the rounding error of a huge
/// value reaches outputs whose windows do not hold it. A backend adds the squares of what enters the output transform
/// of a tile, and takes the direct algorithm for that tile if the total is NaN or above this. Markers of missing data,
/// such as 1e20, exceed it too. The outputs themselves would not tell, since huge terms may cancel.
inline constexpr float winograd_energy_limit = 0x1p80F;

/// The tile along an axis with 1, 3, 5 or 7 taps, where one of 2 or 4 is wanted.
constexpr Index winograd_tile(Index taps, Index wanted) {
    return taps == 1 ? 1 : taps == 7 ? 2 : wanted;
}

} // namespace WEFT_ABI
} // namespace weft::detail
