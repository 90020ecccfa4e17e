#pragma once

// The CPU's values. Every pack in a loop has N lanes, so a wide type takes several registers, and a narrow one may
// use only the lower part of one.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/simd/arithmetic.hpp>
#include <weft/cpu/simd/byte_shuffle.hpp>
#include <weft/cpu/simd/fixed_point.hpp>
#include <weft/cpu/simd/math.hpp>
#include <weft/cpu/simd/short_float.hpp>
#include <weft/cpu/simd/stream.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/cpu/simd/widening.hpp>
#include <weft/expr/kernel/value.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

template <std::size_t N>
struct PackDomain;

template <class T, std::size_t N>
struct Registers {
    using Lane = std::conditional_t<ShortFloat<T>, std::uint16_t, T>;
    static constexpr std::size_t count = (N * sizeof(T) + register_bytes - 1) / register_bytes;
    using Indices = std::make_index_sequence<count>;

    // GCC does not keep a const object in registers unless it has a mutable member.
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array costs compile time in every operation
    mutable Vector<Lane> registers[count]{};
};

/// Where the lanes of a pack can be loaded again, already widened, for less than it costs to widen its registers.
enum class Provenance : std::uint8_t { computed, narrow_memory, wide_memory };

template <class T, std::size_t N>
struct Pack : ValueBase<Pack<T, N>, T, PackDomain<N>>, Registers<T, N> {
    using Pack::ValueBase::operator=;

    // The optimiser knows both members wherever they are read, and removes them.
    Provenance provenance = Provenance::computed;
    const std::byte* address = nullptr;
};

/// Complex numbers are interleaved in memory, and split into their parts in registers.
template <class T, std::size_t N>
struct Pack<std::complex<T>, N> : ValueBase<Pack<std::complex<T>, N>, std::complex<T>, PackDomain<N>> {
    using Pack::ValueBase::operator=;

    Pack<T, N> real;
    Pack<T, N> imaginary;
};

/// N truth values, each a lane of all ones or all zeros. It keeps the width of the comparison that made it, since
/// that is nearly always the width of the choice that follows.
template <std::size_t Bytes, std::size_t N>
struct Mask : ValueBase<Mask<Bytes, N>, bool, PackDomain<N>>, Registers<signed_t<Bytes>, N> {
    using Mask::ValueBase::operator=;

    template <std::size_t OtherBytes>
    WEFT_INLINE Mask& operator=(const Mask<OtherBytes, N>& other) {
        return *this = PackDomain<N>::as_mask(PackDomain<N>::template as_bits<Bytes>(other));
    }
};

template <Op op, std::size_t I, class... Packs>
WEFT_INLINE auto apply_at(const Packs&... packs) {
    if constexpr (is_elementary(op))
        return math::evaluate<op>(packs.registers[I]...);
    else
        return apply<op>(packs.registers[I]...);
}

template <Op op, class Result, std::size_t... I, class... Packs>
WEFT_INLINE Result apply_each(std::index_sequence<I...> /*registers*/, const Packs&... packs) {
    return {{}, {{apply_at<op, I>(packs...)...}}};
}

template <class To, std::size_t I, class From, std::size_t N>
WEFT_INLINE Vector<To> widen_at(const Pack<From, N>& pack) {
    if (sizeof(From) == 1 && pack.provenance == Provenance::wide_memory)
        return load<Vector<To>>(pack.address + I * register_bytes);
    if constexpr (register_bytes > 16) {
        if (pack.provenance == Provenance::narrow_memory)
            return load_widened<To, From>(pack.address + I * register_bytes / 2, lane_indices<Vector<To>>());
    }
    return widen<To, I % 2>(pack.registers[I / 2]);
}

/// Register `I` of a pack converted to `To`, whose size is half, equal to or twice that of `From`.
template <class To, std::size_t I, class From, std::size_t N>
WEFT_INLINE auto convert_at(const Pack<From, N>& pack) {
    constexpr std::size_t next = Pack<From, N>::count > 1 ? 1 : 0;
    if constexpr (ShortFloat<From>)
        return widen_short_float<From, I % 2>(pack.registers[I / 2]);
    else if constexpr (ShortFloat<To>)
        return narrow_short_float<To>(pack.registers[2 * I], pack.registers[2 * I + next]);
    else if constexpr (sizeof(To) > sizeof(From))
        return widen_at<To, I>(pack);
    else if constexpr (sizeof(To) < sizeof(From))
        return narrow<To>(pack.registers[2 * I], pack.registers[2 * I + next]);
    else
        return __builtin_convertvector(pack.registers[I], Vector<To>);
}

template <std::size_t N>
struct PackDomain {
    static constexpr bool can_branch = true;

    template <class T>
    WEFT_INLINE static auto literal(T value) {
        if constexpr (std::same_as<T, bool>)
            return as_mask(literal(static_cast<std::int8_t>(-std::int8_t{value})));
        else
            return repeat<T>(splat(local::bit_cast<typename Pack<T, N>::Lane>(value)), typename Pack<T, N>::Indices());
    }

    template <class T>
    WEFT_INLINE static auto argument(T value, int /*slot*/) {
        return literal(value);
    }

    template <Op op, class T, class... Rest>
    WEFT_INLINE static auto apply(const Pack<T, N>& a, const Rest&... rest) {
        using Result = std::conditional_t<is_comparison(op), Mask<sizeof(T), N>, Pack<T, N>>;
        return apply_each<op, Result>(typename Result::Indices(), a, rest...);
    }

    template <Op op, std::size_t Bytes, class... Rest>
    WEFT_INLINE static auto apply(const Mask<Bytes, N>& mask, const Rest&... rest) {
        if constexpr (op == Op::select) {
            using Result = last_t<Rest...>;
            return apply_each<op, Result>(typename Result::Indices(), as_bits<sizeof(typename Result::Lane)>(mask),
                                          rest...);
        } else {
            return apply_each<op, Mask<Bytes, N>>(typename Mask<Bytes, N>::Indices(), mask, as_bits<Bytes>(rest)...);
        }
    }

    template <class To, class From>
    WEFT_INLINE static Pack<To, N> convert(const Pack<From, N>& pack) {
        constexpr bool short_integer = (Integer<From> && sizeof(From) < 4) || (Integer<To> && sizeof(To) < 4);
        if constexpr (std::same_as<To, From>)
            return pack;
        else if constexpr (short_integer && (Float<From> || Float<To>))
            return convert<To>(convert<std::int32_t>(pack));
        else if constexpr (register_bytes > 16 && std::same_as<From, std::uint8_t> && sizeof(To) == 4)
            return pack.provenance == Provenance::narrow_memory
                       ? load_each_as<To, From>(pack.address, typename Pack<To, N>::Indices())
                       : convert<To>(convert<std::uint16_t>(pack));
        else if constexpr (sizeof(To) > 2 * sizeof(From))
            return convert<To>(convert<type_of<integer_dtype(2 * sizeof(From), std::is_signed_v<From>)>>(pack));
        else if constexpr (2 * sizeof(To) < sizeof(From))
            return convert<To>(convert<unsigned_t<sizeof(From) / 2>>(pack));
        else
            return convert_each<To>(pack, typename Pack<To, N>::Indices());
    }

    template <class To, std::size_t Bytes>
    WEFT_INLINE static Pack<To, N> convert(const Mask<Bytes, N>& mask) {
        using Bits = signed_t<sizeof(To)>;
        return reinterpret<To>(apply<Op::bit_and>(as_bits<sizeof(To)>(mask), literal(local::bit_cast<Bits>(To{1}))));
    }

    template <class To, class From>
        requires(has_saturating_narrow<To, From> || (sizeof(To) == 1 && has_saturating_narrow<std::int16_t, From>))
    WEFT_INLINE static Pack<To, N> saturate(const Pack<From, N>& pack) {
        if constexpr (has_saturating_narrow<To, From>)
            return saturate_each<To>(pack, typename Pack<To, N>::Indices());
        else
            return saturate<To>(saturate<std::int16_t>(pack));
    }

    template <std::same_as<std::int32_t> To>
        requires has_rounding_conversion
    WEFT_INLINE static Pack<To, N> saturate(const Pack<float, N>& pack) {
        return saturate_each<To>(pack, typename Pack<To, N>::Indices());
    }

    template <class To, class From>
    WEFT_INLINE static Pack<To, N> reinterpret(const Pack<From, N>& pack) {
        return reinterpret_each<Pack<To, N>>(pack, typename Pack<To, N>::Indices());
    }

    template <class T>
    WEFT_INLINE static Pack<std::complex<T>, N> pair(const Pack<T, N>& real, const Pack<T, N>& imaginary) {
        return {{}, real, imaginary};
    }

    template <int Which, class T>
    WEFT_INLINE static Pack<T, N> part(const Pack<std::complex<T>, N>& pack) {
        if constexpr (Which == 0)
            return pack.real;
        else
            return pack.imaginary;
    }

    /// Unused lanes count too, so it may be true when no element is.
    template <std::size_t Bytes>
    WEFT_INLINE static bool any(const Mask<Bytes, N>& mask) {
        Vector<signed_t<Bytes>> merged{};
        for (const Vector<signed_t<Bytes>>& part : mask.registers)
            merged |= part;
        return any_set(merged);
    }

    /// Puts lane `Distance`, a power of two, in lane 0, and likewise for the lanes before it.
    template <std::size_t Distance, class T>
    WEFT_INLINE static Pack<T, N> lanes_from(const Pack<T, N>& pack) {
        return lanes_from_each<Distance>(pack, typename Pack<T, N>::Indices(), lane_indices<Vector<T>>());
    }

    /// A mask as integers of any width.
    template <std::size_t To, std::size_t From>
    WEFT_INLINE static Pack<signed_t<To>, N> as_bits(const Mask<From, N>& mask) {
        return convert<signed_t<To>>(
            reinterpret_each<Pack<signed_t<From>, N>>(mask, typename Mask<From, N>::Indices()));
    }

    template <class T>
    WEFT_INLINE static Mask<sizeof(T), N> as_mask(const Pack<T, N>& bits) {
        return reinterpret_each<Mask<sizeof(T), N>>(bits, typename Pack<T, N>::Indices());
    }

    /// N adjacent elements, at any alignment.
    template <class T>
    WEFT_INLINE static auto load(const std::byte* from) {
        if constexpr (std::same_as<T, bool>)
            return apply<Op::bit_not>(apply<Op::equal>(load<std::uint8_t>(from), literal(std::uint8_t{0})));
        else if constexpr (Complex<T>)
            return load_pairs<part_t<T>>(from, typename Pack<part_t<T>, N>::Indices());
        else
            return load_each<T>(from, typename Pack<T, N>::Indices());
    }

    template <bool Streams = false, class T>
    WEFT_INLINE static void store(std::byte* to, const Pack<T, N>& pack) {
        if constexpr (Complex<T>)
            store_pairs<Streams>(to, pack, std::make_index_sequence<2 * Pack<part_t<T>, N>::count>());
        else
            store_each<Streams>(to, pack, typename Pack<T, N>::Indices());
    }

    template <bool Streams = false, std::size_t Bytes>
    WEFT_INLINE static void store(std::byte* to, const Mask<Bytes, N>& mask) {
        store<Streams>(to, convert<std::uint8_t>(mask));
    }

private:
    template <class T, class V, std::size_t... I>
    WEFT_INLINE static Pack<T, N> repeat(V v, std::index_sequence<I...> /*registers*/) {
        return {{}, {{(static_cast<void>(I), v)...}}};
    }

    template <std::size_t Distance, class T, std::size_t... I, std::size_t... Lane>
    WEFT_INLINE static Pack<T, N> lanes_from_each(const Pack<T, N>& pack, std::index_sequence<I...> registers,
                                                  std::index_sequence<Lane...> /*lanes*/) {
        if constexpr (Distance >= sizeof...(Lane))
            return {{}, {{pack.registers[I ^ Distance / sizeof...(Lane)]...}}};
        else
            return repeat<T>(__builtin_shufflevector(pack.registers[0], pack.registers[0], (Lane ^ Distance)...),
                             registers);
    }

    template <class To, class From, std::size_t... I>
    WEFT_INLINE static Pack<To, N> convert_each(const Pack<From, N>& pack, std::index_sequence<I...> /*registers*/) {
        return {{}, {{convert_at<To, I>(pack)...}}};
    }

    template <class To, class From, std::size_t... I>
    WEFT_INLINE static Pack<To, N> saturate_each(const Pack<From, N>& pack, std::index_sequence<I...> /*registers*/) {
        constexpr std::size_t next = Pack<From, N>::count > 1 ? 1 : 0;
        if constexpr (Float<From>)
            return {{}, {{rounded_to_integers(pack.registers[I])...}}};
        else
            return {{}, {{saturating_narrow<To>(pack.registers[2 * I], pack.registers[2 * I + next])...}}};
    }

    template <class Result, class From, std::size_t... I>
    WEFT_INLINE static Result reinterpret_each(const From& pack, std::index_sequence<I...> /*registers*/) {
        return {{}, {{bits_as<typename Result::Lane>(pack.registers[I])...}}};
    }

    template <class T, std::size_t... I>
    WEFT_INLINE static Pack<T, N> load_each(const std::byte* from, std::index_sequence<I...> /*registers*/) {
        static_assert(N * sizeof(T) >= register_bytes);
        return {{},
                {{simd::load<Vector<typename Pack<T, N>::Lane>>(from + I * register_bytes)...}},
                Provenance::narrow_memory,
                from};
    }

    template <class To, class From, std::size_t... I>
    WEFT_INLINE static Pack<To, N> load_each_as(const std::byte* from, std::index_sequence<I...> /*registers*/) {
        return {{}, {{load_as<To, From>(from + I * lane_count<Vector<To>> * sizeof(From))...}}};
    }

    template <bool Streams, class T, std::size_t... I>
    WEFT_INLINE static void store_each(std::byte* to, const Pack<T, N>& pack, std::index_sequence<I...> /*registers*/) {
        static_assert(N * sizeof(T) >= register_bytes);
        if constexpr (Streams)
            (stream(to + I * register_bytes, pack.registers[I]), ...);
        else
            (simd::store(to + I * register_bytes, pack.registers[I]), ...);
    }

    template <class T, std::size_t... I>
    WEFT_INLINE static Pack<std::complex<T>, N> load_pairs(const std::byte* from,
                                                           std::index_sequence<I...> /*registers*/) {
        static_assert(N * sizeof(T) >= register_bytes);
        using V = Vector<T>;
        const Pack<T, 2 * N> both = PackDomain<2 * N>::template load<T>(from);
        return {{},
                {{}, {{unzip<0>(both.registers[2 * I], both.registers[2 * I + 1], lane_indices<V>())...}}},
                {{}, {{unzip<1>(both.registers[2 * I], both.registers[2 * I + 1], lane_indices<V>())...}}}};
    }

    template <bool Streams, class T, std::size_t... I>
    WEFT_INLINE static void store_pairs(std::byte* to, const Pack<std::complex<T>, N>& pack,
                                        std::index_sequence<I...> /*registers*/) {
        static_assert(N * sizeof(T) >= register_bytes);
        const Pack<T, 2 * N> both{{},
                                  {{interleave_lanes<I % 2>(pack.real.registers[I / 2], pack.imaginary.registers[I / 2],
                                                            lane_indices<Vector<T>>())...}}};
        PackDomain<2 * N>::template store<Streams>(to, both);
    }
};

/// A register's worth of three-byte pixels. They are split and widened in one step, as most arithmetic wants them.
template <std::size_t N>
class Pixels {
public:
    WEFT_INLINE explicit Pixels(const std::byte* from) : Pixels(from, std::make_index_sequence<6>()) {}

    [[nodiscard]] WEFT_INLINE Pack<std::uint8_t, N> channel(std::size_t number) const {
        const Vector<std::uint16_t>* halves = &halves_[2 * number];
        return {{},
                {{narrow<std::uint8_t>(halves[0], halves[1])}},
                Provenance::wide_memory,
                reinterpret_cast<const std::byte*>(halves)};
    }

private:
    template <std::size_t... I>
    WEFT_INLINE Pixels(const std::byte* from, std::index_sequence<I...> /*halves*/)
        : halves_{load_widened_channel<I / 2>(from + I % 2 * 3 * N / 2, std::make_index_sequence<N>())...} {}

    std::array<Vector<std::uint16_t>, 6> halves_;
};

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail
