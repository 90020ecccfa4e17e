#pragma once

// The steps of a micro-kernel along K. Each class has `sum_count` registers of sums, and
//     one(sums, rows, at, panel, panel_step)     takes the word `at` bytes into each row, and advances the panel
//     many(...)                                  takes `together` words
//     finish(sums)                               leaves the sums of each row in order, at the start

#include <weft/core/config.hpp>
#include <weft/cpu/simd/matrix_products.hpp>
#include <weft/cpu/simd/multiply_add.hpp>
#include <weft/cpu/simd/shuffle.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/cpu/simd/word_scaler.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// A kernel prefetches once in so many steps along K. ARMv7 has too few registers to unroll its loop.
#if WEFT_SIMD_BYTES == 64 || defined(WEFT_SIMD_NEON32)
inline constexpr std::ptrdiff_t steps_per_fetch = 1;
#else
inline constexpr std::ptrdiff_t steps_per_fetch = 4;
#endif

/// Loads the words of a panel, and has the `size` of one in memory.
template <class Words>
struct StoredWords {
    static constexpr std::ptrdiff_t size = sizeof(typename Words::Word);

    WEFT_INLINE static auto load_words(const std::byte* from) {
        return simd::load<simd::Vector<typename Words::Word>>(from);
    }
};

// NOLINTBEGIN(*-avoid-c-arrays): lightly optimised builds keep a std::array in memory

template <class Words, std::size_t Rows, std::size_t Vectors, class Right>
struct PlainSteps {
    using V = simd::Vector<typename Words::Word>;
    using Scaler = simd::WordScaler<Words>;
    static constexpr std::ptrdiff_t size = sizeof(typename Words::Word);
    static constexpr std::size_t sum_count = Rows * Vectors;
    static constexpr std::ptrdiff_t together = steps_per_fetch;

    WEFT_INLINE static V load_right(const std::byte* panel, std::size_t vector) {
        return Scaler::arrange(
            Right::load_words(panel + static_cast<std::ptrdiff_t>(vector * simd::lane_count<V>) * Right::size));
    }

    WEFT_INLINE static void one(V* sums, const std::byte* const* rows, std::ptrdiff_t at, const std::byte*& panel,
                                std::ptrdiff_t step) {
        V right[Vectors];
#pragma GCC unroll 4
        for (std::size_t v = 0; v < Vectors; ++v)
            right[v] = load_right(panel, v);
        panel += step;
#pragma GCC unroll 8
        for (std::size_t row = 0; row < Rows; ++row) {
            const typename Scaler::Left left = Scaler::load_word(rows[row] + at);
#pragma GCC unroll 4
            for (std::size_t v = 0; v < Vectors; ++v)
                sums[row * Vectors + v] = Scaler::multiply_add(left, right[v], sums[row * Vectors + v]);
            if ((row + 1) % Scaler::rows_ahead == 0)
                simd::hold_order();
        }
    }

    WEFT_INLINE static void many(V* sums, const std::byte* const* rows, std::ptrdiff_t at, const std::byte*& panel,
                                 std::ptrdiff_t step) {
#pragma GCC unroll 4
        for (std::ptrdiff_t word = 0; word < together; ++word)
            one(sums, rows, at + word * size, panel, step);
    }

    WEFT_INLINE static void finish([[maybe_unused]] V* sums) {
#if defined(WEFT_SIMD_NEON32)
        // The epilogue takes floats lane by lane, for which GCC would keep the sums in memory all along.
#pragma GCC unroll 16
        for (std::size_t i = 0; i < sum_count; ++i)
            simd::pass_through_memory(sums[i]);
#endif
    }
};

/// NEON multiplies by any lane of a register, so one load of a row serves four steps.
template <class Words, std::size_t Rows, std::size_t Vectors, class Right,
          class Base = PlainSteps<Words, Rows, Vectors, Right>>
struct LaneSteps : Base {
    using V = typename Base::V;

    WEFT_INLINE static void many(V* sums, const std::byte* const* rows, std::ptrdiff_t at, const std::byte*& panel,
                                 std::ptrdiff_t step) {
        V left[Rows];
#pragma GCC unroll 8
        for (std::size_t row = 0; row < Rows; ++row)
            left[row] = simd::load<V>(rows[row] + at);
        by_lane<0>(sums, left, panel, step);
        by_lane<1>(sums, left, panel, step);
        by_lane<2>(sums, left, panel, step);
        by_lane<3>(sums, left, panel, step);
    }

private:
    template <int Lane>
    WEFT_INLINE static void by_lane(V* sums, const V* left, const std::byte*& panel, std::ptrdiff_t step) {
        // Two registers are left for the panel. One is loaded while the other is multiplied.
        V next = Base::load_right(panel, 0);
#pragma GCC unroll 4
        for (std::size_t v = 0; v < Vectors; ++v) {
            const V right = next;
            if (v + 1 < Vectors)
                next = Base::load_right(panel, v + 1);
#pragma GCC unroll 8
            for (std::size_t row = 0; row < Rows; ++row)
                sums[row * Vectors + v] =
                    Base::Scaler::template multiply_add_lane<Lane>(left[row], right, sums[row * Vectors + v]);
            simd::hold_order();
        }
        panel += step;
    }
};

/// With one register of columns, each multiply-add would need a broadcast of its own, and wait for the one before. So
/// this broadcasts two words at once, against two steps of the panel interleaved, and adds the pairs in the end.
template <class Words, std::size_t Rows, class Right, class Base = PlainSteps<Words, Rows, 1, Right>>
struct PairedSteps {
    using V = typename Base::V;
    static constexpr std::size_t sum_count = 2 * Rows;
    static constexpr std::ptrdiff_t together = 2;

    WEFT_INLINE static void one(V* sums, const std::byte* const* rows, std::ptrdiff_t at, const std::byte*& panel,
                                std::ptrdiff_t step) {
        multiply<std::uint32_t>(sums, rows, at, Base::load_right(panel, 0), V{});
        panel += step;
    }

    WEFT_INLINE static void many(V* sums, const std::byte* const* rows, std::ptrdiff_t at, const std::byte*& panel,
                                 std::ptrdiff_t step) {
        multiply<std::uint64_t>(sums, rows, at, Base::load_right(panel, 0), Base::load_right(panel + step, 0));
        panel += 2 * step;
    }

    WEFT_INLINE static void finish(V* sums) {
#pragma GCC unroll 8
        for (std::size_t row = 0; row < Rows; ++row)
            sums[row] = add_pairs(sums[row], sums[Rows + row], simd::lane_indices<V>());
    }

private:
    template <class Loaded>
    WEFT_INLINE static void multiply(V* sums, const std::byte* const* rows, std::ptrdiff_t at, V first, V second) {
        const V low = simd::zip<0>(first, second, simd::lane_indices<V>());
        const V high = simd::zip<1>(first, second, simd::lane_indices<V>());
#pragma GCC unroll 8
        for (std::size_t row = 0; row < Rows; ++row) {
            const V left = reinterpret_cast<V>(simd::splat<std::uint64_t>(simd::load<Loaded>(rows[row] + at)));
            sums[row] = Base::Scaler::multiply_add(left, low, sums[row]);
            sums[Rows + row] = Base::Scaler::multiply_add(left, high, sums[Rows + row]);
        }
    }

    template <std::size_t... I>
    WEFT_INLINE static V add_pairs(V low, V high, std::index_sequence<I...> /*lanes*/) {
        constexpr auto origin = [](std::size_t lane) {
            return lane - lane % 4 + lane % 2 * 2 + lane % 4 / 2 * sizeof...(I);
        };
        return simd::apply<Op::add>(__builtin_shufflevector(low, high, origin(I)...),
                                    __builtin_shufflevector(low, high, (origin(I) + 1)...));
    }
};

/// Arm's i8mm multiplies two rows by two columns, two words deep. A register of sums is such a square.
template <std::size_t Rows, std::size_t Vectors>
struct SquareSteps {
    using V = simd::Vector<std::int32_t>;
    using Pairs = simd::Vector<std::uint64_t>;
    static constexpr std::size_t sum_count = Rows * Vectors;
    static constexpr std::ptrdiff_t together = 4;

    WEFT_INLINE static void one(V* sums, const std::byte* const* rows, std::ptrdiff_t at, const std::byte*& panel,
                                std::ptrdiff_t step) {
        multiply<std::uint32_t>(sums, rows, at, panel, 0);
        panel += step;
    }

    WEFT_INLINE static void many(V* sums, const std::byte* const* rows, std::ptrdiff_t at, const std::byte*& panel,
                                 std::ptrdiff_t step) {
        multiply<std::uint64_t>(sums, rows, at, panel, step);
        multiply<std::uint64_t>(sums, rows, at + 8, panel + 2 * step, step);
        panel += 4 * step;
    }

    WEFT_INLINE static void finish(V* sums) {
#pragma GCC unroll 16
        for (std::size_t i = 0; i < Rows / 2 * Vectors; ++i) {
            V* const upper = sums + i / Vectors * 2 * Vectors + i % Vectors;
            const Pairs left = simd::bits_as<std::uint64_t>(upper[0]);
            const Pairs right = simd::bits_as<std::uint64_t>(upper[Vectors]);
            upper[0] = simd::bits_as<std::int32_t>(simd::zip<0>(left, right, simd::lane_indices<Pairs>()));
            upper[Vectors] = simd::bits_as<std::int32_t>(simd::zip<1>(left, right, simd::lane_indices<Pairs>()));
        }
    }

private:
    template <class Loaded>
    WEFT_INLINE static void multiply(V* sums, const std::byte* const* rows, std::ptrdiff_t at, const std::byte* panel,
                                     std::ptrdiff_t step) {
        V left[Rows / 2];
#pragma GCC unroll 4
        for (std::size_t pair = 0; pair < Rows / 2; ++pair)
            left[pair] = simd::bits_as<std::int32_t>(
                Pairs{simd::load<Loaded>(rows[2 * pair] + at), simd::load<Loaded>(rows[2 * pair + 1] + at)});
#pragma GCC unroll 4
        for (std::size_t v = 0; v < Vectors; ++v) {
            const V first = simd::load<V>(panel + v * sizeof(V));
            const V second = simd::load<V>(panel + step + v * sizeof(V));
            const V low = simd::zip<0>(first, second, simd::lane_indices<V>());
            const V high = simd::zip<1>(first, second, simd::lane_indices<V>());
#pragma GCC unroll 4
            for (std::size_t pair = 0; pair < Rows / 2; ++pair) {
                V* const upper = sums + 2 * pair * Vectors + v;
                upper[0] = simd::multiply_squares(left[pair], low, upper[0]);
                upper[Vectors] = simd::multiply_squares(left[pair], high, upper[Vectors]);
            }
            simd::hold_order();
        }
    }
};

// NOLINTEND(*-avoid-c-arrays)

template <class Words, std::size_t Rows, std::size_t Vectors, class Right>
consteval auto choose_steps() {
    if constexpr (simd::has_byte_squares && std::same_as<Words, simd::ByteWords> && Rows % 2 == 0)
        return SquareSteps<Rows, Vectors>{};
    else if constexpr (requires { simd::WordScaler<Words>::takes_any_lane; })
        return LaneSteps<Words, Rows, Vectors, Right>{};
    else if constexpr (simd::register_bytes == 64 && Vectors == 1 && sizeof(typename Words::Word) == 4)
        return PairedSteps<Words, Rows, Right>{};
    else
        return PlainSteps<Words, Rows, Vectors, Right>{};
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
