#pragma once

// Operands of eager layers in memory, without the copies that `eval` and `to` would make.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/creation.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/take.hpp>

#include <concepts>

namespace weft::detail {
inline namespace WEFT_ABI {

/// An expression in contiguous memory on `B`, with elements of type `T`, without a copy where it already is that.
template <class T, class B, class E>
View<const T, B> stored_as(const E& x, const Shape& shape) {
    require_real<element_t<E>>();
    Source source;
    if constexpr (std::same_as<element_t<E>, T>)
        source = contiguous_on<B>(x);
    else
        source = contiguous_on<B>(cast<T>(x));
    reshape_source(source, shape);
    return Access::make<View<const T, B>>(source);
}

/// `to`, without a copy where the backends are the same.
template <class To, class T, class From>
Tensor<T, To> moved_to(Tensor<T, From> x) {
    if constexpr (std::same_as<To, From>) {
        return x;
    } else {
        Tensor<T, To> result = empty<T, To>(x.shape());
        transfer<To, From>(Access::source(result), Access::source(x)).wait();
        return result;
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail
