#pragma once

// Bilinear demosaicing. A row of a Bayer mosaic has green, and its own colour: red or blue. The rows of each kind are
// one map with three results.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/image/channels.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/expr/map/reindex.hpp>
#include <weft/expr/routine.hpp>
#include <weft/image/pixel.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/pad.hpp>
#include <weft/ops/selection.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace weft::image {
inline namespace WEFT_ISA {

/// A colour filter array, named by its top-left 2 x 2 pixels in raster order.
enum class Bayer : std::uint8_t { rggb, grbg, gbrg, bggr };

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

template <class V>
WEFT_INLINE V mean_of_two(const V& a, const V& b) {
    return (a | b) - ((a ^ b) >> 1);
}

/// `(a + b + c + d + 2) / 4`, without a wider type. The means of the pairs are rounded up, which the last term undoes.
template <class V>
WEFT_INLINE V mean_of_four(const V& a, const V& b, const V& c, const V& d) {
    const V first = mean_of_two(a, b);
    const V second = mean_of_two(c, d);
    return mean_of_two(first, second) - ((first ^ second) & ((a ^ b) | (c ^ d)) & 1);
}

/// 1 in the columns where the rows of one kind have green.
struct GreenColumn {
    template <class V, class K>
    WEFT_INLINE auto operator()(const V& column, const K& parity) const {
        return cast<element_t<K>>((column + parity) & 1);
    }
};

struct OwnColor {
    template <class V>
    WEFT_INLINE V operator()(const V& is_green, const V& centre, const V& left, const V& right) const {
        return where(is_green, mean_of_two(left, right), centre);
    }
};

struct GreenColor {
    template <class V>
    WEFT_INLINE V operator()(const V& is_green, const V& centre, const V& left, const V& right, const V& above,
                             const V& below) const {
        return where(is_green, centre, mean_of_four(left, right, above, below));
    }
};

struct OtherColor {
    template <class V, class... Corners>
    WEFT_INLINE V operator()(const V& is_green, const V& above, const V& below, const Corners&... corners) const {
        return where(is_green, mean_of_two(above, below), mean_of_four(corners...));
    }
};

/// Its inputs are the mosaic, and GreenColumn for the red rows and the blue ones. The pixels that have a whole window
/// go to the middle of the target, and the nearest of them fill its margin, if it has one.
template <class T, class B>
class Demosaicer {
public:
    /// The first of the red rows that have a whole window is row 1 or 2.
    explicit Demosaicer(Index first_red_row) : first_red_row_(first_red_row) {}

    [[nodiscard]] static const char* method() { return "two maps with 3 interleaved results"; }

    WEFT_PLANNING void run(std::span<const Source> inputs, const Source& target) const {
        const Index margin = target.shape()[0] == inputs[0].shape()[0] ? 1 : 0;
        const Layout inner = trimmed(trimmed(target.layout, 0, margin), 1, margin);
        write_rows<Own, Green, Other>(inputs[0], inputs[1], first_red_row_, {target.origin, inner, target.type});
        write_rows<Other, Green, Own>(inputs[0], inputs[2], 3 - first_red_row_, {target.origin, inner, target.type});
        if (margin != 0) {
            repeat_edges(target, trimmed(target.layout, 0, 1), 1);
            repeat_edges(target, target.layout, 0);
        }
    }

private:
    using In = Input<T>;
    using Own = Call<OwnColor, In, In, In, In>;
    using Green = Call<GreenColor, In, In, In, In, In, In>;
    using Other = Call<OtherColor, In, In, In, In, In, In, In>;

    /// The places in the row-major 3 x 3 window that a formula reads, after GreenColumn.
    static Shape taps_of(const Own& /*formula*/) { return {4, 3, 5}; }
    static Shape taps_of(const Green& /*formula*/) { return {4, 3, 5, 1, 7}; }
    static Shape taps_of(const Other& /*formula*/) { return {1, 7, 0, 2, 6, 8}; }

    static Layout trimmed(const Layout& layout, std::size_t axis, Index margin) {
        return narrow_axis(layout, axis, margin, layout.shape()[axis] - 2 * margin);
    }

    template <class... Formulas>
    WEFT_PLANNING static void write_rows(const Source& mosaic, const Source& greens, Index first_row,
                                         const Source& inner) {
        const Shape shape{(inner.shape()[0] + 2 - first_row) / 2, inner.shape()[1]};
        if (shape[0] == 0)
            return;
        List<Source> inputs;
        List<Source> targets;
        for (const Shape& taps : {taps_of(Formulas{})...}) {
            inputs.push_back({greens.origin, greens.layout.broadcast(shape), greens.type});
            for (const Index tap : taps) {
                const Layout rows = narrow_axis(mosaic.layout, 0, first_row - 1 + tap / 3, shape[0], 2);
                inputs.push_back({mosaic.origin, narrow_axis(rows, 1, tap % 3, shape[1]), mosaic.type});
            }
            const Index pitch = inner.layout.strides()[0];
            const Index offset = inner.layout.offset() + (first_row - 1) * pitch + static_cast<Index>(targets.size());
            targets.push_back({inner.origin, Layout(shape, {2 * pitch, 3}, offset), inner.type});
        }
        const typename ChannelProgram<B, T, Formulas...>::type program(Formulas{}...);
        Engine<B>::template run_map<sizeof(T)>(
            make_job(&program, {inputs.begin(), inputs.size()}, {targets.begin(), targets.size()}));
    }

    /// Copies the second and the last but one of a part's lines to its first and last.
    WEFT_PLANNING static void repeat_edges(const Source& target, const Layout& part, std::size_t axis) {
        const Index extent = part.shape()[axis];
        const Source from{target.origin, narrow_axis(part, axis, 1, 2, extent - 3), target.type};
        Source to{target.origin, narrow_axis(part, axis, 0, 2, extent - 1), target.type};
        Engine<B>::template run_map<sizeof(T)>(make_job(nullptr, {&from, 1}, {&to, 1}));
    }

    Index first_red_row_;
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// The (H, W, 3) RGB image of an (H, W) Bayer mosaic of `uint8` or `uint16`, by bilinear interpolation. The outermost
/// pixels repeat their neighbours, but a mosaic with a side below 3 is mirrored. Throws ShapeError for another rank.
template <Expression E>
[[nodiscard]] auto demosaic(const E& raw, Bayer pattern) {
    using T = detail::element_t<E>;
    using B = backend_t<E>;
    static_assert(std::same_as<T, std::uint8_t> || std::same_as<T, std::uint16_t>,
                  "weft: demosaic takes uint8 or uint16; wf::cast the mosaic first");
    constexpr const char* name = "demosaic";
    if (raw.rank() != 2)
        detail::fail<ShapeError>(name, ": needs an (H, W) mosaic, but the shape is ", raw.shape());
    if (pattern > Bayer::bggr)
        detail::fail<ValueError>(name, ": there is no Bayer pattern ", static_cast<int>(pattern));
    const int padding = raw.size() != 0 && (raw.shape()[0] < 3 || raw.shape()[1] < 3) ? 1 : 0;
    const int red_row = static_cast<int>(pattern) / 2 + padding;
    const int red_column = static_cast<int>(pattern) % 2 + padding;
    detail::List<detail::Source> inputs;
    inputs.push_back(padding == 0 ? detail::as_stored_source<B>(raw)
                                  : detail::as_source<B>(pad(detail::erased<B>(raw), 1, {Border::mirror})));
    const auto columns = detail::positions<B>(name, {detail::local::max<std::int64_t>(inputs[0].shape()[1] - 2, 0)});
    for (const int parity : {red_column + 1, red_column})
        inputs.push_back(
            detail::as_source<B>(detail::make_map<detail::GreenColumn>(name, columns, static_cast<T>(parity))));
    return detail::make_routine<T, B>(name, {raw.shape()[0], raw.shape()[1], 3},
                                      detail::Demosaicer<T, B>(2 - red_row % 2), std::move(inputs));
}

} // namespace WEFT_ABI
} // namespace weft::image
