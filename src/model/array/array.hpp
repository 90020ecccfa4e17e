#pragma once

// Lazy expressions whose element type and backend are known only at run time. Every operator of a model is written in
// these, once for both backends, and they become the engine's own nodes.
//
// An array is known if the host has its elements while the model is planned: a constant, or what is computed from
// constants and shapes. Functions of known arrays are evaluated eagerly, on the host. Any other array belongs to a plan
// that is being recorded, and has no elements yet.
//
// `half` and `bfloat16` are computed and held in `float`. The operands of a function have one type, and nothing is
// promoted. An axis may count from the end. What does not fit throws ShapeError or ValueError.

#include <weft/core/border.hpp>
#include <weft/core/element.hpp>
#include <weft/core/index_mode.hpp>
#include <weft/core/shape.hpp>

#include <model/array/function.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace weft::detail::model {

struct Expr;

/// No array has more elements than this.
inline constexpr Index most_elements = Index{1} << 32U;

class Array {
public:
    /// An input that is left out.
    Array() = default;
    Array(std::shared_ptr<Expr> expr, DType type) : expr_(std::move(expr)), type_(type) {}

    /// ONNX's sequence of tensors. It has only `items`.
    static Array sequence(std::vector<Array> items);

    explicit operator bool() const { return expr_ != nullptr || items_ != nullptr; }
    [[nodiscard]] bool is_sequence() const { return items_ != nullptr; }
    [[nodiscard]] const std::vector<Array>& items() const;

    [[nodiscard]] DType type() const { return type_; }
    [[nodiscard]] const Shape& shape() const;
    [[nodiscard]] Index rank() const;
    [[nodiscard]] Index size() const;
    [[nodiscard]] Index extent(Index given) const;
    /// An axis that may count from the end, as one that does not.
    [[nodiscard]] Index axis(Index given) const;
    [[nodiscard]] bool is_known() const;

    /// For the files of this folder. Throws ValueError for a sequence or an absent array.
    [[nodiscard]] const std::shared_ptr<Expr>& expr() const;

private:
    std::shared_ptr<Expr> expr_;
    std::shared_ptr<const std::vector<Array>> items_;
    DType type_ = DType::f32;
};

/// Whether it is known, or belongs to a plan for the CPU (nodes.cpp).
bool is_on_host(const Array& x);

// ---- Making and reading (known.cpp)

/// A known array with a copy of row-major elements, which need no alignment. Throws ShapeError if their size is wrong.
Array constant(DType type, const Shape& shape, std::span<const std::byte> elements);

/// The same, but `half` and `bfloat16` stay narrow in memory. Only views, `widened` and the right operand of the CPU's
/// `matmul` take the result.
Array narrow_constant(DType type, const Shape& shape, std::span<const std::byte> elements);
/// Any array as it is usually held.
Array widened(const Array& x);

template <Element T>
Array constant(const std::vector<T>& elements, const Shape& shape) {
    return constant(dtype_of<T>, shape, std::as_bytes(std::span(elements)));
}

template <Element T>
Array constant(const std::vector<T>& elements) {
    return constant(elements, Shape(elements.size()));
}

/// A number, which takes the type of the arrays that it meets, or an array.
struct Operand {
    Array array;
    double real = 0;
    Index whole = 0;
    bool is_number = true;
    bool is_whole = false;

    Operand(Array given) : array(std::move(given)), is_number(false) {}
    template <std::integral N>
    Operand(N number) : real(static_cast<double>(number)), whole(static_cast<Index>(number)), is_whole(true) {}
    template <std::floating_point N>
    Operand(N number) : real(number) {}
};

/// One number at every position. It takes no memory for its shape.
Array full(DType type, const Shape& shape, const Operand& number);
/// 0 to `count - 1`, as `int64`.
Array arange(Index count);

/// The array as a known one. If it is not yet, the plan stops here in every run to read it back, and holds only for
/// these values. That is for conditions and sizes alone.
Array fetch(const Array& x);
/// The elements of `fetch(x)`, converted.
std::vector<Index> to_integers(const Array& x);
std::vector<double> to_reals(const Array& x);
/// Its only element.
Index to_integer(const Array& x);
double to_real(const Array& x);

// ---- Maps (elementwise.cpp). They broadcast, and fuse with each other and into products and reductions.

/// Integers narrower than 32 bits are computed in `int32`, and wrap back to their type.
Array apply(Function function, std::initializer_list<Operand> operands);
/// The function as it is compiled for this result and the type of the first operand. The others are cast to fit.
Array apply(Function function, DType result, std::initializer_list<Operand> operands);

/// `wf::cast`: integers wrap, and floats truncate.
Array cast(const Array& x, DType type);
/// The same bits as another type of the same size.
Array reinterpret(const Array& x, DType type);

Array operator+(const Operand& a, const Operand& b);
Array operator-(const Operand& a, const Operand& b);
Array operator*(const Operand& a, const Operand& b);
Array operator/(const Operand& a, const Operand& b);
Array operator-(const Array& x);
Array operator<(const Operand& a, const Operand& b);
Array operator<=(const Operand& a, const Operand& b);
Array operator>(const Operand& a, const Operand& b);
Array operator>=(const Operand& a, const Operand& b);
Array operator&(const Operand& a, const Operand& b);
Array operator|(const Operand& a, const Operand& b);
Array operator^(const Operand& a, const Operand& b);
Array operator~(const Array& x); ///< logical for `bool`
Array operator<<(const Operand& a, const Operand& b);
Array operator>>(const Operand& a, const Operand& b);
Array equal(const Operand& a, const Operand& b);
Array minimum(const Operand& a, const Operand& b);
Array maximum(const Operand& a, const Operand& b);
Array clip(const Array& x, const Operand& low, const Operand& high);
/// At least one of the choices is an array.
Array where(const Array& condition, const Operand& a, const Operand& b);

// ---- Views (views.cpp). They copy nothing, except a reshape that strides cannot describe.

/// One extent may be -1.
Array reshape(const Array& x, const Shape& shape);
Array transpose(const Array& x, const Shape& axes);
Array move_axis(const Array& x, Index from, Index to);
Array broadcast_to(const Array& x, const Shape& shape);
/// The axes count in the result.
Array expand_dims(const Array& x, const Shape& axes);
Array squeeze(const Array& x, const Shape& axes);
/// `count` positions from `start` on, `step` apart, all of which exist. The step may be negative.
Array narrow(const Array& x, Index axis, Index start, Index count, Index step = 1);
/// One position, which may count from the end, without its axis.
Array select(const Array& x, Index axis, Index position);
Array flip(const Array& x, Index axis);
/// The elements at which two axes of equal extent agree. They become one, in the place of the first.
Array diagonal(const Array& x, Index first, Index second);
/// The windows of `length` positions along an axis, `step` apart, with a new last axis along each window.
Array sliding_frames(const Array& x, Index axis, Index length, Index step);
/// A vector, or a single element, shaped to broadcast along one axis of an array of this rank.
Array along_axis(const Array& values, Index axis, Index rank);

// ---- Joins (joins.cpp). They keep the order in which the axes lie in memory.

Array concatenate(const std::vector<Array>& parts, Index axis);
Array stack(const std::vector<Array>& parts, Index axis);
/// Negative widths cut. The fill, a number or one element, serves BorderMode::constant.
Array pad(const Array& x, const Shape& before, const Shape& after, BorderMode mode, const Operand& fill = 0);
Array tile(const Array& x, const Shape& repeats);

// ---- Rows (rows.cpp)

enum class Reducer : std::uint8_t { sum, product, minimum, maximum, mean, argmin, argmax };

/// The axes stay, with extent 1. The result has the type of `x`, and integers wrap; the mean of integers truncates.
/// `argmin` and `argmax` give the first row-major position as an `int64`. An empty row gives the identity.
Array reduce(Reducer reducer, const Array& x, const Shape& axes);
/// The running sum or product.
Array scan(Reducer reducer, const Array& x, Index axis);
Array softmax(const Array& x, const Shape& axes);
Array log_softmax(const Array& x, const Shape& axes);
/// `(x - mean) / sqrt(variance + epsilon)`.
Array standardize(const Array& x, const Shape& axes, double epsilon);
/// The `int64` positions of the first `keep` elements in sorted order. Of equal ones the lowest position comes first.
Array argsort(const Array& x, Index axis, Index keep, bool descending);

// ---- Indexing (indexing.cpp). Indices are integers of any type. Under IndexMode::raise a device reads back whether
// they are in range, unless they are known, so indices that cannot be out of range should use IndexMode::clip.

Array take(const Array& x, const Array& indices, Index axis, IndexMode mode = IndexMode::raise);
Array take_along_axis(const Array& x, const Array& indices, Index axis, IndexMode mode = IndexMode::raise);
/// The slice for each tuple in the last axis of `indices`, as ONNX's GatherND.
Array gather_nd(const Array& x, const Array& indices, Index batch_axes = 0);

enum class Update : std::uint8_t { replace, add, multiply, maximum, minimum };

/// A copy of `x` in which the slice of each tuple has met its update, as ONNX's ScatterND.
Array scatter_nd(const Array& x, const Array& indices, const Array& updates, Update update);
/// The row-major positions of the elements that are not 0, as an `int64` vector. The plan reads back their count.
Array nonzero(const Array& x);

} // namespace weft::detail::model
