#pragma once

// The loop of a reducer that `seeks` an extreme along a line. It finds the value first, and looks for its position only
// if it beats the lines before, so no position is carried through the registers.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/simd/pack.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <tuple>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// One line of a search, and the state of its row.
struct SearchedLine {
    Index line;
    Index width;          ///< at least one pack
    Index first_position; ///< of the line's first element, in its row
    std::byte* value;
    std::byte* position;
    bool is_fresh;
};

template <class R, class Operands>
class LineSearch {
public:
    static constexpr std::size_t lanes = simd::register_bytes;
    static constexpr bool has_positions = std::tuple_size_v<typename R::State> == 2;

    /// Returns whether no later element can change the state.
    template <std::size_t... I>
    WEFT_INLINE static bool run(const Operands operands, const Plane* planes, const SearchedLine line,
                                std::index_sequence<I...> /*inputs*/) {
        const std::array<Plane, sizeof...(I)> starts{Plane{planes[I].at(line.line, 0), 0, planes[I].step}...};
        const Index last = line.width - Index{lanes};
        const auto values_at = [&](Index column) {
            const std::array<std::byte*, sizeof...(I)> ports{starts[I].at(0, column)...};
            PackReader<lanes, sizeof...(I)> reader{ports, 0};
            return operands.template apply<0>(reader, First{});
        };
        constexpr bool are_truths = std::same_as<element_t<decltype(values_at(0))>, bool>;
        const T known = line.is_fresh ? T{} : simd::load<T>(line.value);
        if (!line.is_fresh && is_final<are_truths>(known))
            return true;

        simd::Pack<T, lanes> extremes = Domain::literal(std::get<0>(R::identity()));
        // Where a pack is one register, a second one hides the latency of the comparison.
        constexpr Index step = sizeof(T) == 1 ? 2 * Index{lanes} : Index{lanes};
        for (Index column = 0; column < line.width; column += step) {
            // The memory would otherwise be idle between lines, while a position is found.
            if constexpr (sizeof(T) > 1) {
#pragma GCC unroll 8
                for (Index byte = 0; byte < step * Index{sizeof(T)}; byte += 64)
                    prefetch_ahead(starts[0].at(0, column) + byte);
            }
            simd::Pack<T, lanes> values = convert<T>(values_at(local::min(column, last)));
            if constexpr (sizeof(T) == 1)
                values = Extremum{}(values, convert<T>(values_at(local::min(column + Index{lanes}, last))));
            extremes = Extremum{}(extremes, values);
        }
        const T found = collapse<lanes>(extremes).registers[0][0];
        if (!line.is_fresh && (R::seeks == Op::minimum ? found >= known : found <= known))
            return false;
        simd::store(line.value, found);
        if constexpr (has_positions) {
            // The last pack is taken without a test, so that the loop ends even where fast-math flags lose a NaN.
            for (Index next = 0;; next += Index{lanes}) {
                const Index column = local::min(next, last);
                const simd::Pack<T, lanes> values = convert<T>(values_at(column));
                const auto hits = (values == Domain::literal(found)) | (values != values);
                if (column == last || Domain::any(hits)) {
                    simd::store(line.position, line.first_position + column + first_lane(hits));
                    break;
                }
            }
        }
        return is_final<are_truths>(found);
    }

private:
    using T = std::tuple_element_t<0, typename R::State>;
    using Domain = simd::PackDomain<lanes>;
    using Extremum = typename R::Extreme;

    struct First {
        template <class V, class... Rest>
        WEFT_INLINE V operator()(const V& value, const Rest&... /*positions*/) const {
            return value;
        }
    };

    template <bool AreTruths>
    WEFT_INLINE static bool is_final(T value) {
        if constexpr (Float<T>)
            return __builtin_isnan(value);
        else
            return value == (R::seeks == Op::minimum ? std::numeric_limits<T>::lowest() : AreTruths ? T{1} : max_v<T>);
    }

    template <std::size_t Count>
    WEFT_INLINE static simd::Pack<T, lanes> collapse(const simd::Pack<T, lanes>& values) {
        if constexpr (Count == 1)
            return values;
        else
            return collapse<Count / 2>(Extremum{}(values, Domain::template lanes_from<Count / 2>(values)));
    }

    template <class Mask>
    WEFT_INLINE static Index first_lane(const Mask& hits) {
        std::array<std::byte, lanes> flags;
        Domain::store(flags.data(), hits);
        const void* const hit = std::memchr(flags.data(), 1, lanes);
        return hit == nullptr ? 0 : static_cast<const std::byte*>(hit) - flags.data();
    }
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
