#pragma once

// Views of host memory that another library owns.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/core/strided.hpp>
#include <weft/core/tensor.hpp>
#include <weft/core/view.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Another library's share of weft's memory. If it is the last, this thread's spare references go with it.
class LentOrigin {
public:
    LentOrigin(std::shared_ptr<const Origin> origin) : origin_(std::move(origin)) {}
    LentOrigin(const LentOrigin&) = default;
    LentOrigin& operator=(const LentOrigin&) = delete;

    ~LentOrigin() {
        if (origin_ != nullptr)
            let_go(origin_);
    }

private:
    std::shared_ptr<const Origin> origin_;
};

/// An element type, which may be const.
template <class T>
concept ViewElement = Element<std::remove_const_t<T>>;

/// The element type of a tensor or a view, which is const unless it may be written through `E`.
template <class E>
using pointee_t = std::conditional_t<Writable<E>, value_type_t<E>, const value_type_t<E>>;

/// Whether the stride between some two neighbouring elements passes a test.
template <class Test>
bool has_stride(const Layout& layout, const Test& test) {
    for (std::size_t axis = 0; axis < layout.shape().size(); ++axis) {
        if (layout.shape()[axis] > 1 && test(layout.strides()[axis]))
            return element_count(layout.shape()) != 0;
    }
    return false;
}

/// Borrowed memory, and what keeps it alive.
struct ForeignStorage : Storage {
    ForeignStorage(const Storage& memory, std::shared_ptr<const void> its_owner)
        : Storage(memory), owner(std::move(its_owner)) {}

    std::shared_ptr<const void> owner;
};

inline Source foreign_source(const char* operation, const void* pointer, DType type, const Shape& shape,
                             const Shape& strides, std::shared_ptr<const void> owner) {
    check_shape(operation, shape);
    if (element_count(shape) != 0 && pointer == nullptr)
        fail<ValueError>(operation, ": the data pointer is null, for shape ", shape);
    const std::size_t alignment = size_of(part_dtype(type));
    if (element_count(shape) != 0 && reinterpret_cast<std::uintptr_t>(pointer) % alignment != 0)
        fail<ValueError>(operation, ": the ", name_of(type), " elements are not aligned to ", alignment, " bytes");
    Source source = borrow_source(const_cast<void*>(pointer), type, shape, strides);
    if (owner != nullptr)
        source.origin = std::make_shared<const ForeignStorage>(source.storage(), std::move(owner));
    return source;
}

/// Like `borrow`, but the view, and whatever is built on it, keeps `owner` alive.
template <ViewElement T>
View<T> foreign_view(const char* operation, const void* pointer, const Shape& shape, const Shape& strides,
                     std::shared_ptr<const void> owner) {
    return Access::make<View<T>>(
        foreign_source(operation, pointer, dtype_of<std::remove_const_t<T>>, shape, strides, std::move(owner)));
}

/// The memory of a tensor or a view that is lent to another library.
template <class B, Expression E>
const Source& lent_source(const E& x) {
    static_assert(InMemory<E>, "weft: a lazy expression has no memory to share; evaluate it first with wf::eval");
    static_assert(std::same_as<backend_t<E>, B>, "weft: the elements are on another backend; move them with wf::to");
    return Access::source(x);
}

/// For what cannot share ownership, with `E` as a forwarding reference deduces it.
template <class E>
constexpr void check_not_temporary() {
    static_assert(!IsTensor<E> || std::is_lvalue_reference_v<E>,
                  "weft: the result would outlive this temporary tensor; give the tensor a name");
}

} // namespace WEFT_ABI
} // namespace weft::detail
