#pragma once

// Tables of pixel values: counting them, and looking them up.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/rounding.hpp>
#include <weft/expr/fusion.hpp>
#include <weft/expr/index/indexing.hpp>
#include <weft/expr/routine.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/image/pixel.hpp>
#include <weft/image/pixelwise.hpp>
#include <weft/image/rounding.hpp>
#include <weft/ops/extrema.hpp>
#include <weft/ops/join.hpp>
#include <weft/ops/round_by_rule.hpp>
#include <weft/ops/scan.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/take.hpp>

#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

namespace weft::image {
inline namespace WEFT_ISA {

/// `bins` equal parts of the values from `offset` up to, but without, `offset + range`.
struct HistogramOptions {
    int bins = 256;
    int offset = 0;
    int range = 0; ///< 0 for as many as the type has, which start at its lowest value unless `offset` is other than 0
};

struct EqualizeOptions {
    /// `half_even` scales as OpenCV does. The others divide first, as the Arm Compute Library does.
    Rounding rounding = Rounding::half_even;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

template <class B, class I>
struct CountRoutine {
    static void run(std::span<const Source> inputs, const Source& target) {
        store<Index, B>(target, 0);
        if (inputs[0].layout.dense_size() != 0)
            Indexer<B>::template count<I>(target, inputs[0]);
    }

    [[nodiscard]] static const char* method() { return "a count"; }
};

/// A lazy `bincount`, of elements that are known to be below `bins`.
template <class B, class E>
Leaf<Index, B, true> count_values(const char* operation, const E& values, Index bins) {
    List<Source> inputs;
    inputs.push_back(index_source<B>(values));
    return make_routine<Index, B>(operation, {bins}, CountRoutine<B, index_type_t<E>>{}, std::move(inputs));
}

/// The bin of a pixel, or `bins` if it has none.
struct BinOfPixel {
    template <class V, class K>
    WEFT_INLINE auto operator()(const V& x, const K& bins, const K& offset, const K& range) const {
        const auto place = cast<std::uint32_t>(cast<std::int32_t>(x) - offset);
        return where(place < range, place * bins / range, bins);
    }
};

/// What equalising makes of `value`, from the counts of the pixels up to it, of the darkest ones, and of all.
struct EqualizedValue {
    template <class V, class N, class K>
    WEFT_INLINE auto operator()(const V& value, const V& up_to, const V& darkest, const N& all, const K& rule) const {
        const auto part = cast<float>(up_to - darkest);
        const auto whole = cast<float>(all - darkest);
        const Rounding rounding = static_cast<Rounding>(rule.value);
        const auto scaled =
            choose<float>(derived_scalar(rule, rounding == Rounding::half_even), part * (255 / whole),
                          snap_to_whole(part / whole * 255, derived_scalar(rule, truncation_slack(rounding, 2))));
        return where(darkest == all, cast<std::uint8_t>(value), cast<std::uint8_t>(RoundByRule{}(scaled, rule)));
    }
};

/// `of_plane(plane)` for an (H, W) image, or its results for all the channels, along a new last axis.
template <class T, class E, class OfPlane>
Leaf<T, backend_t<E>, true> for_each_channel(const char* operation, const E& image, const OfPlane& of_plane) {
    using B = backend_t<E>;
    check_image<element_t<E>>(operation, image.shape());
    const auto pixels = erased<B>(image);
    if (image.rank() == 2)
        return erased<B>(of_plane(pixels));
    const Index count = channel_count(operation, image.shape());
    Pieces<T, B> channels;
    for (Index channel = 0; channel < count; ++channel) {
        const auto result = of_plane(slice(pixels, _, _, channel));
        channels.list.push_back(make_piece<T, B>(result, result.shape()));
    }
    return join_pieces(Join::stack, channels, -1);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// How many pixels of an 8-bit or 16-bit image fall in each bin, as `uint32`: (bins), or (bins, C) for channels. Pixel
/// `x` is in bin `(x - offset) * bins / range`, and by default the bins cover every value of the type. Throws
/// ValueError unless the bins and the range are from 1 to 65536.
template <Expression E>
[[nodiscard]] auto histogram(const E& image, HistogramOptions options = {}) {
    using B = backend_t<E>;
    using T = detail::element_t<E>;
    static_assert(!detail::Float<T>, "weft: histogram counts integers; wf::cast the image first");

    if (options.range == 0) {
        options.range = sizeof(T) == 1 ? 256 : 65536;
        options.offset = options.offset == 0 ? static_cast<int>(detail::lowest_v<T>) : options.offset;
    }
    if (options.bins < 1 || options.bins > 65536 || options.range < 1 || options.range > 65536)
        detail::fail<ValueError>("histogram: the bins and the range must be from 1 to 65536, but they are ",
                                 options.bins, " and ", options.range);
    return detail::for_each_channel<std::uint32_t>("histogram", image, [&](const auto& plane) {
        const auto count = [&] {
            if constexpr (sizeof(T) == 1) {
                if (options.offset == 0 && options.range == options.bins && options.bins <= 256)
                    return detail::count_values<B>("histogram", plane, 256);
            }
            return detail::count_values<B>(
                "histogram",
                detail::make_map<detail::BinOfPixel>("histogram", plane, options.bins, options.offset, options.range),
                options.bins + 1);
        };
        return cast<std::uint32_t>(slice(count(), range(0, options.bins)));
    });
}

/// Spreads the values of a `uint8` image evenly from 0 to 255, in each channel by itself. A flat one stays as it is.
template <Expression E>
[[nodiscard]] auto equalize_histogram(const E& image, const EqualizeOptions& options = {}) {
    using B = backend_t<E>;
    static_assert(std::same_as<detail::element_t<E>, std::uint8_t>,
                  "weft: equalize_histogram takes uint8; wf::saturate_cast the image first");
    const char* operation = "equalize_histogram";
    return detail::for_each_channel<std::uint8_t>(operation, image, [&](const auto& plane) {
        const detail::Leaf<std::uint8_t, B, true> dense({}, plane.shape(), detail::index_source<B>(plane));
        const auto up_to = cumsum(detail::count_values<B>(operation, dense, 256), 0);
        const auto darkest = weft::min(where(up_to > 0, up_to, plane.size()));
        return take(detail::make_map<detail::EqualizedValue>(operation, detail::positions<B>(operation, {256}), up_to,
                                                             darkest, plane.size(), static_cast<int>(options.rounding)),
                    dense, 0);
    });
}

/// `table[x]` for each integer pixel, or `table[x + size / 2]` for a signed one. Pixels beyond the table get its nearer
/// end. The table has one axis and any type, and may be on the host. Throws ShapeError if it is empty.
template <Expression E, Expression Table>
[[nodiscard]] auto table_lookup(const E& image, const Table& table) {
    static_assert(detail::Integer<detail::element_t<E>> && sizeof(detail::element_t<E>) <= 2,
                  "weft: table_lookup takes 8-bit or 16-bit integers; wf::take has any indices");
    if (table.rank() != 1 || table.size() == 0)
        detail::fail<ShapeError>("table_lookup: the table must have one axis and an entry, but its shape is ",
                                 table.shape());
    if constexpr (std::same_as<detail::loose_backend_t<Table>, Cpu> && !std::same_as<backend_t<E>, Cpu>)
        return table_lookup(image, to<backend_t<E>>(table));
    else if constexpr (std::is_signed_v<detail::element_t<E>>)
        return take(table, cast<std::int32_t>(image) + table.size() / 2, 0, {IndexMode::clip});
    else
        return take(table, image, 0, {IndexMode::clip});
}

} // namespace WEFT_ABI
} // namespace weft::image
