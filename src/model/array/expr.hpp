#pragma once

// What an Array is made of, and how it becomes a source for the engine.

#include <weft/core/source.hpp>

#include <model/array/array.hpp>
#include <model/backend/device.hpp>

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

namespace weft::detail::model {

struct Operation;
class Recorder;

using ExprPtr = std::shared_ptr<Expr>;

/// A source, or a function of other expressions. A function turns into a source, in place, when it becomes a node, so
/// that all its readers share the node.
struct Expr {
    Recorder* recorder = nullptr; ///< null if it is known, and then it is a source
    DType type{};
    Shape shape{};
    Source source{};
    const Signature* function = nullptr;
    std::vector<ExprPtr> operands{};
    std::size_t weight = 0;            ///< at least the number of its calls
    const Operation* origin = nullptr; ///< for `explain`

    [[nodiscard]] bool is_source() const { return function == nullptr; }
};

constexpr bool is_short_float(DType type) {
    return type == DType::f16 || type == DType::bf16;
}

/// The type of the expression behind an array.
constexpr DType held_type(DType type) {
    return is_short_float(type) ? DType::f32 : type;
}

/// Throws ShapeError for a negative extent, or more than `most_elements`.
void check_size(const Shape& shape);

Array empty_array(DType type, const Shape& shape);

// ---- Memory order: the axes from the outermost to the innermost. Axes of extent 1 stay in their places.

Shape row_major_order(std::size_t rank);
Shape memory_order(const Layout& layout);
/// That of a source, or the one in which a function would be stored.
Shape memory_order(const Expr& expr);
Shape inverse_order(const Shape& order);
Shape permuted(const Shape& values, const Shape& order);

// ---- Expressions (nodes.cpp)

/// An expression that reads a source. Without a recorder, a node is evaluated eagerly.
ExprPtr make_source(Recorder* recorder, const Source& source);
/// The operands have the types of the signature.
ExprPtr make_call(const Signature& function, std::vector<ExprPtr> operands);
ExprPtr convert(const ExprPtr& expr, DType type);

/// Makes a function a node, whose axes lie in this order, or else in that of its operands.
const Source& make_node(const ExprPtr& expr, const Shape* order = nullptr);
/// The same, stored as `half`. The function becomes the cast of that back to `float`.
Source make_half_node(const ExprPtr& expr, const Shape& order);
/// The source that an expression only widens from `half` or `bfloat16`, or null.
const Expr* narrow_source(const Expr& expr);

/// Where a function of some arrays is evaluated: in the plan of one of them, or on the host if all are known.
class Site {
public:
    explicit Site(Recorder* recorder) : recorder_(recorder) {}
    explicit Site(std::span<const Array> operands);
    Site(std::initializer_list<Array> operands) : Site(std::span(operands.begin(), operands.size())) {}

    [[nodiscard]] Recorder* recorder() const { return recorder_; }
    [[nodiscard]] const Device& device() const;

    /// An operand as a source here.
    [[nodiscard]] Source source(const Array& x, const Shape* order = nullptr) const;
    [[nodiscard]] Source contiguous(const Array& x) const;
    [[nodiscard]] Array result(const Source& source, DType type) const;

private:
    Recorder* recorder_ = nullptr;
};

} // namespace weft::detail::model
