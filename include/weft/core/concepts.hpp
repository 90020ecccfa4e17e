#pragma once

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/source.hpp>

#include <concepts>
#include <type_traits>
#include <utility>

namespace weft::detail {

struct BackendBase {};

struct ExpressionBase : DetailTag {};

inline namespace WEFT_ABI {

/// The backend of an expression that reads no tensor, such as `arange`. It joins whichever backend it meets.
struct AnyBackend : BackendBase {};

template <class A>
inline constexpr bool is_promoted_v = false;

/// An expression or a value that is computed in `double`, yet may be assigned to `float`. See expr/promotion.hpp.
template <class A>
concept Promoted = is_promoted_v<std::remove_cvref_t<A>>;

/// The library's way into tensors and views.
struct Access {
    template <class E>
    static decltype(auto) source(E&& tensor_or_view) {
        return (std::forward<E>(tensor_or_view).source_);
    }

    template <class E>
    static E make(Source source) {
        return E(std::move(source));
    }
};

// Defined in expr/assign.hpp.
template <class Target, class E>
void assign_one(Target& target, const E& value);
template <class T, class B, class E>
WEFT_PLANNING Source evaluate_new(const E& expression);

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {

/// The default backend: host memory, SIMD loops and threads.
struct Cpu : detail::BackendBase {};

inline namespace WEFT_ABI {

/// `wf::Cpu` or `wf::OpenCL`.
template <class B>
concept Backend = std::derived_from<B, detail::BackendBase>;

/// A tensor, a view or a lazy expression. Each has `shape()`, `rank()` and `size()`.
template <class E>
concept Expression = std::is_base_of_v<detail::ExpressionBase, std::remove_cvref_t<E>>;

/// The element type of an expression, without `const`.
template <Expression E>
using value_type_t = std::conditional_t<detail::Promoted<E>, double, typename std::remove_cvref_t<E>::value_type>;

} // namespace WEFT_ABI
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// The backend of an expression, which may be AnyBackend.
template <class E>
using loose_backend_t = typename std::remove_cvref_t<E>::backend_type;

template <class B>
using settled_t = std::conditional_t<std::same_as<B, AnyBackend>, Cpu, B>;

/// What an expression can be built from, or a tensor be assigned.
template <class A>
concept Argument = Expression<A> || Plain<A>;

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The backend on which an expression is evaluated.
template <Expression E>
using backend_t = detail::settled_t<detail::loose_backend_t<E>>;

} // namespace WEFT_ABI
} // namespace weft
