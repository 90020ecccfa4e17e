#pragma once

// The options and the layout of a histogram of oriented gradients.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/window_size.hpp>
#include <weft/image/feature.hpp>
#include <weft/image/host_numbers.hpp>
#include <weft/image/polar.hpp>

#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

inline bool is_positive(WindowSize size) {
    return size.height > 0 && size.width > 0;
}

inline bool divides(WindowSize part, WindowSize whole) {
    return whole.height % part.height == 0 && whole.width % part.width == 0;
}

inline WindowSize count_parts(WindowSize whole, WindowSize part) {
    return {whole.height / part.height, whole.width / part.width};
}

/// How many windows fit in a room, a stride apart.
inline WindowSize count_windows(WindowSize room, WindowSize window, WindowSize stride) {
    const auto count = [](Index spare, Index step) { return spare < 0 ? 0 : spare / step + 1; };
    return {count(room.height - window.height, stride.height), count(room.width - window.width, stride.width)};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ISA {

/// How each block is normalised. `l2_hys` is `l2`, then a clip, then `l2` again.
enum class HogNorm : std::uint8_t { l2_hys, l2, l1 };

/// The defaults are those of OpenCV's people detector.
struct HogOptions {
    WindowSize cell = 8;
    WindowSize block = 16; ///< whole cells
    WindowSize block_stride = 8;
    int bins = 9;
    HogNorm norm = HogNorm::l2_hys;
    AnyNumber clip = 0.2;
    PhaseRange range = PhaseRange::half_turn;
    Border border = Border::mirror;
    Convention convention = Convention::opencv;
    bool gamma = true;   ///< takes the root of each pixel first; for Convention::opencv only
    AnyNumber sigma = 0; ///< of each block's Gaussian window, or 0 for (height + width) / 8; likewise

    WEFT_TAGGED friend bool operator==(const HogOptions&, const HogOptions&) = default;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

WEFT_PLANNING inline void check_hog_options(const char* operation, const image::HogOptions& options) {
    const WindowSize cell = options.cell;
    if (!is_positive(cell) || !is_positive(options.block) || !is_positive(options.block_stride))
        fail<ValueError>(operation, ": the cell ", cell.shape(), ", the block ", options.block.shape(),
                         " and its stride ", options.block_stride.shape(), " must be positive");
    if (!divides(cell, options.block))
        fail<ValueError>(operation, ": the block ", options.block.shape(), " must be whole cells of ", cell.shape());
    if (options.convention == image::Convention::acl && !divides(cell, options.block_stride))
        fail<ValueError>(operation, ": with Convention::acl the block stride ", options.block_stride.shape(),
                         " must be whole cells of ", cell.shape());
    if (options.bins < 1)
        fail<ValueError>(operation, ": needs at least 1 bin, not ", options.bins);
    check_shape(operation, {options.block.height, options.block.width, options.bins});
    check_not_negative(operation, "clip", options.clip);
    check_not_negative(operation, "sigma", options.sigma);
}

/// The number of values in one block.
inline Index block_length(const image::HogOptions& options) {
    return element_count(count_parts(options.block, options.cell).shape()) * options.bins;
}

} // namespace WEFT_ABI
} // namespace weft::detail
