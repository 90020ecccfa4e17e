#pragma once

// Files are read into, and written from, contiguous host memory, whatever the backend of the tensor.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/transfer.hpp>

#include <concepts>
#include <cstddef>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The elements of any expression in contiguous host memory, without a copy where they already are.
template <class E>
Source to_host(const E& expression) {
    if constexpr (!std::same_as<backend_t<E>, Cpu>)
        return Access::source(to<Cpu>(expression));
    else if constexpr (IsTensor<E>)
        return Access::source(expression);
    else
        return contiguous_source(precise(expression));
}

inline std::size_t byte_count(const Source& host) {
    return static_cast<std::size_t>(element_count(host.shape())) * size_of(host.type);
}

/// New, contiguous host memory as a tensor on the backend `B`.
template <class T, class B>
Tensor<T, B> from_host(Source host) {
    if constexpr (std::same_as<B, Cpu>)
        return Access::make<Tensor<T>>(std::move(host));
    else
        return to<B>(Access::make<Tensor<T>>(std::move(host)));
}

} // namespace WEFT_ABI
} // namespace weft::detail
