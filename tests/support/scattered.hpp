#pragma once

#include "support/layouts.hpp"
#include "support/tensors.hpp"

#include <limits>
#include <type_traits>

namespace test {

/// A view of a flat tensor with any strides, which `borrow` gives on the host only.
template <class T, class B>
wf::View<T, B> view_of(wf::Tensor<T, B>& flat, const Placement& placement) {
    wf::detail::Source source = wf::detail::Access::source(flat);
    source.layout = {placement.shape, placement.strides, placement.offset};
    return wf::detail::Access::make<wf::View<T, B>>(source);
}

/// A view of an array that is not empty, with random strides. For floats, all that lies between its elements is NaN.
template <class T, class B>
wf::View<const T, B> scattered(Random& random, const Array& array) {
    const Placement placement = random_placement(random, array.shape);
    Array flat = constant({placement.end}, std::is_integral_v<T> ? 99 : std::numeric_limits<Real>::quiet_NaN());
    placement.write(flat, array);
    wf::Tensor<T, B> memory = tensor<T, B>(flat);
    return view_of(memory, placement);
}

} // namespace test
