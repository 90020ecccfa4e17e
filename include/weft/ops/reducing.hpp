#pragma once

// The arguments that say which axes a reduction takes away.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/reduce/node.hpp>
#include <weft/ops/slice.hpp>

#include <concepts>
#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {

class KeepDims {
public:
    constexpr KeepDims() = default;
    constexpr explicit KeepDims(bool keeps) : keeps_(keeps) {}

    template <std::same_as<bool> Truth>
    KeepDims(Truth /*keeps*/) {
        static_assert(always_false<Truth>, "weft: to keep the axes, pass wf::keepdims and not true");
    }

    constexpr explicit operator bool() const { return keeps_; }

private:
    bool keeps_ = false;
};

/// One axis, a list of them, or every axis, which is written `_`, or `keepdims` alone.
class Axes {
public:
    constexpr Axes() = default;
    constexpr Axes(Open /*every*/) : is_every_(true) {}
    constexpr Axes(KeepDims keep) : is_every_(true), keep_(keep) {}

    template <Integer... I>
        requires(sizeof...(I) > 0)
    constexpr Axes(I... axes) : list_(axes...) {}

    template <IntegerRange R>
        requires(!Expression<R>)
    constexpr Axes(const R& axes) : list_(axes) {}

    template <Expression E>
    Axes(const E& /*expression*/) {
        static_assert(always_false<E>, "weft: a reduction takes axes; wf::minimum and wf::maximum compare two tensors");
    }

    template <Float N>
    Axes(N /*number*/) {
        static_assert(always_false<N>, "weft: axes are integers; wf::minimum and wf::maximum compare with a number");
    }

    /// Throws ShapeError for an axis that is out of range or named twice.
    [[nodiscard]] RowFrame frame(const char* operation, const Shape& shape) const {
        return {shape, is_every_ ? (1U << shape.size()) - 1 : axis_set(operation, list_, shape)};
    }

    /// The axes as they were given, or each of those of `shape`.
    [[nodiscard]] Shape listed(const Shape& shape) const {
        Shape axes = list_;
        while (is_every_ && axes.size() < shape.size())
            axes.push_back(static_cast<Index>(axes.size()));
        return axes;
    }

    [[nodiscard]] constexpr bool keeps() const { return static_cast<bool>(keep_); }

private:
    Shape list_;
    bool is_every_ = false;
    KeepDims keep_;
};

/// What a reduction does to a shape.
struct Reducing {
    const char* operation;
    RowFrame frame;
    Shape shape; ///< of the result

    [[gnu::noinline]] Reducing(const char* name, const Shape& input, const Axes& axes, KeepDims keep)
        : operation(name), frame(axes.frame(name, input)) {
        for (std::size_t axis = 0; axis < input.size(); ++axis) {
            if (!has_axis(frame.axes, axis) || keep || axes.keeps())
                shape.push_back(has_axis(frame.axes, axis) ? 1 : input[axis]);
        }
    }

    /// The same with `keepdims`, so that the result broadcasts against the input.
    [[nodiscard]] Reducing keeping() const {
        Reducing result = *this;
        result.shape = frame.kept();
        return result;
    }

    /// Throws ShapeError if the rows are empty, for a reduction that has no answer then.
    [[nodiscard]] const Reducing& of_elements() const {
        if (frame.row_length() == 0)
            fail<ShapeError>(operation, ": needs at least one element, but an axis of shape ", frame.domain,
                             " that it reduces is empty");
        return *this;
    }

    template <class R, class... Es>
    [[nodiscard]] auto with(typename R::Parameter parameter, const Es&... operands) const {
        return make_reduction<R>(operation, frame, shape, parameter, operands...);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Makes a reduction leave its axes in the shape, with extent 1: `x - max(x, -1, keepdims)`.
inline constexpr detail::KeepDims keepdims{true};

} // namespace WEFT_ABI
} // namespace weft
