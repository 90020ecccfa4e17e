#pragma once

// Contrast-limited adaptive histogram equalisation. One count gives the histograms of all the tiles. Between the
// centres of four tiles lies a cell, whose table holds their four results in one word, so a pixel takes one gather.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/window_size.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/image/feature.hpp>
#include <weft/image/histogram.hpp>
#include <weft/image/host_numbers.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/pad.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/rounding.hpp>
#include <weft/ops/scan.hpp>
#include <weft/ops/take.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace weft::image {
inline namespace WEFT_ISA {

struct ClaheOptions {
    AnyNumber clip_limit = 2; ///< the most that a bin may hold, as a multiple of the mean; 0 for no limit
    WindowSize tiles = 8;     ///< how many there are, down and across
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

/// Where the table of a pixel's tile starts, as far as one of its coordinates decides that.
struct TileStart {
    template <class V, class K>
    WEFT_INLINE auto operator()(const V& position, const K& side, const K& step) const {
        return cast<std::int32_t>(position) / side * step;
    }
};

/// A coordinate in tiles, from the centre of the first.
template <class V, class K>
WEFT_INLINE auto tile_coordinate(const V& position, const K& reciprocal) {
    return cast<float>(position) * reciprocal - 0.5F;
}

/// TileStart, for cells.
struct CellStart {
    template <class V, class K, class N>
    WEFT_INLINE auto operator()(const V& position, const K& reciprocal, const N& last, const N& step) const {
        return minimum(cast<std::int32_t>(floor(tile_coordinate(position, reciprocal))) + 1, last) * step;
    }
};

struct CellFraction {
    template <class V, class K>
    WEFT_INLINE auto operator()(const V& position, const K& reciprocal) const {
        const auto coordinate = tile_coordinate(position, reciprocal);
        return coordinate - floor(coordinate);
    }
};

struct TablePlace {
    template <class V, class N>
    WEFT_INLINE auto operator()(const V& pixel, const N& down, const N& across) const {
        return cast<std::uint32_t>(down + across + pixel);
    }
};

/// A tile's result for the value `bin`. The clipped counts are shared by all bins, and their remainder by evenly spaced
/// ones.
template <class T>
struct ClaheValue {
    template <class V, class P, class N, class K>
    WEFT_INLINE auto operator()(const V& up_to, const V& kept, const P& bin, const N& area, const K& scale) const {
        constexpr int bits = 8 * sizeof(T);
        const V value = cast<std::int32_t>(bin);
        const V clipped = area - kept;
        const V rest = clipped & ((1 << bits) - 1);
        const V extra = minimum(value / ((1 << bits) / maximum(rest, 1)) + 1, rest);
        return saturate_cast<T>(cast<float>(up_to + (clipped >> bits) * (value + 1) + extra) * scale);
    }
};

struct CellWord {
    template <class V>
    WEFT_INLINE auto operator()(const V& top_left, const V& top_right, const V& bottom_left,
                                const V& bottom_right) const {
        using Word = unsigned_t<4 * sizeof(element_t<V>)>;
        constexpr int bits = 8 * sizeof(element_t<V>);
        return cast<Word>(top_left) | cast<Word>(top_right) << bits | cast<Word>(bottom_left) << 2 * bits |
               cast<Word>(bottom_right) << 3 * bits;
    }
};

template <class T>
struct BlendCell {
    template <class V, class F>
    WEFT_INLINE auto operator()(const V& word, const F& down, const F& across) const {
        const auto corner = [&](int number) {
            return cast<float>(cast<std::int32_t>(word >> (8 * int{sizeof(T)} * number)) & max_v<T>);
        };
        const auto row = [&](int first) { return corner(first) * (1 - across) + corner(first + 1) * across; };
        return saturate_cast<T>(row(0) * (1 - down) + row(2) * down);
    }
};

template <class T, class B>
class Clahe {
public:
    Clahe(const Shape& shape, const image::ClaheOptions& options)
        : tiles_(options.tiles.shape()), sides_{shape[0] / tiles_[0], shape[1] / tiles_[1]} {
        // If either axis does not divide, OpenCV lengthens both.
        if (shape[0] % tiles_[0] != 0 || shape[1] % tiles_[1] != 0)
            sides_ = {sides_[0] + 1, sides_[1] + 1};
        if (!fits<std::int32_t>(sides_[0] * sides_[1]) ||
            !fits<std::int32_t>(shape[0] + shape[1] + tiles_[0] + tiles_[1]))
            fail<ShapeError>(name, ": a tile must have fewer than 2^31 pixels, but it is ", sides_);
        area_ = static_cast<int>(sides_[0] * sides_[1]);
        const double limit = local::clamp<double>(options.clip_limit * area_ / bins, 1, area_);
        limit_ = options.clip_limit == 0 ? area_ : static_cast<int>(limit);
    }

    [[nodiscard]] Erased<T, B> operator()(const Erased<T, B>& plane) const {
        const auto place = make_map<TablePlace>(name, plane, cell_starts(plane, 0, (tiles_[1] + 1) * bins),
                                                cell_starts(plane, 1, bins));
        return type_erased(make_map<BlendCell<T>>(name, take(cell_tables(tile_tables(plane)), place, {IndexMode::clip}),
                                                  fractions(plane, 0), fractions(plane, 1)));
    }

    static constexpr const char* name = "clahe";
    static constexpr int bins = max_v<T> + 1;

private:
    /// The positions along one axis of a plane, which broadcast along the other.
    static auto coordinates(const Erased<T, B>& plane, std::size_t axis) {
        return positions<B>(name, axis == 0 ? Shape{plane.shape()[0], 1} : Shape{plane.shape()[1]});
    }

    [[nodiscard]] float reciprocal(std::size_t axis) const { return 1 / static_cast<float>(sides_[axis]); }

    [[nodiscard]] auto tile_starts(const Erased<T, B>& plane, std::size_t axis, Index step) const {
        return erased<B>(make_map<TileStart>(name, coordinates(plane, axis), static_cast<int>(sides_[axis]),
                                             static_cast<int>(step)));
    }

    [[nodiscard]] auto cell_starts(const Erased<T, B>& plane, std::size_t axis, Index step) const {
        return erased<B>(make_map<CellStart>(name, coordinates(plane, axis), reciprocal(axis),
                                             static_cast<int>(tiles_[axis]), static_cast<int>(step)));
    }

    [[nodiscard]] auto fractions(const Erased<T, B>& plane, std::size_t axis) const {
        return erased<B>(make_map<CellFraction>(name, coordinates(plane, axis), reciprocal(axis)));
    }

    /// (tiles down, tiles across, bins).
    [[nodiscard]] Erased<T, B> tile_tables(const Erased<T, B>& plane) const {
        const Index below = sides_[0] * tiles_[0] - plane.shape()[0];
        const Index beside = sides_[1] * tiles_[1] - plane.shape()[1];
        const Erased<T, B> whole = below == 0 ? plane : pad(plane, {{0, below}, {0, beside}}, {Border::mirror});
        const auto place =
            make_map<TablePlace>(name, whole, tile_starts(whole, 0, tiles_[1] * bins), tile_starts(whole, 1, bins));
        const auto counts =
            reshape(count_values<B>(name, place, tiles_[0] * tiles_[1] * bins), {tiles_[0], tiles_[1], bins});
        const auto up_to = scan_as<Add, std::int32_t>(name, cast<std::int32_t>(minimum(counts, limit_)), 2);
        return erased<B>(make_map<ClaheValue<T>>(name, up_to, slice(up_to, _, _, range(bins - 1, bins)),
                                                 positions<B>(name, {bins}), area_,
                                                 (bins - 1) / static_cast<float>(area_)));
    }

    [[nodiscard]] auto cell_tables(const Erased<T, B>& tables) const {
        const Erased<T, B> around = pad(tables, {{1, 1}, {1, 1}, {0, 0}}, {Border::replicate});
        const auto corner = [&](Index top, Index left) {
            return slice(around, range(top, top + tiles_[0] + 1), range(left, left + tiles_[1] + 1));
        };
        return erased<B>(make_map<CellWord>(name, corner(0, 0), corner(0, 1), corner(1, 0), corner(1, 1)));
    }

    Shape tiles_;
    Shape sides_;
    int area_ = 0;
    int limit_ = 0;
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// Equalises each tile of a `uint8` or `uint16` image with a clipped histogram, and interpolates between the tiles, in
/// each channel by itself. Throws ValueError for a negative limit, or for too few or too many tiles.
template <Expression E>
[[nodiscard]] auto clahe(const E& image, const ClaheOptions& options = {}) {
    using T = detail::element_t<E>;
    using B = backend_t<E>;
    using Clahe = detail::Clahe<T, B>;
    static_assert(std::same_as<T, std::uint8_t> || std::same_as<T, std::uint16_t>,
                  "weft: clahe takes uint8 or uint16; wf::saturate_cast the image first");
    detail::check_image<T>(Clahe::name, image.shape());
    detail::check_not_negative(Clahe::name, "the clip limit", options.clip_limit);
    constexpr std::int64_t most = (1 << 28) / Clahe::bins;
    const WindowSize tiles = options.tiles;
    if (tiles.height < 1 || tiles.width < 1 || tiles.height > most / tiles.width)
        detail::fail<ValueError>(Clahe::name, ": there must be from 1 to ", most, " tiles, not ", tiles.shape());
    if (image.size() == 0)
        return detail::erased<B>(image);
    return detail::for_each_channel<T>(Clahe::name, image, Clahe(image.shape(), options));
}

} // namespace WEFT_ABI
} // namespace weft::image
