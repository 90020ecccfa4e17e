#pragma once

// Where the shorter vector lies wholly over the longer, the sums are a matrix product of the longer one's windows.
// Those at the two ends are masked reductions, since a padding of zeros would turn an infinite weight into NaN.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/fft/correlation.hpp>
#include <weft/expr/map/assemble.hpp>
#include <weft/expr/product/product.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/complex/reducers.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/pad.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/reducers.hpp>
#include <weft/ops/reducing.hpp>
#include <weft/ops/sliding_window.hpp>

#include <concepts>
#include <cstdint>
#include <utility>

namespace weft {
inline namespace WEFT_ISA {

/// Which sums `convolve` gives for vectors of lengths N and K, where N is the greater.
enum class ConvolveMode : std::uint8_t {
    full, ///< all N + K - 1
    same, ///< the middle N
    valid ///< the N - K + 1 that have K terms
};

struct ConvolveOptions {
    ConvolveMode mode = ConvolveMode::full;
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// Two vectors to convolve, and the sums that are wanted.
struct LineConvolution {
    Source signal;    ///< the longer vector
    Source kernel;    ///< the shorter one
    Index before = 0; ///< how many sums come before the first that has every term
    Index after = 0;  ///< and how many after the last

    WEFT_PLANNING LineConvolution(Source a, Source v, ConvolveMode mode) : signal(std::move(a)), kernel(std::move(v)) {
        for (Source* vector : {&signal, &kernel}) {
            if (vector->shape().size() > 1 || element_count(vector->shape()) == 0)
                fail<ShapeError>("convolve: takes two vectors that are not empty, but a shape is ", vector->shape());
            reshape_source(*vector, {element_count(vector->shape())});
        }
        if (length() < taps())
            swap(signal, kernel);
        if (mode != ConvolveMode::valid) {
            before = mode == ConvolveMode::full ? taps() - 1 : taps() / 2;
            after = mode == ConvolveMode::full ? taps() - 1 : taps() - 1 - before;
        }
    }

    [[nodiscard]] Index length() const { return signal.shape()[0]; }
    [[nodiscard]] Index taps() const { return kernel.shape()[0]; }
    /// The length of the result.
    [[nodiscard]] Index count() const { return before + length() - taps() + 1 + after; }
};

/// One row for each window of a vector, in contiguous memory.
WEFT_PLANNING inline Source window_rows(Source vector, Index taps) {
    if (vector.layout.dense_size() < 0)
        vector = make_copy_node("convolve", vector);
    vector.layout = sliding_layout("convolve", vector.layout, {taps}, {0});
    return vector;
}

template <class T>
struct MaskedTerm {
    template <class Mask, class V>
    WEFT_INLINE auto operator()(const Mask& counts, const V& element, const V& weight) const {
        return choose<T>(counts, primitive<Op::multiply, T>(element, weight), 0);
    }
};

/// The sums in which `weights` hang over the start of `end` by up to `before` places, or over its finish by up to
/// `after`. `end` is one shorter than `weights`.
template <class T, class B>
Source partial_sums(const Leaf<T, B, true>& end, const Leaf<T, B, true>& weights, Index before, Index after) {
    const Source padded = Parts::source<0>(weft::pad(end, {before, after}));
    const auto place = positions<B>("convolve", padded.shape());
    const Source elements = window_rows(padded, weights.size());
    const Source mask = window_rows(as_source<B>((place >= before) & (place < before + end.size())), weights.size());
    const Shape& shape = elements.shape();
    return as_source<B>(Reducing("convolve", shape, -1, {})
                            .with<Sum<T>>({}, make_map<MaskedTerm<T>>("convolve", Leaf<bool, B, true>({}, shape, mask),
                                                                      Leaf<T, B, true>({}, shape, elements), weights)));
}

/// The sums of a convolution, term by term. Both vectors have the type `T`, in which a product sums.
template <class T, class B>
Source convolve_directly(const LineConvolution& work) {
    using Vector = Leaf<T, B, true>;
    const Index taps = work.taps();
    const Source weights =
        make_copy_node("convolve", {work.kernel.origin, flip_layout(work.kernel.layout, {0}), work.kernel.type});
    Source middle = multiply_matrices<ProductTypes<B, T, T>, B>("convolve", window_rows(work.signal, taps), weights);
    if (work.before + work.after == 0)
        return middle;

    const Layout whole(Shape{work.count()});
    Assembly assembly;
    const auto write = [&](Index start, const Source& sums) {
        assembly.write(narrow_axis(whole, 0, start, sums.shape()[0]), Piece(nullptr, {&sums, 1}, sums.shape()));
    };
    const auto end_sums = [&](Index start, Index before, Index after) {
        const Source end{work.signal.origin, narrow_axis(work.signal.layout, 0, start, taps - 1), work.signal.type};
        return partial_sums<T, B>(Vector({}, end.shape(), end), Vector({}, weights.shape(), weights), before, after);
    };
    write(0, end_sums(0, work.before, 0));
    write(work.before, middle);
    if (work.after > 0)
        write(work.count() - work.after, end_sums(work.length() - taps + 1, 0, work.after));
    return std::move(assembly).finish_node<B>("convolve", dtype_of<T>, whole.shape());
}

/// Long vectors of `float` go through Fourier transforms, where a backend has that.
template <class T, class B>
Source convolve_vectors(const LineConvolution& work) {
    if constexpr (std::same_as<T, float> && HasCorrelator<B>) {
        Correlation sums{{1, work.taps()}, {1, work.count()}, work.before};
        if (sums.pays(work.taps(), 0.05)) {
            Source signal = work.signal;
            Source weights{work.kernel.origin, flip_layout(work.kernel.layout, {0}), work.kernel.type};
            reshape_source(signal, {1, 1, work.length()});
            reshape_source(weights, {1, 1, work.taps()});
            Source result = sums.node<B>("convolve", DType::f32, signal, weights);
            result.layout = Layout(Shape{work.count()});
            return result;
        }
    }
    return convolve_directly<T, B>(work);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The discrete convolution of two vectors: element `n` of the full result is the sum of `a[m] * v[n - m]`. It is lazy,
/// and its type is that of `matmul`. Throws ShapeError if an operand is empty or has several axes.
template <Expression A, Expression V>
[[nodiscard]] auto convolve(const A& a, const V& v, const ConvolveOptions& options = {}) {
    if constexpr (detail::Promoted<A> || detail::Promoted<V>) {
        return detail::promoted_like<A, V>(
            weft::convolve(detail::precise_among<A, V>(a), detail::precise_among<A, V>(v), options));
    } else {
        using B = detail::product_backend_t<A, V>;
        using Types = detail::product_types_t<A, V>;
        using Sum = typename Types::Sum;
        const detail::LineConvolution work(detail::stored_as<Sum, B>(a), detail::stored_as<Sum, B>(v), options.mode);
        return detail::product_result<Types, B>(detail::convolve_vectors<Sum, B>(work));
    }
}

} // namespace WEFT_ABI
} // namespace weft
