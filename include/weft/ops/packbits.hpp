#pragma once

// Bits packed eight to a byte.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/map/assemble.hpp>
#include <weft/ops/axes.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/take.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace weft {
inline namespace WEFT_ISA {

/// Whether the first of eight elements is the most or the least significant bit of their byte.
enum class BitOrder : std::uint8_t { big, little };

struct PackbitsOptions {
    std::optional<std::int64_t> axis = std::nullopt; ///< without one, the operand is flattened
    BitOrder bitorder = BitOrder::big;
};

struct UnpackbitsOptions {
    std::optional<std::int64_t> axis = std::nullopt; ///< without one, the operand is flattened
    /// How many bits to give along the axis, with zeros beyond the last byte. A negative count leaves that many out.
    std::optional<std::int64_t> count = std::nullopt;
    BitOrder bitorder = BitOrder::big;
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// The lines of a tensor along one axis, or all its elements as one line.
struct BitLines {
    Source source;
    std::size_t axis = 0;

    WEFT_PLANNING BitLines(const char* operation, Source elements, std::optional<Index> along)
        : source(std::move(elements)) {
        if (along)
            axis = normalize_axis(operation, *along, source.shape());
        else
            reshape_source(source, {element_count(source.shape())});
    }

    [[nodiscard]] Index length() const { return source.shape()[axis]; }

    template <class T, class B>
    [[nodiscard]] Leaf<T, B, true> every(Index step, Index start, Index count) const {
        const Layout layout = narrow_axis(source.layout, axis, start, count, step);
        return {{}, layout.shape(), Source{source.origin, layout, source.type}};
    }

    /// Appends zeros to lines that are shorter than `wanted`.
    template <class T, class B>
    void extend(const char* operation, Index wanted) {
        if (wanted <= length())
            return;
        Shape shape = source.shape();
        shape[axis] = wanted;
        check_shape(operation, shape);
        const Layout whole(shape);
        const Layout tail = narrow_axis(whole, axis, length(), wanted - length());
        Assembly assembly;
        assembly.write(narrow_axis(whole, axis, 0, length()), Piece(nullptr, {&source, 1}, source.shape()));
        assembly.write(tail, make_piece<T, B>(T{0}, tail.shape()));
        source = std::move(assembly).finish_node<B>(operation, source.type, shape);
    }
};

/// A number from its bits, the most significant first.
struct JoinBits {
    template <class... Vs>
    WEFT_INLINE auto operator()(const Vs&... bits) const {
        auto byte = lift<std::uint8_t, domain_t<Vs...>>(0);
        ((byte = byte + byte + convert<std::uint8_t>(convert<bool>(bits))), ...);
        return byte;
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Packs every eight elements along an axis into a `uint8`, with a bit set for each that is not 0. Zeros fill the last
/// byte. It takes `bool` or integers, and is lazy.
template <Expression E>
[[nodiscard]] auto packbits(const E& x, const PackbitsOptions& options = {}) {
    using T = detail::canonical_t<detail::element_t<E>>;
    using B = backend_t<E>;
    static_assert(std::integral<T>, "weft: packbits takes bool or integers; say x != 0");
    detail::BitLines lines("packbits", detail::as_source<B>(x), options.axis);
    const detail::Index bytes = detail::divide_up(lines.length(), 8);
    lines.extend<T, B>("packbits", 8 * bytes);
    // Loads split up to four interleaved channels with shuffles, so the bits are joined in fours first.
    const bool is_big = options.bitorder == BitOrder::big;
    const auto bit = [&](detail::Index i) { return lines.every<T, B>(4, is_big ? i : 3 - i, 2 * bytes); };
    lines.source = detail::as_source<B>(detail::make_map<detail::JoinBits>("packbits", bit(0), bit(1), bit(2), bit(3)));
    const auto nibble = [&](bool is_second) { return lines.every<std::uint8_t, B>(2, is_second ? 1 : 0, bytes); };
    return (nibble(!is_big) << 4) | nibble(is_big);
}

/// The bits of each `uint8` along an axis, as eight elements that are 0 or 1. It is lazy. Throws ValueError if a
/// negative
/// `.count` leaves out more bits than there are.
template <Expression E>
[[nodiscard]] auto unpackbits(const E& x, const UnpackbitsOptions& options = {}) {
    using Byte = std::uint8_t;
    using B = backend_t<E>;
    constexpr const char* name = "unpackbits";
    static_assert(std::same_as<detail::element_t<E>, Byte>, "weft: unpackbits takes uint8; say wf::cast<std::uint8_t>");
    detail::BitLines lines(name, detail::as_source<B>(x), options.axis);
    const detail::Index bits = 8 * lines.length();
    const detail::Index given = options.count.value_or(bits);
    if (given < -bits)
        detail::fail<ValueError>(name, ": a count of ", given, " leaves out more than all ", bits, " bits");
    const detail::Index count = given < 0 ? bits + given : given;

    const auto place = weft::cast<Byte>(detail::positions<B>(name, {8}));
    const auto table = (weft::cast<Byte>(detail::positions<B>(name, {256, 1})) >>
                        (place ^ (options.bitorder == BitOrder::big ? 7 : 0))) &
                       1;
    const auto bytes = weft::moveaxis(lines.every<Byte, B>(1, 0, lines.length()), lines.axis, -1);
    Shape shape = bytes.shape();
    shape[shape.size() - 1] = bits;
    const auto rows = weft::take(table, weft::reshape(bytes, {bytes.size()}), 0, {IndexMode::clip});
    lines.source = detail::as_source<B>(weft::moveaxis(weft::reshape(rows, shape), -1, lines.axis));
    lines.extend<Byte, B>(name, count);
    return lines.every<Byte, B>(1, 0, count);
}

} // namespace WEFT_ABI
} // namespace weft
