#pragma once

// Shares elements with `std::span` and `std::vector`.

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#include <weft/interop/foreign.hpp>

#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A vector of `bool` holds bits.
template <class T>
concept VectorElement = Element<T> && !std::same_as<T, bool>;

template <class T>
View<T> flat_view(const char* operation, std::span<T> elements, const Shape& wanted,
                  std::shared_ptr<const void> owner) {
    const Shape shape = resolve_reshape({elements.size()}, wanted, operation);
    return foreign_view<T>(operation, elements.data(), shape, Layout(shape).strides(), std::move(owner));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// A row-major view of a span's elements, which must outlive it and every expression built on it. One extent may be -1.
/// Throws ShapeError unless the shape has as many elements as the span.
template <detail::ViewElement T, std::size_t Extent>
[[nodiscard]] View<T> from_span(std::span<T, Extent> elements, const Shape& shape = {-1}) {
    return detail::flat_view<T>("from_span", elements, shape, nullptr);
}

/// `from_span` of a vector, which must outlive the view and keep its capacity.
template <detail::VectorElement T, class Allocator>
[[nodiscard]] View<T> from_vector(std::vector<T, Allocator>& elements, const Shape& shape = {-1}) {
    return detail::flat_view<T>("from_vector", elements, shape, nullptr);
}

template <detail::VectorElement T, class Allocator>
[[nodiscard]] View<const T> from_vector(const std::vector<T, Allocator>& elements, const Shape& shape = {-1}) {
    return detail::flat_view<const T>("from_vector", elements, shape, nullptr);
}

/// Takes over a vector's memory, which lives until the last view or expression that reads it is gone. A vector whose
/// shape is refused keeps its elements.
template <detail::VectorElement T, class Allocator>
[[nodiscard]] View<T> from_vector(std::vector<T, Allocator>&& elements, const Shape& shape = {-1}) {
    const Shape resolved = detail::resolve_reshape({elements.size()}, shape, "from_vector");
    const auto owner = std::make_shared<std::vector<T, Allocator>>(std::move(elements));
    return detail::flat_view<T>("from_vector", *owner, resolved, owner);
}

/// A const temporary can be neither borrowed nor taken over.
template <class T, class Allocator>
void from_vector(const std::vector<T, Allocator>&& elements, const Shape& shape = {-1}) = delete;

/// The elements of a host tensor or view in row-major order. The span does not keep them alive.
/// Throws ValueError unless they are contiguous.
template <Expression E>
[[nodiscard]] std::span<detail::pointee_t<E>> as_span(E&& x) {
    detail::check_not_temporary<E>();
    if (detail::lent_source<Cpu>(x).layout.dense_size() < 0)
        detail::fail<ValueError>("as_span: shape ", x.shape(), " with strides ", x.strides(),
                                 " is not contiguous; copy it first with wf::eval");
    return {x.data(), static_cast<std::size_t>(x.size())};
}

} // namespace WEFT_ABI
} // namespace weft

#include <weft/core/restore_macros.hpp>
