#pragma once

// Piecewise linear interpolation: a search for each point, gathers of the samples on its two sides, and a map.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/ops/creation.hpp>
#include <weft/ops/floor_division.hpp>
#include <weft/ops/searchsorted.hpp>
#include <weft/ops/sort.hpp>
#include <weft/ops/take.hpp>

#include <concepts>
#include <optional>
#include <type_traits>

namespace weft {
inline namespace WEFT_ISA {

struct InterpOptions {
    std::optional<double> left = std::nullopt;  ///< the result before the first sample; by default that sample's value
    std::optional<double> right = std::nullopt; ///< and after the last one
    /// Takes all positions modulo this, as for angles. The samples may then come in any order.
    std::optional<double> period = std::nullopt;
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// The line through (x0, y0) and (x1, y1) at `x`. Beyond the samples, both points are the nearest sample.
struct OnSegment {
    template <class V, class K, class N>
    WEFT_INLINE V operator()(const V& x, const V& x0, const V& x1, const V& y0, const V& y1, const K& has_left,
                             const N& left, const K& has_right, const N& right) const {
        using F = element_t<V>;
        const V slope = (y1 - y0) / (x1 - x0);
        // An infinite sample gives NaN from one side, and may give infinity from the other.
        V y = slope * (x - x0) + y0;
        y = choose<F>(is_nan(y), slope * (x - x1) + y1, y);
        y = choose<F>((is_nan(y) & (y0 == y1)) | (x == x0), y0, y);
        y = choose<F>(x < x0, choose<F>(has_left, left, y0), y);
        y = choose<F>(x > x1, choose<F>(has_right, right, y1), y);
        return choose<F>(is_nan(x), x, y);
    }
};

/// Interpolation in the type `F` on the backend `B`.
template <class F, class B>
class Interpolation {
public:
    template <class X, class P, class V>
    Interpolation(const X& x, const P& xp, const V& fp) : x_(converted(x)), xp_(converted(xp)), fp_(converted(fp)) {
        if (xp.rank() != 1 || xp.shape() != fp.shape() || xp.size() == 0)
            fail<ShapeError>("interp: xp and fp must be vectors of one length, and not empty, but their shapes are ",
                             xp.shape(), " and ", fp.shape());
    }

    /// Brings all positions into one period, and repeats the samples next to its ends beyond them.
    void wrap(double period) {
        if (!(period > 0) || local::isinf(period))
            fail<ValueError>("interp: the period must be finite and not 0, but it is ", period);
        const Index count = xp_.shape()[0];
        const Real phases = erased<B>(weft::remainder(real(xp_), period));
        const auto place = positions<B>("interp", {count + 2});
        const auto order = weft::take(weft::argsort(phases), place - 1, 0, {IndexMode::wrap});
        const auto turns = real(converted(weft::cast<int>(place > count) - weft::cast<int>(place == 0)));
        x_ = as_source<B>(weft::remainder(real(x_), period));
        xp_ = as_source<B>(pick(as_source<B>(phases), order) + turns * period);
        fp_ = as_source<B>(pick(fp_, order));
    }

    [[nodiscard]] auto values(const InterpOptions& options) const {
        const auto after = weft::searchsorted(real(xp_), real(x_), {Side::right});
        const auto before = erased<B>(after - 1);
        return make_map<OnSegment>("interp", real(x_), pick(xp_, before), pick(xp_, after), pick(fp_, before),
                                   pick(fp_, after), options.left.has_value(), options.left.value_or(0),
                                   options.right.has_value(), options.right.value_or(0));
    }

private:
    using Real = Leaf<F, B, true>;

    static Real real(const Source& source) { return {{}, source.shape(), source}; }

    static Real pick(const Source& samples, const Leaf<Index, B, true>& indices) {
        return weft::take(real(samples), indices, 0, {IndexMode::clip});
    }

    template <class A>
    static Source converted(const A& operand) {
        if constexpr (Plain<A>)
            return as_source<B>(real(converted(positions<B>("interp", {}))) + operand);
        else if constexpr (std::same_as<value_type_t<A>, F>)
            return as_source<B>(precise(operand));
        else if constexpr (std::same_as<F, double>)
            return as_source<B>(widened(operand));
        else
            return as_source<B>(weft::cast<F>(operand));
    }

    Source x_;
    Source xp_;
    Source fp_;
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// At each of `x`, an expression or a scalar, the piecewise linear function that has the values `fp` at the increasing
/// positions `xp`. It is lazy, and computes in `float` unless an operand holds doubles or integers of 32 or 64 bits.
/// Throws ShapeError unless `xp` and `fp` are vectors of one length that is not 0.
template <detail::Argument X, Expression P, Expression V>
[[nodiscard]] auto interp(const X& x, const P& xp, const V& fp, const InterpOptions& options = {}) {
    constexpr unsigned influence = detail::influence_v<X, P, V>;
    using F = std::conditional_t<(influence | detail::some_floats) == detail::some_floats, float, double>;
    detail::Interpolation<F, detail::common_backend_t<X, P, V>> interpolation(x, xp, fp);
    if (options.period)
        interpolation.wrap(detail::local::abs(*options.period));
    if constexpr ((influence & detail::some_doubles) != 0)
        return interpolation.values(options);
    else
        return detail::promoted(interpolation.values(options));
}

} // namespace WEFT_ABI
} // namespace weft
