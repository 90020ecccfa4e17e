#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/cpu/engine.hpp>
#include <weft/expr/transfer.hpp>

#include <array>
#include <cstddef>
#include <initializer_list>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The matrix of a warp, copied to the host from an expression of any type and backend, or from nested braces.
class WarpMatrix {
public:
    using Elements = std::array<double, 9>;

    template <Expression E>
    WarpMatrix(const E& matrix) : shape_(matrix.shape()) {
        if (!is_small())
            return;
        double* next = elements_.data();
        for (const value_type_t<E> element : weft::to<Cpu>(matrix))
            *next++ = static_cast<double>(element);
    }

    WarpMatrix(std::initializer_list<Nested<double>> rows) : shape_(Nested<double>(rows).shape()) {
        if (is_small())
            Nested<double>(rows).flatten("warp", elements_.data(), shape_, 0);
    }

    /// The 3 x 3 matrix from the result to the image. As in OpenCV, a singular matrix has an inverse of zeros.
    [[nodiscard]] WEFT_PLANNING Elements backward(const char* operation, Index rows, bool is_inverse) const {
        if (shape_ != Shape{rows, 3})
            fail<ShapeError>(operation, ": the matrix must be ", Shape{rows, 3}, ", not ", shape_);
        if (is_inverse)
            return elements_;
        const auto at = [&](std::size_t row, std::size_t column) { return elements_[row % 3 * 3 + column % 3]; };
        const auto cofactor = [&](std::size_t row, std::size_t column) {
            return unfused(at(row + 1, column + 1) * at(row + 2, column + 2)) -
                   unfused(at(row + 1, column + 2) * at(row + 2, column + 1));
        };
        double determinant = 0;
        for (std::size_t column = 0; column < 3; ++column)
            determinant += unfused(at(0, column) * cofactor(0, column));
        Elements inverse{};
        for (std::size_t i = 0; i < inverse.size() && determinant != 0; ++i)
            inverse[i] = cofactor(i % 3, i / 3) / determinant;
        return inverse;
    }

private:
    [[nodiscard]] bool is_small() const { return shape_.size() == 2 && shape_[0] <= 3 && shape_[1] == 3; }

    Shape shape_;
    Elements elements_{0, 0, 0, 0, 0, 0, 0, 0, 1};
};

} // namespace WEFT_ABI
} // namespace weft::detail
