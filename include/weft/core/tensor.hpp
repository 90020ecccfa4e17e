#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/core/strided.hpp>

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// One item of nested braces: a number, or a list of further items.
template <class T>
class Nested {
public:
    template <Element N>
    Nested(N number) : number_(checked_number<T>("Tensor", number)), is_number_(true) {}
    /// The items live until the end of the statement, which is as long as they are needed.
    Nested(std::initializer_list<Nested> items) : items_(std::data(items)), count_(static_cast<Index>(items.size())) {}

    /// The shape, judged by the first item at each depth.
    [[nodiscard]] Shape shape() const {
        Shape shape;
        for (const Nested* item = this; item != nullptr && !item->is_number_;
             item = item->count_ == 0 ? nullptr : item->items_)
            shape.push_back(item->count_);
        return shape;
    }

    /// Writes the numbers in order, and returns the end of them.
    T* flatten(const char* operation, T* out, const Shape& shape, std::size_t axis) const {
        if (is_number_ != (axis == shape.size()) || (!is_number_ && count_ != shape[axis]))
            fail<ShapeError>(operation, ": the braces are ragged; their first items give the shape ", shape);
        if (is_number_)
            *out++ = number_;
        for (Index i = 0; i < count_; ++i)
            out = items_[i].flatten(operation, out, shape, axis + 1);
        return out;
    }

private:
    const Nested* items_ = nullptr;
    Index count_ = 0;
    T number_{};
    bool is_number_ = false;
};

template <class R>
concept NumberContainer = !Expression<R> && requires(const R& numbers) {
    { *numbers.begin() } -> Plain;
};

template <class Argument>
void refuse_construction() {
    static_assert(always_false<Argument>,
                  "weft: a Tensor is made from its elements; say wf::zeros<T>({h, w}) for a shape, "
                  "or wf::borrow(v.data(), {v.size()}) for a container");
}

template <class T, class B>
Source from_braces(const Nested<T>& braces) {
    Source host = allocate<Cpu>("Tensor", dtype_of<T>, braces.shape());
    braces.flatten("Tensor", static_cast<T*>(host.is_memory() ? host.storage().handle : nullptr), host.shape(), 0);
    if (WorkKeeper* const recorder = current_recorder()) // which restores the elements if the step changes them
        recorder->use(host.origin, false);
    if constexpr (std::same_as<B, Cpu>) {
        return host;
    } else {
        Source device = allocate<B>("Tensor", host.type, host.shape());
        Engine<B>::upload(device, host).wait();
        return device;
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {

/// A contiguous, row-major array of rank 0 to 8 on the backend `B`.
/// It is a value: copying it copies the elements, and move and swap hand over the storage.
template <detail::Element T, Backend B = Cpu>
class Tensor : public detail::Strided<T, B> {
public:
    /// Shape (0,).
    WEFT_TAGGED Tensor() = default;
    WEFT_TAGGED ~Tensor() = default;

    /// From nested braces, which are always data. Throws ShapeError if they are ragged.
    WEFT_TAGGED Tensor(std::initializer_list<detail::Nested<T>> items) : Tensor(detail::from_braces<T, B>(items)) {}

    /// Evaluates an expression.
    template <Expression E>
    WEFT_TAGGED Tensor(const E& expression) : Tensor(detail::evaluate_new<T, B>(expression)) {}

    WEFT_TAGGED Tensor(const Tensor& other) : Tensor(detail::evaluate_new<T, B>(other)) {}

    // In other libraries these give a shape, or copy a container.
    template <detail::Integer N, detail::Integer... More>
    WEFT_TAGGED explicit Tensor(N /*extent*/, More... /*extents*/) {
        detail::refuse_construction<N>();
    }
    template <detail::NumberContainer R>
    WEFT_TAGGED explicit Tensor(const R& /*numbers*/) {
        detail::refuse_construction<R>();
    }

    /// Leaves `other` with shape (0,).
    WEFT_TAGGED Tensor(Tensor&& other) noexcept { swap(*this, other); }

    /// Evaluates an expression, into the present storage if the shapes are equal. A number fills the tensor.
    template <detail::Argument E>
    WEFT_TAGGED Tensor& operator=(const E& value) {
        detail::assign_one(*this, value);
        return *this;
    }

    WEFT_TAGGED Tensor& operator=(const Tensor& other) {
        if (this != &other)
            detail::assign_one(*this, other);
        return *this;
    }

    /// Takes over the storage of `other`, even if the shapes are equal. Earlier views keep the old storage.
    WEFT_TAGGED Tensor& operator=(Tensor&& other) noexcept {
        Tensor taken(std::move(other));
        swap(*this, taken);
        return *this;
    }

    WEFT_TAGGED friend void swap(Tensor& a, Tensor& b) noexcept {
        detail::note_exchange(detail::Access::source(a).origin.get(), detail::Access::source(b).origin.get());
        swap(detail::Access::source(a), detail::Access::source(b));
    }

    /// The first element. Element access is for `wf::Cpu` only.
    WEFT_TAGGED [[nodiscard]] T* data() { return this->address(); }
    WEFT_TAGGED [[nodiscard]] const T* data() const { return this->address(); }

    /// The elements in row-major order, for `wf::Cpu` only.
    WEFT_TAGGED [[nodiscard]] T* begin() { return data(); }
    WEFT_TAGGED [[nodiscard]] T* end() { return data() + this->size(); }
    WEFT_TAGGED [[nodiscard]] const T* begin() const { return data(); }
    WEFT_TAGGED [[nodiscard]] const T* end() const { return data() + this->size(); }

    /// The element at one index per axis. Throws ShapeError for another number of indices; their range is unchecked.
    template <detail::Integer... I>
    WEFT_TAGGED T& operator()(I... indices) {
        return this->template element<true>(indices...);
    }
    template <detail::Integer... I>
    WEFT_TAGGED const T& operator()(I... indices) const {
        return this->template element<true>(indices...);
    }

    /// `slice` along the first axis. It is a view even of one element.
    template <class Subscript>
    WEFT_TAGGED [[nodiscard]] auto operator[](const Subscript& subscript) {
        return detail::subscripted(*this, subscript);
    }
    template <class Subscript>
    WEFT_TAGGED [[nodiscard]] auto operator[](const Subscript& subscript) const {
        return detail::subscripted(*this, subscript);
    }

    /// `slice` with these subscripts, unless all of them are integers.
    template <class... Subscripts>
        requires detail::Slicing<Subscripts...>
    WEFT_TAGGED [[nodiscard]] auto operator()(const Subscripts&... subscripts) {
        return detail::subscripted(*this, subscripts...);
    }
    template <class... Subscripts>
        requires detail::Slicing<Subscripts...>
    WEFT_TAGGED [[nodiscard]] auto operator()(const Subscripts&... subscripts) const {
        return detail::subscripted(*this, subscripts...);
    }

    /// The element at one index per axis; a negative one counts from the end. Throws ShapeError if there is none.
    template <detail::Integer... I>
    WEFT_TAGGED T& at(I... indices) {
        return this->checked_element({indices...});
    }
    template <detail::Integer... I>
    WEFT_TAGGED [[nodiscard]] const T& at(I... indices) const {
        return this->checked_element({indices...});
    }

private:
    friend detail::Access;
    WEFT_TAGGED explicit Tensor(detail::Source source) : detail::Strided<T, B>(std::move(source)) {}
};

template <Expression E>
Tensor(const E&) -> Tensor<value_type_t<E>, backend_t<E>>;

} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

template <class E>
concept IsTensor = InMemory<E> && std::derived_from<std::remove_cvref_t<E>, Tensor<value_type_t<E>, backend_t<E>>>;

} // namespace WEFT_ABI
} // namespace weft::detail
