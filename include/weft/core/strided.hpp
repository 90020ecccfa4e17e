#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The extents of a shape that must have `Rank` axes.
template <std::size_t Rank>
std::array<std::int64_t, Rank> extents_of(const Shape& shape) {
    static_assert(Rank <= max_rank, "weft: a tensor has at most 8 axes");
    if (shape.size() != Rank)
        fail<ShapeError>("shape: ", shape, " has ", shape.size(), " axes, not ", Rank);
    return [&]<std::size_t... Axis>(std::index_sequence<Axis...>) {
        return std::array<std::int64_t, Rank>{shape[Axis]...};
    }(std::make_index_sequence<Rank>());
}

/// Arguments of `operator()` that select more than one element.
template <class... Subscripts>
concept Slicing = !(Integer<Subscripts> && ...);

/// The body of `x[i]` and `x(_, i)`. It finds `weft::slice` by its argument.
template <class E, class... Subscripts>
auto subscripted(E& x, [[maybe_unused]] const Subscripts&... subscripts) {
    if constexpr (requires { slice(x, subscripts...); }) {
        return slice(x, subscripts...);
    } else {
        constexpr bool has_arrays = ((Expression<Subscripts> || IntegerRange<Subscripts>) || ...);
        static_assert(!has_arrays, "weft: a subscript cannot be a tensor or a list; say take(x, indices, axis), "
                                   "compress(mask, x) or x = where(mask, value, x)");
        static_assert(has_arrays, "weft: a subscript is an integer, wf::range, wf::_, wf::newaxis or wf::ellipsis");
        return slice(x);
    }
}

/// The body of an expression's conversions, which exist to give this message.
template <class N>
N refuse_conversion() {
    static_assert(always_false<N>, "weft: a tensor is not a number; say wf::item(x) for its one element, as in "
                                   "if (item(max(a) > 1)) or if (item(any(mask)))");
    return {};
}

} // namespace WEFT_ABI

/// What Tensor and View have in common: elements in memory, and their shape.
template <class T, class B>
class Strided : public ExpressionBase {
public:
    using value_type = T;
    using backend_type = B;

    Strided& operator=(const Strided&) = delete;

    /// The extent of each axis.
    WEFT_TAGGED [[nodiscard]] const Shape& shape() const& { return source_.shape(); }
    WEFT_TAGGED [[nodiscard]] Shape shape() const&& { return source_.shape(); }
    /// The extents, as in `auto [h, w] = a.shape<2>()`. Throws ShapeError for another rank.
    template <std::size_t Rank>
    WEFT_TAGGED [[nodiscard]] std::array<std::int64_t, Rank> shape() const {
        return extents_of<Rank>(shape());
    }
    /// The distance between neighbours along each axis, in elements.
    WEFT_TAGGED [[nodiscard]] const Shape& strides() const& { return source_.layout.strides(); }
    WEFT_TAGGED [[nodiscard]] Shape strides() const&& { return source_.layout.strides(); }
    /// The number of axes.
    WEFT_TAGGED [[nodiscard]] std::size_t rank() const { return shape().size(); }
    /// The number of elements.
    WEFT_TAGGED [[nodiscard]] std::int64_t size() const { return element_count(shape()); }

    // An implicit conversion would make a call ambiguous between overloads for a number and for a tensor. Compilers
    // quote the line that declares this one when it is passed over.
    template <RealElement N>
    WEFT_TAGGED explicit operator N() const { // say wf::item(x) to read a number
        return refuse_conversion<N>();
    }

    // Hardly any function takes this type but those of <cmath>, so `std::exp(a)` gives one error, which quotes the
    // line.
    template <std::same_as<long double> N>
    operator N() const = delete; // for a tensor, write exp(a) without std::; for its one element, wf::item(a)

protected:
    WEFT_TAGGED Strided() = default;
    WEFT_TAGGED explicit Strided(Source source) : source_(std::move(source)) {}
    WEFT_TAGGED Strided(const Strided&) = default;
    WEFT_TAGGED ~Strided() = default;

    WEFT_TAGGED [[nodiscard]] T* address() const {
        static_assert(std::same_as<B, Cpu>, "weft: the elements are on a device; bring them back with wf::to<wf::Cpu>");
        return reinterpret_cast<T*>(source_.host_address());
    }

    /// This is the body of users' inner loops, so it asks nothing that the type or a valid index already tells.
    template <bool IsContiguous, class... I>
    WEFT_TAGGED [[nodiscard]] T& element(I... indices) const {
        static_assert(std::same_as<B, Cpu>, "weft: the elements are on a device; bring them back with wf::to<wf::Cpu>");
        [[maybe_unused]] std::size_t axis = 0;
        Index offset = source_.layout.offset();
        ((offset +=
          static_cast<Index>(indices) * (IsContiguous && axis + 1 == sizeof...(I) ? 1 : strides()[axis % max_rank]),
          ++axis),
         ...);
        // A store of a byte or of an Index may change the fields, as far as a compiler knows, so a loop reads them
        // again for each element, and the fewest instructions are best. Any other loop is free of them if all come
        // before the branch.
        constexpr bool stays_in_loop = Integer<T> && (sizeof(T) == 1 || sizeof(T) == sizeof(Index));
        const void* address = stays_in_loop ? static_cast<const void*>(source_.origin.get()) : storage_handle();
        if (rank() != sizeof...(I)) {
            address = refuse_indices(sizeof...(I));
            __asm__ volatile("" : : "r"(address), "r"(offset)); // keeps the call, and the offset before the branch
        }
        return static_cast<T*>(stays_in_loop ? static_cast<const Storage*>(static_cast<const Origin*>(address))->handle
                                             : const_cast<void*>(address))[offset];
    }

    WEFT_TAGGED [[nodiscard]] T& checked_element(const Shape& indices) const {
        if (indices.size() != rank())
            fail_index_count("at", indices.size());
        Index offset = 0;
        for (std::size_t axis = 0; axis < rank(); ++axis)
            offset += normalize_index("at", indices[axis], axis, shape()) * strides()[axis];
        return address()[offset];
    }

private:
    /// An empty tensor has no storage. Its stand-in is chosen without a branch, so that the load can leave a loop.
    WEFT_TAGGED [[nodiscard]] void* storage_handle() const {
        static constexpr Storage none;
        const std::uintptr_t own = reinterpret_cast<std::uintptr_t>(source_.origin.get());
        const std::uintptr_t other =
            reinterpret_cast<std::uintptr_t>(static_cast<const Origin*>(&none)) & (0 - std::uintptr_t{own == 0});
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        return static_cast<const Storage*>(reinterpret_cast<const Origin*>(own | other))->handle;
    }

    WEFT_TAGGED [[noreturn]] void fail_index_count(const char* operation, std::size_t count) const {
        fail<ShapeError>(operation, ": shape ", shape(), " takes ", rank(), " indices, not ", +count);
    }

    // GCC moves no load out of a loop that a throw can leave, unless that hides in a pure function. An element's
    // address depends on the result, so the element is never read before the throw. For Clang, a pure function cannot
    // throw.
#if defined(__OPTIMIZE__) && !defined(__clang__)
    [[gnu::pure, gnu::noipa]]
#endif
    WEFT_TAGGED [[gnu::cold]] void*
    refuse_indices(std::size_t count) const {
        fail_index_count("operator()", count);
        return nullptr;
    }

    friend Access;
    Source source_{nullptr, Layout(), dtype_of<T>};
};

inline namespace WEFT_ABI {

/// A tensor or a view.
template <class E>
concept InMemory =
    Expression<E> && std::is_base_of_v<Strided<value_type_t<E>, loose_backend_t<E>>, std::remove_cvref_t<E>>;

/// A tensor or a view whose elements may be written through `E`.
template <class E>
concept Writable = InMemory<E> && !std::is_const_v<std::remove_pointer_t<decltype(std::declval<E&>().data())>>;

} // namespace WEFT_ABI
} // namespace weft::detail
