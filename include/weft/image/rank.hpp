#pragma once

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/stencil/stencil.hpp>
#include <weft/expr/stencil/tap_loop.hpp>
#include <weft/image/morphology.hpp>
#include <weft/image/pixel.hpp>
#include <weft/image/window.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Pixels are ranked as integers. Those for floats have the floats' order, with -0 before 0 and NaN last.
template <class T>
struct RankKey {
    using type = std::conditional_t<Float<T>, signed_t<sizeof(T)>, T>;

    template <class V>
    WEFT_INLINE static auto of(const V& pixel) {
        if constexpr (Float<T>) {
            const auto bits = reinterpret_as<type>(pixel);
            const type infinity = local::bit_cast<type>(static_cast<T>(infinity_v<float>));
            const auto is_number = primitive<Op::less_equal, type>(primitive<Op::bit_and, type>(bits, last), infinity);
            return choose<type>(is_number, flipped(bits), last);
        } else {
            return pixel;
        }
    }

    /// The pixel that has a key.
    template <class V>
    WEFT_INLINE auto operator()(const V& key) const {
        if constexpr (Float<T>)
            return reinterpret_as<T>(flipped(key));
        else
            return key;
    }

private:
    static constexpr type last = std::numeric_limits<type>::max();

    template <class V>
    WEFT_INLINE static V flipped(const V& bits) {
        return choose<type>(primitive<Op::less, type>(bits, 0), primitive<Op::bit_xor, type>(bits, last), bits);
    }
};

/// The rule of a tap loop that finds a rank: the greatest key that has no more than so many keys below it.
template <class T, class Count>
struct CountBelow {
    using Sum = Count;
    using Factor = typename RankKey<T>::type;
    static constexpr Count identity = 0;
    static constexpr bool searches = true;

    template <class V, class P, class K>
    WEFT_INLINE V operator()(const V& count, const P& pixel, const K& key) const {
        return choose<Count>(primitive<Op::less, Factor>(RankKey<T>::of(pixel), key),
                             primitive<Op::add, Count>(count, 1), count);
    }
};

/// The comparisons of a network, each of which puts two places in order.
struct Exchanges {
    std::array<std::array<std::size_t, 2>, 160> pairs{};
    std::size_t count = 0;

    /// Appends Batcher's merge exchange sort of some places.
    constexpr void sort(const std::size_t* places, std::size_t size) {
        const std::size_t top = local::bit_ceil(size) / 2;
        for (std::size_t p = top; p > 0; p /= 2) {
            for (std::size_t q = top, r = 0, d = p; d > 0; d = q - p, q /= 2, r = p) {
                for (std::size_t i = 0; i + d < size; ++i) {
                    if ((i & p) == r)
                        pairs[count++] = {places[i], places[i + d]};
                }
            }
        }
    }
};

/// Leaves the median of a row-major N x N window at its centre. Compilers drop whatever does not lead there.
template <std::size_t N>
consteval Exchanges median_network() {
    Exchanges network;
    std::array<std::size_t, N * N> places{};
    for (const std::size_t step : {std::size_t{1}, N}) {
        for (std::size_t line = 0; line < N; ++line) {
            for (std::size_t i = 0; i < N; ++i)
                places[i] = line * (N / step) + i * step;
            network.sort(places.data(), N);
        }
    }
    // With rows and columns in order, a place cannot be the median if over half the window lies on one side of it.
    // As many are ruled out below as above.
    std::size_t candidates = 0;
    for (std::size_t place = 0; place < N * N; ++place) {
        const std::size_t y = place / N;
        const std::size_t x = place % N;
        if ((y + 1) * (x + 1) <= N * N / 2 + 1 && (N - y) * (N - x) <= N * N / 2 + 1)
            places[candidates++] = place;
    }
    network.sort(places.data(), candidates);
    return network;
}

template <class T, int N>
struct MedianOfWindow {
    static constexpr bool shares_rows = true;

    template <class W>
    WEFT_INLINE auto operator()(const W& window) const {
        return run(window, std::make_integer_sequence<int, N * N>(), std::make_index_sequence<network.count>());
    }

private:
    using Key = RankKey<T>;
    static constexpr Exchanges network = median_network<N>();

    template <class V>
    WEFT_INLINE static void order(V& low, V& high) {
        const V least = V::domain::template apply<Op::minimum>(low, high);
        high = V::domain::template apply<Op::maximum>(low, high);
        low = least;
    }

    template <class W, int... Place, std::size_t... I>
    WEFT_INLINE static auto run(const W& window, std::integer_sequence<int, Place...> /*places*/,
                                std::index_sequence<I...> /*exchanges*/) {
        std::array keys{Key::of(window(Place / N - N / 2, Place % N - N / 2))...};
        (order(std::get<network.pairs[I][0]>(keys), std::get<network.pairs[I][1]>(keys)), ...);
        return Key{}(keys[N * N / 2]);
    }
};

template <class E>
auto select_rank(const char* operation, const E& image, TapList list, const Border& border) {
    using T = element_t<E>;
    using B = settled_t<loose_backend_t<E>>;
    if constexpr (std::same_as<T, std::uint8_t> && HasSlidingBoxes<B>) {
        using Ranks = typename SlidingBoxes<B>::template Ranks<T>;
        const Index area = list.rows * list.columns;
        if (std::cmp_equal(list.taps.size(), area) && area >= 169 && area <= Ranks::most_pixels &&
            list.rows <= Ranks::most_rows)
            return slide_box<Ranks>(operation, image, list.rows, list.columns, border, list.limit);
    }
    // Counts as wide as the keys stay in the same lanes.
    using Count = unsigned_t<sizeof(T)>;
    if constexpr (sizeof(T) < 4) {
        if (list.taps.size() > std::numeric_limits<Count>::max())
            return make_tap_loop<CountBelow<T, std::uint32_t>, RankKey<T>>(operation, image, std::move(list), border);
    }
    return make_tap_loop<CountBelow<T, Count>, RankKey<T>>(operation, image, std::move(list), border);
}

template <class E>
auto select_median(const E& image, const image::Mask& mask, const Border& border) {
    TapList list = selected_taps(mask);
    list.limit = static_cast<Index>(list.taps.size() / 2);
    return select_rank("median_blur", image, std::move(list), border);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ISA {

struct RankOptions {
    Border border = Border::replicate;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// The pixel at position `rank` once those under the mask are sorted, with NaN last. 0 is the least, and a negative
/// rank counts from the greatest. Throws ValueError if the mask has no such position.
template <Expression E>
[[nodiscard]] auto rank_filter(const E& image, const Mask& mask, std::int64_t rank, const RankOptions& options = {}) {
    detail::check_image<detail::element_t<E>>("rank_filter", image.shape());
    detail::is_box("rank_filter", mask);
    detail::TapList list = detail::selected_taps(mask);
    const std::int64_t count = static_cast<std::int64_t>(list.taps.size());
    if (rank < -count || rank >= count)
        detail::fail<ValueError>("rank_filter: rank ", rank, " is out of range for a mask of ", count, " pixels");
    list.limit = rank < 0 ? rank + count : rank;
    return detail::select_rank("rank_filter", image, std::move(list), options.border);
}

/// The median of each N x N window, with NaN sorted last. Of an even number of pixels it is the upper middle one.
template <int N = 3, Expression E>
[[nodiscard]] auto median_blur(const E& image, const RankOptions& options = {}) {
    static_assert(N >= 1, "weft: median_blur<N> takes a size of at least 1");
    using T = detail::element_t<E>;
    detail::check_image<T>("median_blur", image.shape());
    if constexpr (N == 3 || N == 5)
        return detail::make_stencil<detail::MedianOfWindow<T, N>, N / 2, N / 2>("median_blur", options.border, image);
    else
        return detail::select_median(image, N, options.border);
}

/// The median of the pixels under a mask. Throws ValueError if it selects none.
template <Expression E>
[[nodiscard]] auto median_blur(const E& image, const Mask& mask, const RankOptions& options = {}) {
    detail::check_image<detail::element_t<E>>("median_blur", image.shape());
    const bool is_box = detail::is_box("median_blur", mask);
    if (is_box && mask.numbers().shape == Shape{3, 3})
        return median_blur<3>(image, options);
    if (is_box && mask.numbers().shape == Shape{5, 5})
        return median_blur<5>(image, options);
    return detail::select_median(image, mask, options.border);
}

} // namespace WEFT_ABI
} // namespace weft::image
