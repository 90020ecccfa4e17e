#pragma once

// Activations. Each is elementwise, also serves inside a lambda, and keeps NaN. A parameter is a scalar, or an
// expression that broadcasts. Integers give `float`, except where the result is one of the operands.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/expr/product/clamped_sum.hpp>
#include <weft/nn/channels.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/exponential.hpp>
#include <weft/ops/hyperbolic.hpp>
#include <weft/ops/numbers.hpp>
#include <weft/ops/selection.hpp>

#include <numbers>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// `F::of` the terms, as values of their common floating-point type.
template <class F>
struct Activation : F {
    template <class... As>
    WEFT_INLINE auto operator()(const As&... terms) const {
        return F::of(lift<common_float_t<As...>, domain_t<As...>>(terms)...);
    }
};

struct Costly {
    static constexpr bool is_costly = true;
};

// The primitives keep a NaN in their first operand, so a constant bound takes one instruction.

struct Relu {
    static constexpr Bounds bounds{.low = 0};

    template <class A>
    WEFT_INLINE auto operator()(const A& x) const {
        return primitive<Op::maximum, numeric_t<A>>(x, 0);
    }
};

template <int Top>
struct BoundedRelu {
    static constexpr Bounds bounds{0, Top};

    template <class A>
    WEFT_INLINE auto operator()(const A& x) const {
        return primitive<Op::minimum, numeric_t<A>>(Relu{}(x), Top);
    }
};

struct LeakyRelu {
    template <class V>
    WEFT_INLINE static V of(const V& x, const V& slope) {
        return where(x > 0, x, x * slope);
    }
};

struct Elu : Costly {
    template <class V>
    WEFT_INLINE static V of(const V& x, const V& alpha) {
        return where(x > 0, x, alpha * expm1(x));
    }
};

struct Softplus : Costly {
    template <class V>
    WEFT_INLINE static V of(const V& x) {
        return Relu{}(x) + log1p(exp(-abs(x)));
    }
};

struct Sigmoid : Costly {
    template <class V>
    WEFT_INLINE static V of(const V& x) {
        return 1 / (1 + exp(-x));
    }
};

struct Swish : Costly {
    template <class V>
    WEFT_INLINE static V of(const V& x, const V& beta) {
        return x / (1 + exp(-beta * x));
    }
};

struct HardSigmoid {
    template <class V>
    WEFT_INLINE static V of(const V& x, const V& alpha, const V& beta) {
        return BoundedRelu<1>{}(x * alpha + beta);
    }
};

struct HardSwish {
    template <class V>
    WEFT_INLINE static V of(const V& x) {
        return x * (BoundedRelu<6>{}(x + 3) * (1.0 / 6));
    }
};

struct ScaledTanh : Costly {
    template <class V>
    WEFT_INLINE static V of(const V& x, const V& a, const V& b) {
        return a * tanh(b * x);
    }
};

struct Gelu : Costly {
    template <class V>
    WEFT_INLINE static V of(const V& x) {
        return x * 0.5 * (1 + erf(x * (std::numbers::sqrt2 / 2)));
    }
};

/// `(1 + tanh(u)) / 2` is the sigmoid of `2 u`, which is cheaper and does not cancel.
struct GeluTanh : Costly {
    template <class V>
    WEFT_INLINE static V of(const V& x) {
        constexpr double slope = -2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
        return x / (1 + exp(x * (x * x * (0.044715 * slope) + slope)));
    }
};

template <class F, class... As>
WEFT_INLINE auto activate(const char* operation, As&&... operands) {
    return math_function<Activation<F>>(operation, std::forward<As>(operands)...);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

using weft::tanh;

/// `max(x, 0)`.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto relu(X&& x) {
    return detail::math_function<detail::Relu>("relu", std::forward<X>(x));
}

/// `min(max(x, 0), 6)`.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto relu6(X&& x) {
    return detail::math_function<detail::BoundedRelu<6>>("relu6", std::forward<X>(x));
}

/// `min(max(x, low), high)`: the bounded ReLUs of ACL and Arm NN.
template <class X, class L = int, class H = int>
    requires detail::Operands<X, L, H>
[[nodiscard]] WEFT_INLINE auto hardtanh(X&& x, L&& low = -1, H&& high = 1) {
    return detail::math_function<detail::Clip>("hardtanh", std::forward<X>(x), std::forward<L>(low),
                                               std::forward<H>(high));
}

/// `x` where it is positive, and elsewhere `slope * x`.
template <class X, class A = double>
    requires detail::Operands<X, A>
[[nodiscard]] WEFT_INLINE auto leaky_relu(X&& x, A&& slope = 0.01) {
    return detail::activate<detail::LeakyRelu>("leaky_relu", std::forward<X>(x), std::forward<A>(slope));
}

/// `leaky_relu` with slopes that broadcast against `x`, so that a vector has one for each channel in `nhwc`.
template <class X, class A>
    requires detail::Operands<X, A>
[[nodiscard]] WEFT_INLINE auto prelu(X&& x, A&& slopes) {
    return detail::activate<detail::LeakyRelu>("prelu", std::forward<X>(x), std::forward<A>(slopes));
}

/// The same with one slope, or a vector of one for each channel of a layout. Throws ShapeError for any other shape.
template <Expression X, Expression A>
[[nodiscard]] auto prelu(const X& x, const A& slopes, const LayoutOptions& options) {
    const detail::ChannelAxis channels("prelu", x.shape(), options.layout);
    return nn::prelu(x, channels.along("slopes", slopes, slopes.size() == 1 && slopes.rank() <= 1));
}

/// `x` where it is positive, and elsewhere `alpha * (exp(x) - 1)`.
template <class X, class A = double>
    requires detail::Operands<X, A>
[[nodiscard]] WEFT_INLINE auto elu(X&& x, A&& alpha = 1.0) {
    return detail::activate<detail::Elu>("elu", std::forward<X>(x), std::forward<A>(alpha));
}

/// `log(1 + exp(x))`, without overflow on the way: ACL's soft ReLU.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto softplus(X&& x) {
    return detail::activate<detail::Softplus>("softplus", std::forward<X>(x));
}

/// `1 / (1 + exp(-x))`: ACL's logistic.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto sigmoid(X&& x) {
    return detail::activate<detail::Sigmoid>("sigmoid", std::forward<X>(x));
}

/// `x * sigmoid(beta * x)`: ACL's swish.
template <class X, class A = double>
    requires detail::Operands<X, A>
[[nodiscard]] WEFT_INLINE auto silu(X&& x, A&& beta = 1.0) {
    return detail::activate<detail::Swish>("silu", std::forward<X>(x), std::forward<A>(beta));
}

/// `clip(alpha * x + beta, 0, 1)`. ONNX's default `alpha` is 0.2.
template <class X, class A = double, class B = double>
    requires detail::Operands<X, A, B>
[[nodiscard]] WEFT_INLINE auto hardsigmoid(X&& x, A&& alpha = 1.0 / 6, B&& beta = 0.5) {
    return detail::activate<detail::HardSigmoid>("hardsigmoid", std::forward<X>(x), std::forward<A>(alpha),
                                                 std::forward<B>(beta));
}

/// `x * clip(x + 3, 0, 6) / 6`.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto hardswish(X&& x) {
    return detail::activate<detail::HardSwish>("hardswish", std::forward<X>(x));
}

/// `a * tanh(b * x)`, as ACL and Arm NN define it.
template <class X, class A, class B>
    requires detail::Operands<X, A, B>
[[nodiscard]] WEFT_INLINE auto tanh(X&& x, A&& a, B&& b) {
    return detail::activate<detail::ScaledTanh>("tanh", std::forward<X>(x), std::forward<A>(a), std::forward<B>(b));
}

/// `x * (1 + erf(x / sqrt(2))) / 2`.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto gelu(X&& x) {
    return detail::activate<detail::Gelu>("gelu", std::forward<X>(x));
}

/// The approximation of `gelu` by `x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))) / 2`.
template <detail::Operands X>
[[nodiscard]] WEFT_INLINE auto gelu_tanh(X&& x) {
    return detail::activate<detail::GeluTanh>("gelu_tanh", std::forward<X>(x));
}

} // namespace WEFT_ABI
} // namespace weft::nn
