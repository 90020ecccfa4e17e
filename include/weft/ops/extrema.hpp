#pragma once

// The least and the greatest elements, and where they are. They take axes as `sum` does, and throw ShapeError if one
// that they reduce is empty.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/routine.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/ops/reducers.hpp>
#include <weft/ops/reducing.hpp>

#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <Op op, bool SkipsNan, class E>
auto extreme(const char* operation, const E& x, const Axes& axes, KeepDims keep) {
    using T = canonical_t<real_only_t<value_type_t<E>>>;
    using R = std::conditional_t<SkipsNan && Float<T>, NanExtreme<op, T>, Extreme<op, T>>;
    return promoted_like<E>(Reducing(operation, x.shape(), axes, keep).of_elements().template with<R>({}, precise(x)));
}

/// Passes on the positions that a reduction has found. Its second input tells whether it found none in some row.
template <class B>
struct FoundPositions {
    const char* operation;

    static const char* method() { return "a check that each row has a number"; }

    void run(std::span<const Source> inputs, const Source& target) const {
        if (weft::item(Access::make<View<const bool, B>>(inputs[1])))
            fail<ValueError>(operation, ": needs an element that is not NaN, but all those that it compares are NaN");
        store<Index, B>(target, Access::make<View<const Index, B>>(inputs[0]));
    }
};

template <Op op, bool SkipsNan, class E>
auto arg_extreme(const char* operation, const E& x, const Axes& axes, KeepDims keep) {
    using T = held_t<real_only_t<value_type_t<E>>>;
    using B = backend_t<E>;
    const Reducing reducing(operation, x.shape(), axes, keep);
    auto found = reducing.of_elements().template with<ArgExtreme<op, T, SkipsNan && Float<T>>>(
        {}, precise(x), positions<AnyBackend>(operation, reducing.frame.reduced()));
    if constexpr (SkipsNan && Float<T>) {
        List<Source> inputs(2);
        inputs.push_back(as_source<B>(found));
        inputs.push_back(
            as_source<B>(Reducing(operation, reducing.shape, _, {}).with<Truth<Op::maximum>>({}, found < 0)));
        return make_routine<Index, B>(operation, reducing.shape, FoundPositions<B>{operation}, std::move(inputs));
    } else {
        return found;
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The least element, or NaN if there is one. `minimum` is elementwise.
template <Expression E>
[[nodiscard]] auto min(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::extreme<detail::Op::minimum, false>("min", x, axes, keep);
}

/// The greatest element, or NaN if there is one. `maximum` is elementwise.
template <Expression E>
[[nodiscard]] auto max(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::extreme<detail::Op::maximum, false>("max", x, axes, keep);
}

// These keep `max(x, {0, 1})` from being ambiguous where `std::max` is visible too.
template <Expression E, detail::Integer I>
[[nodiscard]] auto min(const E& x, std::initializer_list<I> axes, detail::KeepDims keep = {}) {
    return weft::min(x, detail::Axes(axes), keep);
}

template <Expression E, detail::Integer I>
[[nodiscard]] auto max(const E& x, std::initializer_list<I> axes, detail::KeepDims keep = {}) {
    return weft::max(x, detail::Axes(axes), keep);
}

/// The least element that is not NaN, or NaN if all are.
template <Expression E>
[[nodiscard]] auto nanmin(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::extreme<detail::Op::minimum, true>("nanmin", x, axes, keep);
}

/// The greatest element that is not NaN, or NaN if all are.
template <Expression E>
[[nodiscard]] auto nanmax(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::extreme<detail::Op::maximum, true>("nanmax", x, axes, keep);
}

/// The first position of the least element, or of a NaN, as an `int64`. Several axes count as one, in row-major order.
template <Expression E>
[[nodiscard]] auto argmin(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::arg_extreme<detail::Op::minimum, false>("argmin", x, axes, keep);
}

/// The first position of the greatest element, or of a NaN, as an `int64`. Several axes count as one, in row-major
/// order.
template <Expression E>
[[nodiscard]] auto argmax(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::arg_extreme<detail::Op::maximum, false>("argmax", x, axes, keep);
}

/// `argmin` of the elements that are not NaN. Evaluating it waits for a device, and throws ValueError if all are.
template <Expression E>
[[nodiscard]] auto nanargmin(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::arg_extreme<detail::Op::minimum, true>("nanargmin", x, axes, keep);
}

/// `argmax` of the elements that are not NaN. Evaluating it waits for a device, and throws ValueError if all are.
template <Expression E>
[[nodiscard]] auto nanargmax(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::arg_extreme<detail::Op::maximum, true>("nanargmax", x, axes, keep);
}

} // namespace WEFT_ABI
} // namespace weft
