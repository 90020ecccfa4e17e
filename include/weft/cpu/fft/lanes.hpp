#pragma once

// A transform's points are pairs of registers, with the real parts in one and the imaginary parts in the other. Each
// lane belongs to another line, so the butterflies need no shuffles. This moves rows or columns into that form and
// back.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/simd/arithmetic.hpp>
#include <weft/cpu/simd/shuffle.hpp>
#include <weft/cpu/simd/square.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/expr/fft/butterfly.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

/// Rows of numbers that lie `pitch` numbers apart. A complex element is two numbers.
template <class T>
struct Rows {
    T* first;
    Index pitch;
    Index ahead = 0; ///< how far on, in numbers, the same part of the next transform lies, for prefetching

    [[nodiscard]] T* row(Index number) const { return first + number * pitch; }
    [[nodiscard]] Rows from(Index number, Index column) const { return {row(number) + column, pitch, ahead}; }
};

template <class T>
struct Lanes {
    using Value = simd::Vector<T>;
    using Points = Point<Value>;
    using Square = std::array<Value, simd::lane_count<Value>>;
    using Indices = simd::lane_indices<Value>;
    static constexpr Index count = simd::lane_count<Value>;

    template <class Number>
    WEFT_INLINE static Value constant(Number number) {
        return simd::splat(static_cast<T>(number));
    }
    WEFT_INLINE static Value multiply_add(Value a, Value b, Value c) { return simd::apply<Op::quick_fma>(a, b, c); }
    WEFT_INLINE static Points broadcast(const Point<T>& point) { return {constant(point.re), constant(point.im)}; }

    WEFT_INLINE static Points reversed(const Points& points) {
        return {simd::reverse(points.re, Indices()), simd::reverse(points.im, Indices())};
    }

    /// Each of these moves the first `used` lanes, and touches no other memory.
    WEFT_INLINE static Value load(const T* from, Index used = count) {
        return used >= count ? simd::load<Value>(reinterpret_cast<const std::byte*>(from))
                             : simd::load_first(from, used);
    }

    WEFT_INLINE static void store(T* to, Value value, Index used = count) {
        if (used >= count)
            simd::store(reinterpret_cast<std::byte*>(to), value);
        else
            simd::store_first(to, value, used);
    }

    WEFT_INLINE static Points load_points(const T* from, Index used = count) {
        const Value low = load(from, 2 * used);
        const Value high = 2 * used > count ? load(from + count, 2 * used - count) : Value{};
        return {simd::alternate_groups<0, 1>(low, high, Indices()), simd::alternate_groups<1, 1>(low, high, Indices())};
    }

    WEFT_INLINE static void store_points(T* to, const Points& points, Index used = count) {
        store(to, interleaved<0>(points, Indices()), 2 * used);
        if (2 * used > count)
            store(to + count, interleaved<1>(points, Indices()), 2 * used - count);
    }

    /// Register `j` of `to` receives number `j` of each row. It is filled to a multiple of the lanes.
    [[gnu::flatten, gnu::noinline]] static void gather_rows(Value* to, Rows<const T> from, Index rows, Index numbers) {
        for (Index j = 0; j < numbers; j += count) {
            Square square;
            if (rows == count && j + count <= numbers) {
                const T* row = from.first + j;
                for_lanes([&](std::size_t lane) {
                    prefetch(row, from.ahead);
                    square[lane] = load(row);
                    row += from.pitch;
                });
            } else {
                square = load_part(from.from(0, j), rows, numbers - j);
            }
            square = simd::transposed(square, Indices());
            for_lanes([&](std::size_t lane) { (to + j)[lane] = square[lane]; });
        }
    }

    /// The reverse, where number `j` is in register `slots[j]`. The slots are padded to a multiple of the lanes.
    [[gnu::flatten, gnu::noinline]] static void scatter_rows(Rows<T> to, const Value* from, const Index* slots,
                                                             Index rows, Index numbers, T scale) {
        for (Index j = 0; j < numbers; j += count) {
            Square square;
            for_lanes([&](std::size_t lane) { square[lane] = from[(slots + j)[lane]] * scale; });
            square = simd::transposed(square, Indices());
            if (rows == count && j + count <= numbers) {
                T* row = to.first + j;
                for_lanes([&](std::size_t lane) {
                    prefetch(row, to.ahead);
                    store(row, square[lane]);
                    row += to.pitch;
                });
            } else {
                store_part(to.from(0, j), Square(square), rows, numbers - j);
            }
        }
    }

    /// Point `j` of `to` receives the complex elements of row `j`.
    [[gnu::flatten, gnu::noinline]] static void gather_columns(Points* to, Rows<const T> from, Index rows,
                                                               Index columns) {
        const auto gather = [&](Index used) {
            for (Index j = 0; j < rows; ++j) {
                prefetch_points(from.row(j), from.ahead);
                to[j] = load_points(from.row(j), used);
            }
        };
        columns >= count ? gather(count) : gather(columns);
    }

    /// The reverse, where row `j` is the point at `places[j]`.
    [[gnu::flatten, gnu::noinline]] static void scatter_columns(Rows<T> to, const Points* from, const Index* places,
                                                                Index rows, Index columns, T scale) {
        const auto scatter = [&](Index used) {
            for (Index j = 0; j < rows; ++j) {
                const Points& points = from[places[j]];
                prefetch_points(to.row(j), to.ahead);
                store_points(to.row(j), {points.re * scale, points.im * scale}, used);
            }
        };
        columns >= count ? scatter(count) : scatter(columns);
    }

    template <class Body>
    WEFT_INLINE static void for_lanes(const Body& body) {
#pragma GCC unroll 16
        for (std::size_t lane = 0; lane < simd::lane_count<Value>; ++lane)
            body(lane);
    }

private:
    template <std::size_t Half, std::size_t... I>
    WEFT_INLINE static Value interleaved(const Points& points, std::index_sequence<I...> /*lanes*/) {
        return __builtin_shufflevector(points.re, points.im,
                                       (Half * sizeof...(I) / 2 + I / 2 + I % 2 * sizeof...(I))...);
    }

    /// The address need not be inside an object.
    WEFT_INLINE static void prefetch(const T* from, Index ahead) {
        const std::uintptr_t address =
            reinterpret_cast<std::uintptr_t>(from) + static_cast<std::uintptr_t>(ahead) * sizeof(T);
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
    }

    WEFT_INLINE static void prefetch_points(const T* from, Index ahead) {
        prefetch(from, ahead);
        if constexpr (sizeof(Points) > 64)
            prefetch(from, ahead + count);
    }

    [[gnu::noinline]] static Square load_part(Rows<const T> from, Index rows, Index numbers) {
        Square square;
        for (Index row = 0; row < count; ++row)
            square.data()[row] = row < rows ? load(from.row(row), numbers) : Value{};
        return square;
    }

    [[gnu::noinline]] static void store_part(Rows<T> to, const Square& square, Index rows, Index numbers) {
        for (Index row = 0; row < rows; ++row)
            store(to.row(row), square.data()[row], numbers);
    }
};

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail
