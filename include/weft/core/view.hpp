#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/iterator.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/core/strided.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace weft {

/// Strided elements of a tensor, or of borrowed memory. It shares ownership of a tensor's storage, so it cannot dangle.
/// `View<const T>` is read-only, and as a parameter it takes any tensor or view of `T`.
template <class T, Backend B = Cpu>
    requires detail::Element<std::remove_const_t<T>>
class View : public detail::Strided<std::remove_const_t<T>, B> {
    using Base = detail::Strided<std::remove_const_t<T>, B>;

public:
    /// Shape (0,).
    WEFT_TAGGED View() = default;
    WEFT_TAGGED ~View() = default;

    /// Another view of the same elements.
    WEFT_TAGGED View(const View&) = default;
    WEFT_TAGGED View(View&& other) noexcept { swap(detail::Access::source(*this), detail::Access::source(other)); }

    /// A view of a whole tensor, or a read-only form of a view.
    template <class E>
        requires(std::is_base_of_v<Base, std::remove_cvref_t<E>> && !std::same_as<std::remove_cvref_t<E>, View> &&
                 (std::is_const_v<T> || detail::Writable<E>))
    WEFT_TAGGED View(E&& elements) : Base(detail::Access::source(elements)) {}

    /// Writes the elements, broadcasting an expression or a number.
    template <detail::Argument E>
        requires(!std::same_as<E, View>)
    WEFT_TAGGED View& operator=(const E& value) {
        assign(value);
        return *this;
    }

    /// Writes the elements of a temporary view, as in `slice(a, 0) = slice(b, 1)`.
    WEFT_TAGGED View& operator=(const View& other) && {
        assign(other);
        return *this;
    }

    /// `std::swap` and containers would overwrite elements through this. Say `assign` or `rebind` instead.
    View& operator=(const View&) & = delete;

    /// Writes the elements, broadcasting an expression or a number.
    template <detail::Argument E>
    WEFT_TAGGED void assign(const E& value) const {
        detail::assign_one(*this, value);
    }

    /// Makes this a view of other elements, and writes nothing.
    WEFT_TAGGED void rebind(View other) { detail::Access::source(*this) = std::move(detail::Access::source(other)); }

    /// The first element. Element access is for `wf::Cpu` only.
    WEFT_TAGGED [[nodiscard]] T* data() const { return this->address(); }

    /// Random-access iterators over the elements in row-major order, for `wf::Cpu` only.
    WEFT_TAGGED [[nodiscard]] detail::StridedIterator<T> begin() const {
        return {data(), detail::Access::source(*this).layout, 0};
    }
    WEFT_TAGGED [[nodiscard]] detail::StridedIterator<T> end() const {
        return {data(), detail::Access::source(*this).layout, this->size()};
    }

    /// The element at one index per axis. Throws ShapeError for another number of indices; their range is unchecked.
    template <detail::Integer... I>
    WEFT_TAGGED T& operator()(I... indices) const {
        return this->template element<false>(indices...);
    }

    /// `slice` along the first axis. It is a view even of one element.
    template <class Subscript>
    WEFT_TAGGED [[nodiscard]] auto operator[](const Subscript& subscript) const {
        return detail::subscripted(*this, subscript);
    }

    /// `slice` with these subscripts, unless all of them are integers.
    template <class... Subscripts>
        requires detail::Slicing<Subscripts...>
    WEFT_TAGGED [[nodiscard]] auto operator()(const Subscripts&... subscripts) const {
        return detail::subscripted(*this, subscripts...);
    }

    /// The element at one index per axis; a negative one counts from the end. Throws ShapeError if there is none.
    template <detail::Integer... I>
    WEFT_TAGGED T& at(I... indices) const {
        return this->checked_element({indices...});
    }

private:
    friend detail::Access;
    WEFT_TAGGED explicit View(detail::Source source) : Base(std::move(source)) {}
};

} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

inline Source borrow_source(void* pointer, DType type, const Shape& shape, const Shape& strides) {
    if (strides.size() != shape.size())
        fail<ShapeError>("borrow: shape ", shape, " needs ", shape.size(), " strides, not ", strides);
    if (pointer == nullptr && element_count(shape) != 0)
        fail<ValueError>("borrow: the pointer is null, for shape ", shape);
    long double reach = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        reach += __builtin_fabsl(static_cast<long double>(strides[axis])) * static_cast<long double>(shape[axis]);
    if (reach * static_cast<long double>(size_of(type)) > 0x1p62L)
        fail<ShapeError>("borrow: strides ", strides, " overflow for shape ", shape);

    BorrowedStorage storage(pointer, 1);
    for (std::size_t axis = shape.size(); axis-- > 0 && (shape[axis] == 1 || strides[axis] == storage.gapless_run);)
        storage.gapless_run *= shape[axis];
    return {make_recycled<const BorrowedStorage>(storage), Layout(shape, strides, 0), type};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// A view of the caller's host memory, which must outlive it and every expression built on it.
/// Strides are in elements and may be negative. No padding or extra alignment is needed.
template <class T>
    requires detail::Element<std::remove_const_t<T>>
[[nodiscard]] View<T> borrow(T* pointer, const Shape& shape, const Shape& strides) {
    detail::check_shape("borrow", shape);
    using Mutable = std::remove_const_t<T>;
    return detail::Access::make<View<T>>(
        detail::borrow_source(const_cast<Mutable*>(pointer), detail::dtype_of<Mutable>, shape, strides));
}

/// A view of the caller's contiguous, row-major host memory.
template <class T>
    requires detail::Element<std::remove_const_t<T>>
[[nodiscard]] View<T> borrow(T* pointer, const Shape& shape) {
    detail::check_shape("borrow", shape);
    return borrow(pointer, shape, detail::Layout(shape).strides());
}

} // namespace WEFT_ABI
} // namespace weft
