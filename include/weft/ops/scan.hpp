#pragma once

// Running totals. Each is lazy and keeps the shape, or without an axis runs over all elements in row-major order and
// has one axis. Each throws ShapeError for an axis that is out of range.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/expr/reduce/node.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/reducers.hpp>

#include <concepts>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T, class E>
decltype(auto) with_type(const E& x) {
    if constexpr (std::same_as<T, canonical_t<element_t<E>>>)
        return x;
    else
        return cast<T>(x);
}

template <class F, class T, class E, class... Axis>
auto scan_as(const char* operation, const E& x, Axis... axis) {
    static_assert(sizeof...(Axis) <= 1, "weft: a scan takes one axis, or none");
    if constexpr (sizeof...(Axis) == 0)
        return scan_as<F, T>(operation, reshape(x, {x.size()}), 0);
    else
        return make_scan<F>(operation, with_type<T>(x), normalize_axis(operation, to_index(axis...), x.shape()));
}

// A block of a scan starts afresh, so its own sums or products may overflow where no result does. The CPU goes on in
// order from the first result of a tile that is not finite. A device cannot, so its operands are scaled beforehand.

struct MendedSum : Add {
    template <class T>
    static T in_order(T a, T b) {
        return a + b;
    }
};

/// Underflow gives NaN, so that it is mended too.
struct MendedProduct {
    template <class V>
    WEFT_INLINE V operator()(const V& a, const V& b) const {
        using T = element_t<V>;
        const V product = a * b;
        return where((abs(product) < min_v<T>)&(a != 0) & (b != 0), nan_v<T>, product);
    }

    template <class T>
    static T in_order(T a, T b) {
        return a * b;
    }
};

/// The sums of a block reach at most twice the greatest of the results, so a device adds halves.
template <class E, class... Axis>
auto running_sum(const char* operation, const E& x, Axis... axis) {
    using T = total_t<value_type_t<E>>;
    if constexpr (!Float<part_t<T>>)
        return scan_as<Add, T>(operation, x, axis...);
    else if constexpr (std::same_as<backend_t<E>, Cpu>)
        return promoted_like<E>(scan_as<MendedSum, T>(operation, precise(x), axis...));
    else if constexpr (Complex<T>) // a product would turn infinite parts into NaN
        return scan_as<Add, T>(operation, x / 2, axis...) / 0.5F;
    else
        return promoted_like<E>(scan_as<Add, T>(operation, precise(x) * 0.5F, axis...) * 2);
}

/// The steps of a running product of floats on a device. A first scan adds up rough logarithms, in fixed point, which
/// tell a power of two near each result. Each factor is then scaled by the ratio of two such powers, which rounds
/// nothing and keeps the product of any block near 1.
template <class T>
struct RunningProduct {
    static constexpr int point = 24; ///< the fractional bits of a logarithm

    struct Logarithm {
        template <class V>
        WEFT_INLINE auto operator()(const V& x) const {
            const auto [fraction, exponent] = Exponents<T>::split(x);
            const auto size = abs(fraction);
            const auto rest = primitive<Op::log2, float>(where((size >= 1) & (size < 2), size, 1));
            return (exponent << point) + convert<std::int32_t>(rest * float{1 << point} + 0.5F);
        }
    };

    struct Factor {
        template <class V, class I>
        WEFT_INLINE auto operator()(const V& x, const I& logarithm, const I& total) const {
            return Exponents<T>::joined(x, ((total - logarithm) >> point) - (total >> point));
        }
    };

    struct Result {
        template <class V, class I>
        WEFT_INLINE auto operator()(const V& product, const I& total) const {
            return Exponents<T>::joined(product, total >> point);
        }
    };
};

template <class E, class... Axis>
auto running_product(const char* operation, const E& x, Axis... axis) {
    using T = total_t<value_type_t<E>>;
    if constexpr (!Float<T>) {
        return scan_as<Multiply, T>(operation, x, axis...);
    } else if constexpr (std::same_as<backend_t<E>, Cpu>) {
        return promoted_like<E>(scan_as<MendedProduct, T>(operation, precise(x), axis...));
    } else if constexpr (sizeof...(Axis) == 0) {
        return running_product(operation, reshape(x, {x.size()}), 0);
    } else {
        using Steps = RunningProduct<T>;
        using B = backend_t<E>;
        const auto factors = erased<B>(with_type<T>(precise(x)));
        const auto logarithms = erased<B>(make_map<typename Steps::Logarithm>(operation, factors));
        const auto totals = scan_as<Add, Index>(operation, logarithms, axis...);
        const auto products = scan_as<Multiply, T>(
            operation, make_map<typename Steps::Factor>(operation, factors, logarithms, totals), axis...);
        return promoted_like<E>(make_map<typename Steps::Result>(operation, products, totals));
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The running sum, in the type of `sum`.
template <Expression E, detail::Integer... Axis>
[[nodiscard]] auto cumsum(const E& x, Axis... axis) {
    return detail::running_sum("cumsum", x, axis...);
}

/// The running product, in the type of `prod`. A float one is finite wherever multiplying in order is.
template <Expression E, detail::Integer... Axis>
[[nodiscard]] auto cumprod(const E& x, Axis... axis) {
    return detail::running_product("cumprod", x, axis...);
}

/// The running sum, with each NaN taken as 0.
template <Expression E, detail::Integer... Axis>
[[nodiscard]] auto nancumsum(const E& x, Axis... axis) {
    return detail::running_sum("nancumsum", detail::elementwise<detail::ReplaceNan<0>>("nancumsum", x), axis...);
}

/// The running product, with each NaN taken as 1.
template <Expression E, detail::Integer... Axis>
[[nodiscard]] auto nancumprod(const E& x, Axis... axis) {
    return detail::running_product("nancumprod", detail::elementwise<detail::ReplaceNan<1>>("nancumprod", x), axis...);
}

/// Each element combined with all those before it, by a pure, captureless, generic lambda of an earlier and a later
/// value. It must be associative, need not be commutative, and returns the type of its operands, as for `reduce`.
template <class F, Expression E, detail::Integer... Axis>
[[nodiscard]] auto scan(F /*function*/, const E& x, Axis... axis) {
    using T = detail::arithmetic_t<detail::canonical_t<value_type_t<E>>>;
    using Held = detail::held_t<T>;
    detail::make_call<detail::UserCombiner<F, T>>("scan", detail::Input<Held>{}, detail::Input<Held>{});
    return detail::promoted_like<E>(
        detail::with_type<T>(detail::scan_as<detail::UserCombiner<F, T>, Held>("scan", detail::precise(x), axis...)));
}

} // namespace WEFT_ABI
} // namespace weft
