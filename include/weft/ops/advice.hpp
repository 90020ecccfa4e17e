#pragma once

// Overloads for habits from NumPy and Eigen that weft does not share. Each gives one compile error that names the fix,
// in place of a list of candidates. Their results are only there to keep further errors away.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/ops/slice.hpp>

#include <concepts>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class Unused>
void refuse_loose_extents() {
    static_assert(always_false<Unused>, "weft: a shape or a list of axes goes in braces, as in reshape(a, {2, 3})");
}

template <int Missing>
Tensor<float> refuse_missing_type() {
    static_assert(Missing != 0, "weft: name the element type, as in wf::zeros<float>({2, 3})");
    return {};
}

template <class E>
const E& refuse_container(const E& tensor) {
    static_assert(always_false<E>,
                  "weft: a std::vector is not a tensor; view it with wf::borrow(v.data(), {v.size()})");
    return tensor; // NOLINT(bugprone-return-const-ref-from-parameter): it never compiles
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

// The first template parameter of a real creation function is a type, so a call that names one never reaches `Missing`.
#define WEFT_ADVISE_CREATION(name)                                                                                     \
    template <int Missing = 0>                                                                                         \
    Tensor<float> name(const Shape& /*shape*/) {                                                                       \
        return detail::refuse_missing_type<Missing>();                                                                 \
    }                                                                                                                  \
    template <detail::Element T, Backend B = Cpu, detail::Integer... I>                                                \
        requires(sizeof...(I) > 1)                                                                                     \
    Tensor<T, B> name(I... /*extents*/) {                                                                              \
        detail::refuse_loose_extents<T>();                                                                             \
        return {};                                                                                                     \
    }

#define WEFT_ADVISE_AXES(name)                                                                                         \
    template <Expression E, detail::Integer... I>                                                                      \
        requires(sizeof...(I) > 1)                                                                                     \
    E name(const E& x, I... /*extents*/) {                                                                             \
        detail::refuse_loose_extents<E>();                                                                             \
        return x;                                                                                                      \
    }

#define WEFT_ADVISE_OPERATOR(name)                                                                                     \
    template <Expression E, class T>                                                                                   \
    E name(const E& x, const std::vector<T>& /*container*/) {                                                          \
        return detail::refuse_container(x);                                                                            \
    }                                                                                                                  \
    template <class T, Expression E>                                                                                   \
    E name(const std::vector<T>& /*container*/, const E& x) {                                                          \
        return detail::refuse_container(x);                                                                            \
    }

WEFT_ADVISE_CREATION(empty)
WEFT_ADVISE_CREATION(zeros)
WEFT_ADVISE_CREATION(ones)
WEFT_ADVISE_AXES(reshape)
WEFT_ADVISE_AXES(transpose)
WEFT_ADVISE_OPERATOR(operator+)
WEFT_ADVISE_OPERATOR(operator-)
WEFT_ADVISE_OPERATOR(operator*)
WEFT_ADVISE_OPERATOR(operator/)

#undef WEFT_ADVISE_OPERATOR
#undef WEFT_ADVISE_AXES
#undef WEFT_ADVISE_CREATION

template <int Missing = 0, detail::Element N>
Tensor<float> full(const Shape& /*shape*/, N /*value*/) {
    return detail::refuse_missing_type<Missing>();
}

template <int Missing = 0, detail::Integer... I>
Tensor<float> eye(I... /*extents*/) {
    return detail::refuse_missing_type<Missing>();
}

template <Expression E, class L, class H>
    requires(std::same_as<L, detail::Open> || std::same_as<H, detail::Open>)
E clip(const E& x, const L& /*low*/, const H& /*high*/) {
    static_assert(detail::always_false<E>,
                  "weft: clip takes both limits; for one, say minimum(x, high) or maximum(x, low)");
    return x;
}

} // namespace WEFT_ABI
} // namespace weft
