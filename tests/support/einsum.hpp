#pragma once

#include "support/tensors.hpp"

#include <string>
#include <vector>

namespace test {

/// `wf::einsum` of one to four operands.
template <class B>
Array einsum_of(const std::string& subscripts, const std::vector<wf::View<const float, B>>& x) {
    return elements(x.size() == 1   ? wf::einsum(subscripts, x[0])
                    : x.size() == 2 ? wf::einsum(subscripts, x[0], x[1])
                    : x.size() == 3 ? wf::einsum(subscripts, x[0], x[1], x[2])
                                    : wf::einsum(subscripts, x[0], x[1], x[2], x[3]));
}

} // namespace test
