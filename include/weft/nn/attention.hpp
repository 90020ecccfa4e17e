#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/product/attention.hpp>
#include <weft/expr/product/product.hpp>
#include <weft/expr/routine.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

namespace weft::nn {
inline namespace WEFT_ISA {

struct AttentionOptions {
    /// Query `i` sees the keys up to `i`, and of those only the ones that a mask allows too.
    bool is_causal = false;
    /// Multiplies the scores before the mask is added. By default it is 1 over the root of the length of a query.
    std::optional<double> scale = std::nullopt;
    /// With `is_causal`, the position of the first query among the keys, so that query `i` sees the keys up to
    /// `i + query_offset`. It is the number of keys that a cache held before these queries' own were appended.
    std::int64_t query_offset = 0;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

WEFT_PLANNING inline void check_attention(const Shape& queries, const Shape& keys, const Shape& values) {
    if (queries.size() < 2 || keys.size() < 2 || values.size() < 2 || queries.back() != keys.back() ||
        keys[keys.size() - 2] != values[values.size() - 2])
        fail<ShapeError>(
            "attention: queries, keys and values must be (..., L, E), (..., S, E) and (..., S, V), but are ", queries,
            ", ", keys, " and ", values);
}

template <class T, class B, Expression... Operands>
Leaf<T, B, true> attend_fused(const AttentionRule& rule, const Operands&... operands) {
    List<Source> inputs;
    const auto add = [&]<class E>(const E& operand) {
        if constexpr (std::same_as<canonical_t<element_t<E>>, bool>)
            inputs.push_back(as_stored_source<B>(operand));
        else
            inputs.push_back(ProductTypes<B, T, T>::operand(operand));
    };
    (add(operands), ...);
    const Source result = make_attention<B, T>(rule, std::move(inputs));
    return {{}, result.shape(), result};
}

template <Expression Q, Expression K, Expression V, Expression... Mask>
auto attend(const Q& queries, const K& keys, const V& values, const nn::AttentionOptions& options,
            const Mask&... mask) {
    using B = settled_t<shared_backend_t<AnyBackend, Q, K, V, Mask...>>;
    static_assert(Float<element_t<Q>> && Float<element_t<K>> && Float<element_t<V>>,
                  "weft: attention takes floats; say wf::cast<float> on the others");
    static_assert((!Integer<element_t<Mask>> && ...), "weft: a mask is bool, or floats to add; say mask != 0");
    check_attention(queries.shape(), keys.shape(), values.shape());
    if (options.query_offset != 0 && !options.is_causal)
        fail<ValueError>("attention: a query offset of ", options.query_offset, " needs .is_causal = true");
    const Index length = queries.shape().back();
    const double scale = options.scale.value_or(length == 0 ? 1 : 1 / local::sqrt(static_cast<double>(length)));
    const AttentionRule rule{scale, options.is_causal, options.query_offset};
    constexpr bool has_doubles = sizeof(element_t<Q>) == 8 || sizeof(element_t<K>) == 8 ||
                                 ((sizeof(element_t<Mask>) == 8) || ... || (sizeof(element_t<V>) == 8));
    using T = std::conditional_t<has_doubles, double, float>;
    return attend_fused<T, B>(rule, queries, keys, values, mask...);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// PyTorch's `scaled_dot_product_attention`: `softmax(q k' * scale) v`, from (..., L, E), (..., S, E) and (..., S, V)
/// to (..., L, V). The leading axes broadcast. Throws ShapeError if the shapes do not fit.
template <Expression Q, Expression K, Expression V>
[[nodiscard]] auto attention(const Q& queries, const K& keys, const V& values, const AttentionOptions& options = {}) {
    return detail::attend(queries, keys, values, options);
}

/// The same with a mask that broadcasts to the scores (..., L, S). A `bool` is true where a query may see a key, and
/// floats are added to the scores. A query that sees no key gives zeros. A key and a value that a query
/// does not see play no part in its result, even if they are NaN or infinite.
template <Expression Q, Expression K, Expression V, Expression M>
[[nodiscard]] auto attention(const Q& queries, const K& keys, const V& values, const M& mask,
                             const AttentionOptions& options = {}) {
    return detail::attend(queries, keys, values, options, mask);
}

} // namespace WEFT_ABI
} // namespace weft::nn
