#pragma once

// Numbers that the vision functions read on the host: in options, kernels, masks and matrices.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/transfer.hpp>

#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <utility>

namespace weft::image {
inline namespace WEFT_ISA {

/// Any plain number, as a `double`. A `double` in its place would refuse an integer variable between braces.
struct AnyNumber {
    double value;

    template <detail::Element T>
    WEFT_TAGGED constexpr AnyNumber(T number) : value(detail::number_as<double>(number)) {
        detail::require_real<T>();
    }
    WEFT_TAGGED constexpr operator double() const { return value; }
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

template <class R>
concept NumberRange = !std::is_base_of_v<DetailTag, R> && requires(const R& range) {
    requires Plain<decltype(*std::begin(range))>;
    std::end(range);
};

using NumberRows = std::initializer_list<std::initializer_list<image::AnyNumber>>;

/// Row-major numbers, copied to the host from an expression of any type and backend, or from rows between braces.
struct HostNumbers {
    Shape shape;
    RecycledVector<double> values;

    HostNumbers() = default;
    HostNumbers(const Shape& extents, RecycledVector<double> numbers) : shape(extents), values(std::move(numbers)) {}

    template <Expression E>
    HostNumbers(const E& expression) : shape(expression.shape()) {
        require_real<element_t<E>>();
        const Tensor<element_t<E>> host = to<Cpu>(expression);
        for (Index i = 0; i < host.size(); ++i)
            values.push_back(number_as<double>(host.data()[i]));
    }

    /// `what` names the rows in an error.
    HostNumbers(NumberRows rows, const char* what = "matrix")
        : shape{rows.size(), rows.size() == 0 ? 0 : rows.begin()->size()} {
        for (const std::initializer_list<image::AnyNumber> row : rows) {
            if (row.size() != rows.begin()->size())
                fail<ShapeError>(what, ": one row has ", rows.begin()->size(), " elements, and another ", row.size());
            for (const image::AnyNumber number : row)
                values.push_back(number.value);
        }
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
